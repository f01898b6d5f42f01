"""k nearest neighbours, as in section 4 of the paper."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from esknn.compute import Floats, Integers, kernel
from esknn.corpus import Labels
from esknn.files import Arrays
from esknn.methods.base import Batch, Method
from esknn.methods.ranking import Ranking
from esknn.search import Neighbours

if TYPE_CHECKING:
    from esknn.methods.training import Training

# The paper's choice for its small archive.
DEFAULT_K = 19
CANDIDATE_KS = (1, 3, 5, 7, 10, 14, 19, 25, 33, 43, 55, 70, 85, 100)
# Small enough never to outweigh a vote.
_TIE_BREAK = 1e-9


@dataclass
class Knn(Method):
    name = "knn"
    k: int = DEFAULT_K

    @classmethod
    def fit(cls, training: "Training") -> Self:
        """Choose k by R-precision."""
        split = training.split
        if not len(split.held):
            return cls()
        truth = training.corpus.catalog.labels.take(split.held)
        curve = {k: rows.mean() for k, rows in r_precision_by_k(split.neighbours, truth).items()}
        return cls(max(curve, key=curve.__getitem__))

    def rank(self, batch: Batch, depth: int) -> Ranking:
        return rank_by_votes(batch.neighbours(self.k), depth, batch.live_categories)

    def settings(self) -> dict[str, Any]:
        return {"k": self.k}

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return self.settings(), {}

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Arrays) -> Self:
        return cls(header["k"])


def rank_by_votes(neighbours: Neighbours, depth: int, live: Collection[str] | None = None) -> Ranking:
    """S(c) = Σ s(c|r), each neighbour giving 1/m to each of its m categories, as a share of all votes.

    The paper leaves ties open. Here they go to the category whose neighbours are nearer.
    """
    labels = neighbours.precedents.catalog.labels
    found = neighbours.rows >= 0
    voters = np.maximum(found.sum(axis=1, keepdims=True), 1)
    nearness = neighbours.scores / np.maximum(neighbours.scores[:, :1], _TIE_BREAK)
    sizes = sizes_of(labels, neighbours.rows)
    shares = tally(labels, neighbours.rows, (1 + _TIE_BREAK * nearness) / voters / np.maximum(sizes, 1))
    shares[shares == 0] = -np.inf
    most = sizes.max(axis=1)
    return Ranking.of(labels.categories, shares, max(depth, most.max(initial=0)), live).assigning_peers(most)


def r_precision_by_k(neighbours: Neighbours, truth: Labels) -> dict[int, Floats]:
    """Each article's R-precision at every candidate k that the neighbours reach (the paper's figure 2)."""
    depth = int(truth.sizes().max())
    return {
        k: rank_by_votes(neighbours.best(k), depth).r_precision(truth)
        for k in CANDIDATE_KS
        if k <= neighbours.rows.shape[1]
    }


def sizes_of(labels: Labels, rows: Integers) -> Integers:
    """m of each neighbour, and 0 for the padding."""
    return np.where(rows >= 0, labels.offsets[rows + 1] - labels.offsets[rows], 0)


def tally(labels: Labels, rows: Integers, votes: Floats) -> Floats:
    """`[query, category]`: the sum of `votes[query, rank]` over the neighbours that have the category."""
    return _tally(labels.offsets, labels.columns, len(labels.categories), rows, votes)


@kernel
def _tally(offsets: Integers, columns: Integers, width: int, rows: Integers, votes: Floats) -> Floats:
    totals = np.zeros((len(rows), width))
    for query in range(len(rows)):
        for rank, row in enumerate(rows[query]):
            if row >= 0:
                for entry in range(offsets[row], offsets[row + 1]):
                    totals[query, columns[entry]] += votes[query, rank]
    return totals
