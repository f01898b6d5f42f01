"""The inverted form of one segment: for each term, one byte for each article that holds it."""

from typing import NamedTuple

import numpy as np

from esknn.compute import Floats, Integers, kernel
from esknn.corpus import TermVectors
from esknn.search.bm25 import saturation

# Rows within a segment fit 16 bits, and a bound for each fits a first-level cache of 48 kB.
SEGMENT_SIZE = 21760
# Articles are looked over in runs of this many, and columns are padded to whole runs.
RUN = 256
# A term in more than one of this many articles is faster to add as a full column than as a list.
DENSE_RATIO = 20
# A saturation of 2 is the byte 255.
IMPACT_SCALE = 127.5


class Postings(NamedTuple):
    """Impacts are saturations rounded up, so their weighted sum is an upper bound of the score."""

    frequencies: Integers
    """n of each term within the segment."""
    dense_rows: Integers
    """Each term's row of `dense`, or -1."""
    dense: Integers
    starts: Integers
    """Where each of the other terms starts in `rows` and `impacts`."""
    rows: Integers
    impacts: Integers


def invert(vectors: TermVectors, lengths: Floats, average_length: float) -> Postings:
    frequencies = vectors.frequencies()
    padded = len(vectors) + -len(vectors) % RUN
    is_dense = frequencies > padded // DENSE_RATIO
    # With an even number of runs, the same rows of all columns would compete for a few sets of the cache.
    padded |= RUN
    dense_rows = np.where(is_dense, np.cumsum(is_dense) - 1, -1).astype(np.int32)
    starts = np.concatenate([[0], np.cumsum(np.where(is_dense, 0, frequencies))]).astype(np.uint32)
    postings = Postings(
        frequencies,
        dense_rows,
        np.zeros((int(is_dense.sum()), padded), np.uint8),
        starts,
        np.empty(starts[-1], np.uint16),
        np.empty(starts[-1], np.uint8),
    )
    _fill(postings, vectors.offsets, vectors.columns, vectors.counts, lengths / average_length)
    return postings


@kernel
def _fill(
    postings: Postings, offsets: Integers, columns: Integers, counts: Floats, relative_lengths: Floats
) -> None:
    _, dense_rows, dense, starts, rows, impacts = postings
    ends = starts.copy()
    for row in range(len(relative_lengths)):
        for entry in range(offsets[row], offsets[row + 1]):
            column = columns[entry]
            impact = int(saturation(counts[entry], relative_lengths[row]) * IMPACT_SCALE) + 1
            if dense_rows[column] >= 0:
                dense[dense_rows[column], row] = impact
            else:
                rows[ends[column]], impacts[ends[column]] = row, impact
                ends[column] += 1
