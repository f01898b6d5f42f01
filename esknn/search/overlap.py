"""What a query shares with its neighbours: the words that weigh most, and whether it is a near-copy."""

from typing import NamedTuple

import numpy as np

from esknn.compute import Flags, Floats, Integers, kernel
from esknn.corpus import TermVectors
from esknn.search.bm25 import saturation
from esknn.search.neighbours import Neighbours

# Morning and evening editions of one article share at least this much of their words, by Dice's measure.
NEAR_COPY = 0.8


class Overlap(NamedTuple):
    """One entry for each pair of a query and a neighbour."""

    heaviest: Integers
    """`[pair, rank]`: columns of the queries' vectors, or -1."""
    dice: Floats


def overlap(vectors: TermVectors, neighbours: Neighbours, pairs: Flags, words: int = 0) -> Overlap:
    """Compare the queries' `vectors` with those of their neighbours that `pairs[query, rank]` picks."""
    rows, repeats = np.unique(neighbours.rows[pairs], return_inverse=True)
    theirs = neighbours.precedents.vectors_of(rows)
    shared = theirs.over(vectors.keys)
    return Overlap(
        *_overlap(
            (vectors.offsets, vectors.columns, vectors.counts),
            (shared.offsets, shared.columns, shared.counts),
            np.nonzero(pairs)[0].copy(),
            repeats,
            theirs.lengths(),
            neighbours.weights,
            neighbours.average_length,
            words,
        )
    )


def near_copies(vectors: TermVectors, neighbours: Neighbours, among: Flags | None = None) -> Flags:
    """`[query, rank]`: which neighbours, of those that `among` picks, are nearly the query's text."""
    pairs = neighbours.rows >= 0 if among is None else among & (neighbours.rows >= 0)
    found = np.zeros_like(pairs)
    if pairs.any():
        found[pairs] = overlap(vectors, neighbours, pairs).dice >= NEAR_COPY
    return found


@kernel
def _overlap(
    ours: tuple[Integers, Integers, Floats],
    theirs: tuple[Integers, Integers, Floats],
    queries: Integers,
    rows: Integers,
    lengths: Floats,
    weights: Floats,
    average_length: float,
    words: int,
) -> tuple[Integers, Floats]:
    our_offsets, our_columns, our_counts = ours
    offsets, columns, counts = theirs
    heaviest, dice = np.full((len(rows), words), -1, np.int32), np.zeros(len(rows))
    held, best = np.zeros(len(weights), np.float32), np.zeros(words)
    for pair, row in enumerate(rows):
        for entry in range(offsets[row], offsets[row + 1]):
            held[columns[entry]] = counts[entry]
        best[:] = 0
        shared = length = 0.0
        for entry in range(our_offsets[queries[pair]], our_offsets[queries[pair] + 1]):
            column = our_columns[entry]
            length += our_counts[entry]
            shared += min(our_counts[entry], held[column])
            weight = weights[column] * saturation(held[column], lengths[row] / average_length)
            for rank in range(words):
                if weight > best[rank]:
                    best[rank], weight = weight, best[rank]
                    heaviest[pair, rank], column = column, heaviest[pair, rank]
        dice[pair] = 2 * shared / (length + lengths[row])
        for entry in range(offsets[row], offsets[row + 1]):
            held[columns[entry]] = 0
    return heaviest, dice
