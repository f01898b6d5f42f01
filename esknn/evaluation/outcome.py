"""What one method made of labelled articles: all that the measures need."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from esknn.compute import Flags, Floats, Integers, offsets_of
from esknn.corpus import Labels
from esknn.methods import Ranking

CUTOFFS = (1, 3, 5)


@dataclass(frozen=True)
class Outcome:
    truth: Labels
    assigned: Labels
    r_precision: Floats
    hits_within: Integers
    """`[article, cutoff]`: how many of the best 1, 3 and 5 categories are true."""
    right: Integers
    """How many of each article's assigned categories are true."""
    confidence: Floats
    """The method's own if it is calibrated, else the best score. An abstention has -inf."""
    is_calibrated: bool

    @classmethod
    def of(cls, ranking: Ranking, truth: Labels) -> Self:
        hits = ranking.hits(truth)
        is_assigned = np.arange(hits.shape[1]) < ranking.assigned[:, None]
        confidence = ranking.scores[:, 0] if ranking.confidence is None else ranking.confidence
        return cls(
            truth,
            Labels(tuple(ranking.categories), offsets_of(ranking.assigned), ranking.order[is_assigned]),
            ranking.r_precision(truth),
            np.column_stack([hits[:, :cutoff].sum(axis=1) for cutoff in CUTOFFS]),
            (hits & is_assigned).sum(axis=1),
            np.where(ranking.assigned > 0, confidence, -np.inf),
            ranking.confidence is not None,
        )

    @classmethod
    def concatenate(cls, parts: Sequence["Outcome"]) -> Self:
        """Afterwards `truth` and `assigned` have the same columns."""
        labels = Labels.concatenate([part.truth for part in parts] + [part.assigned for part in parts])
        truth, assigned = map(labels.take, np.split(np.arange(len(labels)), 2))
        return cls(
            truth,
            assigned,
            np.concatenate([part.r_precision for part in parts]),
            np.concatenate([part.hits_within for part in parts]),
            np.concatenate([part.right for part in parts]),
            np.concatenate([part.confidence for part in parts]),
            all(part.is_calibrated for part in parts),
        )

    def __len__(self) -> int:
        return len(self.truth)

    def take(self, rows: Integers) -> "Outcome":
        return Outcome(
            self.truth.take(rows),
            self.assigned.take(rows),
            self.r_precision[rows],
            self.hits_within[rows],
            self.right[rows],
            self.confidence[rows],
            self.is_calibrated,
        )

    def is_right(self) -> Flags:
        """For each entry of `assigned`, whether it is true."""
        width = len(self.truth.categories)
        assigned, true = (labels.rows() * width + labels.columns for labels in (self.assigned, self.truth))
        return np.isin(assigned, true)
