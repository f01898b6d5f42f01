"""Which categories to assign, and which articles can go through unseen, as held-back articles show it."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from esknn.compute import Flags, Floats, Integers
from esknn.corpus import Labels
from esknn.files import Arrays
from esknn.methods.ranking import Ranking

# One-sided, 90%.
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
    assured: Floats
    """The precision that can be promised for the articles down to each."""

    @classmethod
    def untuned(cls, most: int) -> Self:
        return cls(_USUAL_THRESHOLD, most, np.zeros(0), np.zeros(0))

    @classmethod
    def fit(cls, ranking: Ranking, truth: Labels, is_later: Flags, most: int) -> Self:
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
        assured = _assured(right(decided.assigned)[order], decided.assigned[order], is_later[order])
        return replace(tuned, confidences=decided.confidence[order], assured=assured)

    def assign(self, ranking: Ranking) -> Ranking:
        """For a ranking whose scores are probabilities."""
        decided = ranking.assigning(self.threshold, self.most)
        counted = np.arange(ranking.order.shape[1]) < decided.assigned[:, None]
        expected = ranking.scores.sum(axis=1, where=counted) / decided.assigned.clip(1)
        return replace(decided, confidence=expected)

    def confidence_for(self, precision: float) -> float:
        """Infinity if none can be promised."""
        return float(self.confidences.min(where=self.assured >= precision, initial=math.inf))

    def why_not(self, precision: float) -> str:
        held, best = len(self.assured), math.floor(100 * self.assured.max(initial=0)) / 100
        # Even with every category right, a promise takes this many.
        if held < max(FEWEST_ACCEPTED, _Z**2 * precision / (1 - precision)):
            cause = f"{held:,} held-back articles are too few to promise a precision of {precision}"
        else:
            cause = (
                f"too few of the {held:,} held-back articles reached a precision of {precision} to promise it"
            )
        return f"{cause}. Index more articles and train again{f', or ask for {best}' if best else ''}."

    def state(self) -> tuple[dict[str, Any], Arrays]:
        arrays = {"confidences": self.confidences, "assured": self.assured}
        return {"threshold": self.threshold, "most": self.most}, arrays

    @classmethod
    def restore(cls, header: dict[str, Any], arrays: Arrays) -> Self:
        return cls(header["threshold"], header["most"], arrays["confidences"], arrays["assured"])


def _assured(right: Integers, assigned: Integers, is_later: Flags) -> Floats:
    """What the first articles make 90% sure, and what held in both the earlier and the later period."""
    counts = np.arange(1, len(right) + 1)
    overall, *periods = (
        (right * among).cumsum() / (assigned * among).cumsum().clip(1)
        for among in (True, ~is_later, is_later)
    )
    return np.where(counts >= FEWEST_ACCEPTED, np.min([_wilson(overall, counts), *periods], axis=0), 0)


def _wilson(shares: Floats, counts: Integers) -> Floats:
    """The lower end of Wilson's interval."""
    spread = _Z * np.sqrt(shares * (1 - shares) / counts + (_Z / (2 * counts)) ** 2)
    return np.asarray((shares + _Z**2 / (2 * counts) - spread) / (1 + _Z**2 / counts))
