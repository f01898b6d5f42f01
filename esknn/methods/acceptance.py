"""Which categories to assign, and which articles can go through unseen, as held-back articles show it."""

import logging
import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from esknn.compute import Floats, Integers
from esknn.corpus import Labels
from esknn.files import Arrays
from esknn.methods.ranking import Ranking

log = logging.getLogger("esknn")

# A precision is promised only where the held-back articles make it 90% sure.
_Z = 1.28
FEWEST_ACCEPTED = 30
_THRESHOLDS = (0.2, 0.3, 0.4, 0.5)
_USUAL_THRESHOLD = 0.4
_FEWEST_TO_TUNE = 100


@dataclass(frozen=True)
class Acceptance:
    threshold: float
    """The probability from which a category is assigned. The best one always is."""
    most: int
    """The most categories that an archived article has."""
    confidences: Floats
    """Of the held-back articles, descending."""
    precisions: Floats
    """Of all the held-back articles down to each."""

    @classmethod
    def untuned(cls, most: int) -> Self:
        return cls(_USUAL_THRESHOLD, most, np.zeros(0), np.zeros(0))

    @classmethod
    def fit(cls, ranking: Ranking, truth: Labels, most: int) -> Self:
        """Tune the threshold for micro-F1.

        Assigning a category raises F1 whenever its probability is over half of the best F1. That is steadier
        than taking the threshold that happened to score best.
        """
        found = ranking.hits(truth).cumsum(axis=1)

        def right(assigned: Integers) -> Integers:
            return found[np.arange(len(found)), assigned - 1]

        def micro_f1(threshold: float) -> float:
            assigned = ranking.assigning(threshold, most).assigned
            return float(2 * right(assigned).sum() / (assigned.sum() + len(truth.columns)))

        tuned = cls.untuned(most)
        if len(ranking) >= _FEWEST_TO_TUNE:
            tuned = replace(tuned, threshold=max(map(micro_f1, _THRESHOLDS)) / 2)
        decided = tuned.assign(ranking)
        assert decided.confidence is not None
        order = np.argsort(-decided.confidence, kind="stable")
        precisions = right(decided.assigned)[order].cumsum() / decided.assigned[order].cumsum().clip(1)
        return replace(tuned, confidences=decided.confidence[order], precisions=precisions)

    def assign(self, ranking: Ranking) -> Ranking:
        """For a ranking whose scores are probabilities."""
        decided = ranking.assigning(self.threshold, self.most)
        counted = np.arange(ranking.order.shape[1]) < decided.assigned[:, None]
        expected = ranking.scores.sum(axis=1, where=counted) / decided.assigned.clip(1)
        return replace(decided, confidence=expected)

    def confidence_for(self, precision: float) -> float:
        counts = np.arange(1, len(self.precisions) + 1)
        sure = (counts >= FEWEST_ACCEPTED) & (_wilson(self.precisions, counts) >= precision)
        if sure.any():
            return float(self.confidences[sure][-1])
        log.warning(
            "Accepting nothing: only %s of the %s held-back articles reached a precision of %s, too few to "
            "promise it. Index more articles and train again, or ask for less.",
            f"{counts[self.precisions >= precision].max(initial=0):,}",
            f"{len(counts):,}",
            precision,
        )
        return math.inf

    def state(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {"confidences": self.confidences, "precisions": self.precisions}
        return {"threshold": self.threshold, "most": self.most}, arrays

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        return cls(header["threshold"], header["most"], arrays["confidences"], arrays["precisions"])


def _wilson(shares: Floats, counts: Integers) -> Floats:
    """The lower end of Wilson's interval."""
    spread = _Z * np.sqrt(shares * (1 - shares) / counts + (_Z / (2 * counts)) ** 2)
    return np.asarray((shares + _Z**2 / (2 * counts) - spread) / (1 + _Z**2 / counts))
