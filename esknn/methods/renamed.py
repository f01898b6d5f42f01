"""A trained method whose categories have been renamed or merged since."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from esknn.compute import Integers
from esknn.corpus import Catalog, TermVectors
from esknn.corpus.catalog import positions_in
from esknn.files import Arrays
from esknn.methods.base import Batch, Method
from esknn.methods.ranking import Ranking
from esknn.search import Neighbours, Queries
from esknn.search.neighbours import Precedents

# No category starts with a space, so this parts a new category from a trained one that had its name.
_NEWCOMER = " "


class Renamed(Method):
    """Shows the method the archive under the names that it was trained with, and translates its ranking."""

    def __init__(self, trained: Method, names: Mapping[str, str]) -> None:
        """`names` gives the present name of each category that the method knows, the largest first."""
        self.trained = trained
        self.name = trained.name  # type: ignore[misc]
        self.shows_neighbours = trained.shows_neighbours  # type: ignore[misc]
        self.k = trained.k
        self._names = names

    @classmethod
    def fit(cls, training: object) -> Self:
        raise TypeError("Only a trained method can be renamed.")

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Arrays) -> Self:
        raise TypeError("Renames are stored in the archive, not in a model.")

    def settings(self) -> dict[str, Any]:
        return self.trained.settings()

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return self.trained.state()

    def confidence_for(self, precision: float) -> float:
        return self.trained.confidence_for(precision)

    def why_not(self, precision: float) -> str:
        return self.trained.why_not(precision)

    def rank(self, batch: Batch, depth: int) -> Ranking:
        present = {then: now for then, now in self._names.items() if now in batch.live_categories}
        known = set(present.values())
        for name in batch.live_categories:
            if name not in known:
                present[_NEWCOMER + name if name in present else name] = name
        former = {now: then for then, now in reversed(present.items())}

        def find(_: Queries, k: int) -> Neighbours:
            found = batch.neighbours(k)
            labels = found.precedents.catalog.labels
            names = tuple(former.get(name, _NEWCOMER + name) for name in labels.categories)
            catalog = replace(found.precedents.catalog, labels=replace(labels, categories=names))
            return replace(found, precedents=_Relabelled(catalog, found.precedents))

        # A merged category's parts count however low they rank.
        is_merged = len(former) < len(present)
        ranking = self.trained.rank(Batch(batch.queries, present, find), len(present) if is_merged else depth)
        names = [present.get(name, _NEWCOMER + name) for name in ranking.categories]
        return _merge(ranking, names, depth) if is_merged else replace(ranking, categories=names)


@dataclass(frozen=True)
class _Relabelled:
    catalog: Catalog
    original: Precedents

    def vectors_of(self, rows: Integers) -> TermVectors:
        return self.original.vectors_of(rows)


def _merge(ranking: Ranking, names: list[str], depth: int) -> Ranking:
    """Join the categories that share a name.

    Every method scores with probabilities or shares of votes, and the parts of a merged category are mostly
    alternatives to each other, so their scores add up.
    """
    categories = sorted(set(names))
    rows, ranks = np.nonzero(ranking.order >= 0)
    columns = positions_in(categories, names)[ranking.order[rows, ranks]]
    scores = np.full((len(ranking), len(categories)), -np.inf)
    scores[rows, columns] = 0
    np.add.at(scores, (rows, columns), ranking.scores[rows, ranks])
    was_assigned = np.zeros(scores.shape, np.bool_)
    np.logical_or.at(was_assigned, (rows, columns), ranks < ranking.assigned[rows])
    # A sum may overtake a category that was assigned, and must not push it out.
    weakest = scores.min(axis=1, keepdims=True, where=was_assigned, initial=np.inf)
    assigned = (scores >= weakest).sum(axis=1)
    merged = Ranking.of(categories, scores, max(depth, assigned.max(initial=0)))
    return replace(
        ranking,
        categories=categories,
        order=merged.order,
        scores=np.minimum(merged.scores, 1),
        assigned=assigned,
    )
