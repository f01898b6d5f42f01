"""What every method returns: the best categories of each article, and how many of them to assign."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from esknn.compute import Flags, Floats, Integers, kernel
from esknn.corpus import Labels
from esknn.methods.evidence import Evidence


@dataclass(frozen=True)
class Ranking:
    categories: Sequence[str]
    order: Integers
    """`[article, rank]`: positions in `categories`, padded with -1. An article with none is an abstention."""
    scores: Floats
    """`[article, rank]`"""
    assigned: Integers
    """How many of each article's first categories to assign."""
    confidence: Floats | None = None
    """From a calibrated method: the expected share of each article's assigned categories that are right."""
    evidence: Sequence[Evidence] | None = None
    """For each article, from a method that shows no neighbours."""
    reasons: Sequence[str | None] | None = None
    """Why it abstained on each, from a method that has reasons of its own."""

    @classmethod
    def of(
        cls, categories: Sequence[str], scores: Floats, depth: int, live: Collection[str] | None = None
    ) -> Self:
        """Rank `scores[article, category]`, where -inf is no candidate, and assign the best one alone."""
        allowed = np.array([live is None or name in live for name in categories], np.bool_)
        order, best = _best(
            np.ascontiguousarray(scores), np.flatnonzero(allowed), max(min(depth, len(categories)), 1)
        )
        return cls(categories, order, best, (order[:, 0] >= 0).astype(np.int64))

    def __len__(self) -> int:
        return len(self.order)

    def hits(self, truth: Labels) -> Flags:
        """`[article, rank]`: whether the category is one of the article's true ones."""
        # The spare last column is where the padding of -1 points.
        dense = np.pad(truth.to_dense(self.categories), ((0, 0), (0, 1)))
        return np.take_along_axis(dense, self.order, axis=1)

    def r_precision(self, truth: Labels) -> Floats:
        """c/n for each article: of its n best categories, the share that are true (the paper, section 3)."""
        sizes = truth.sizes()
        counted = self.hits(truth) & (np.arange(self.order.shape[1]) < sizes[:, None])
        return np.asarray(counted.sum(axis=1) / sizes)

    def assigning(self, least: Floats | float, most: Integers | int) -> "Ranking":
        """Assign the best category, and those that score at least `least`, up to `most` in all."""
        passing = ((self.scores >= np.reshape(least, (-1, 1))) & (self.order >= 0)).sum(axis=1)
        return replace(self, assigned=np.maximum(np.minimum(passing, most), self.order[:, 0] >= 0))

    def doubting(self, first_column: int) -> "Ranking":
        """With no confidence in an article that is assigned one of the categories from this column on."""
        assert self.confidence is not None
        doubted = (self.order >= first_column) & (np.arange(self.order.shape[1]) < self.assigned[:, None])
        return replace(self, confidence=np.where(doubted.any(axis=1), 0, self.confidence))

    def assigning_peers(self, most: Integers | int) -> "Ranking":
        """For scores learnt from 1/m weights, under which an article's true categories score alike.

        Assign those that come nearer to the best than to nothing.
        """
        return self.assigning(self.scores[:, 0] / 2, most)


@kernel
def _best(scores: Floats, columns: Integers, depth: int) -> tuple[Integers, Floats]:
    order = np.full((len(scores), depth), -1, np.int32)
    best = np.full((len(scores), depth), -np.inf)
    for article in range(len(scores)):
        for column in columns:
            score, rank = scores[article, column], depth - 1
            if score > best[article, rank]:
                while rank > 0 and score > best[article, rank - 1]:
                    order[article, rank], best[article, rank] = (
                        order[article, rank - 1],
                        best[article, rank - 1],
                    )
                    rank -= 1
                order[article, rank], best[article, rank] = column, score
    return order, best
