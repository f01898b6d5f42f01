"""How neighbours count in `blend`: as weighted votes, and outright where they are newer than the model."""

from dataclasses import replace

import numpy as np

from esknn.compute import Flags, Floats, Integers, Keys
from esknn.corpus import TermVectors
from esknn.corpus.vectors import find_keys
from esknn.methods.knn import tally
from esknn.methods.ranking import Ranking
from esknn.search import Neighbours
from esknn.search.overlap import near_copies

VOTERS = 50
# How many neighbours are looked over for a fresh near-copy.
COPIES_CHECKED = 10
_NEARNESS_POWER = 4


def weighted_votes(neighbours: Neighbours, days: Integers, half_life: float | None, last_day: int) -> Floats:
    """`[query, category of the precedents]`: the share of the vote that has the category.

    A neighbour weighs by (its score / the best score)⁴, halved for each half-life between its date and the
    query's. Missing dates and those after `last_day` count as that day, so no wrong one can take the vote.
    """
    catalog = neighbours.precedents.catalog
    found = neighbours.rows >= 0
    if not found.any():
        return np.zeros((len(found), len(catalog.labels.categories)))
    weights = (neighbours.scores / neighbours.scores[:, :1].clip(1e-9)) ** _NEARNESS_POWER
    if half_life:
        theirs, ours = (
            np.where(some > 0, np.minimum(some, last_day), last_day)
            for some in (catalog.days[neighbours.rows], days[:, None])
        )
        ages = np.abs(ours - theirs)
        # Counted from the nearest in time, so that the weights cannot all round to nothing.
        least = ages.min(axis=1, keepdims=True, where=found, initial=last_day)
        weights *= 0.5 ** (np.maximum(ages - least, 0) / half_life)
    return tally(catalog.labels, neighbours.rows, weights / weights.sum(axis=1, keepdims=True).clip(1e-12))


def follow_fresh_copies(
    ranking: Ranking, vectors: TermVectors, neighbours: Neighbours, trained_on: Keys
) -> Ranking:
    """A near-copy of an article indexed or corrected since training gets that article's categories first.

    `ranking` has all the precedents' categories. Such an article is left with no confidence, so that an
    editor sees it.
    """
    found = neighbours.rows >= 0
    fresh = np.zeros_like(found)
    fresh[found] = (
        find_keys(trained_on, neighbours.precedents.catalog.take(neighbours.rows[found]).stamps()) < 0
    )
    return follow(ranking, neighbours, near_copies(vectors, neighbours, fresh))


def follow(ranking: Ranking, neighbours: Neighbours, copies: Flags) -> Ranking:
    """Assign each article the categories of its nearest neighbour among `copies[article, rank]`, if any."""
    followers = np.flatnonzero(copies.any(axis=1))
    if not len(followers):
        return ranking
    copied = neighbours.rows[followers, copies[followers].argmax(axis=1)]
    wanted = neighbours.precedents.catalog.labels.take(copied)
    spare = ((0, 0), (0, int(wanted.sizes().max())))
    order = np.pad(ranking.order, spare, constant_values=-1)
    scores = np.pad(ranking.scores, spare, constant_values=-np.inf)
    assigned = ranking.assigned.copy()
    confidence = None if ranking.confidence is None else np.where(copies.any(axis=1), 0, ranking.confidence)
    columns = np.split(wanted.columns_in(ranking.categories), wanted.offsets[1:-1])
    for row, first in zip(followers.tolist(), columns, strict=True):
        rest = ~np.isin(order[row], first)
        order[row] = np.concatenate([first, order[row, rest]])[: order.shape[1]]
        scores[row] = np.concatenate([np.ones(len(first)), scores[row, rest]])[: order.shape[1]]
        assigned[row] = len(first)
    return replace(ranking, order=order, scores=scores, assigned=assigned, confidence=confidence)
