"""The inner loops of search.

A whole article as a query touches too many postings for skipping to pay. So every article of a segment gets
a cheap 16-bit upper bound, and only those whose bound reaches the k-th best score so far are scored exactly.
Indices are unsigned wherever speed matters, which spares numba its check for negative ones.
"""

from typing import NamedTuple

import numpy as np

from esknn.compute import Flags, Floats, Integers, Keys, inner_kernel, kernel
from esknn.lanes import LANES, prefetch
from esknn.search.bm25 import SCORE_DECIMALS, similarity
from esknn.search.postings import IMPACT_SCALE, RUN, Postings

_MAX_BOUND = 65535
_AHEAD = 3
_PREFETCHED = 512
# A dense term's factor loses two bits to fit a byte, so that its products fit 16 bits and vectorise widely.
_DENSE_SHIFT = 2
_MAX_DENSE_FACTOR = 255 << _DENSE_SHIFT


class Forward(NamedTuple):
    """A segment's term vectors, for exact scoring."""

    offsets: Integers
    columns: Integers
    counts: Floats
    lengths: Floats
    alive: Flags


class Identities(NamedTuple):
    """Ids as `Strings` packs them, and text fingerprints."""

    data: Integers
    offsets: Integers
    fingerprints: Keys


class Search(NamedTuple):
    """What stays the same from one segment to the next."""

    offsets: Integers
    columns: Integers
    weights: Floats
    average_length: float
    asking: Identities
    archived: Identities
    rows: Integers
    """`[query, rank]`: the best so far, or -1."""
    scores: Floats


@kernel
def scan_segment(
    search: Search,
    start: int,
    stop: int,
    postings: Postings,
    forward: Forward,
    local_columns: Integers,
    first_row: int,
    drift: float,
    weights: Floats,
) -> None:
    """Merge a segment's articles into the best of queries `start` to `stop`.

    `drift` is how many times an impact may have grown since the postings were made. `weights` is a zero
    for each of the segment's terms, and is left so.
    """
    bounds = np.empty(postings.dense.shape[1], np.uint16)
    peaks = np.empty(len(bounds) // RUN, np.uint16)
    candidates = np.empty(len(bounds), np.uint16)
    terms = np.empty(len(local_columns), np.uint32)
    dense = np.empty((len(local_columns) + 3, 2), np.uint32)
    for query in range(start, stop):
        count, total, heaviest_dense = 0, 0.0, 0.0
        for column in search.columns[search.offsets[query] : search.offsets[query + 1]]:
            term, weight = local_columns[column], search.weights[column]
            if term >= 0 and weight > 0:
                terms[count], weights[term] = term, weight
                total += weight
                heaviest_dense = max(heaviest_dense, weight * (postings.dense_rows[term] >= 0))
                count += 1
        if count == 0:
            continue
        # Rounding up costs each term four units at most. A scale of 0 sends every article to exact scoring.
        scale = min(max(_MAX_BOUND - 4 * count, 0) / total, (_MAX_DENSE_FACTOR - 1) / heaviest_dense)
        slack = _add_impacts(bounds, postings, terms[:count], weights, scale, dense) if scale else _MAX_BOUND
        _find_peaks(bounds, peaks)
        units = scale * IMPACT_SCALE / 256 / drift
        k = search.rows.shape[1]
        # With no threshold yet, the most promising articles go first and set one.
        least = _kth_largest(peaks, k) if search.rows[query, k - 1] < 0 and k <= len(peaks) else 0
        for low, high in ((least, _MAX_BOUND), (0, least - 1)):
            if low <= high:
                _rescore(
                    search,
                    query,
                    forward,
                    first_row,
                    weights,
                    bounds,
                    peaks,
                    candidates,
                    units,
                    slack,
                    low,
                    high,
                )
        for term in terms[:count]:
            weights[term] = 0


@inner_kernel
def _add_impacts(
    bounds: Integers, postings: Postings, terms: Integers, weights: Floats, scale: float, dense: Integers
) -> int:
    """Fill `bounds`, and return by how much they may fall short, because dense terms round down.

    `dense` is room for the row and the factor of each dense term.
    """
    count = 0
    for term in terms:
        if postings.dense_rows[term] >= 0:
            dense[count, 0] = postings.dense_rows[term]
            dense[count, 1] = (int(weights[term] * scale) >> _DENSE_SHIFT) + 1
            count += 1
        else:
            # The lists are short and far apart. Their first lines arrive while the columns are added.
            start = np.int64(postings.starts[term])
            prefetch(postings.rows, start), prefetch(postings.rows, start + 32)
            prefetch(postings.impacts, start)
    dense[count : count + 3] = 0
    bounds[:] = 0
    for at in range(0, count, 4):
        _add_columns(bounds, postings.dense, dense[at : at + 4])
    for index, term in enumerate(terms):
        coming = terms[min(index + 2, len(terms) - 1)]
        start = np.int64(postings.starts[coming])
        for entry in range(start, min(np.int64(postings.starts[coming + 1]), start + _PREFETCHED), 64):
            (
                prefetch(postings.rows, entry),
                prefetch(postings.rows, entry + 32),
                prefetch(postings.impacts, entry),
            )
        factor = np.uint32(int(weights[term] * scale) + 1)
        _add_list(
            bounds, postings.rows, postings.impacts, postings.starts[term], postings.starts[term + 1], factor
        )
    return count


@inner_kernel
def _scaled(impact: np.uint8, factor: np.uint16) -> np.uint16:
    return np.uint16(np.uint16(impact * factor) >> np.uint16(8 - _DENSE_SHIFT))


@inner_kernel
def _add_columns(bounds: Integers, columns: Integers, four: Integers) -> None:
    first, second, third, fourth = (
        columns[four[0, 0]],
        columns[four[1, 0]],
        columns[four[2, 0]],
        columns[four[3, 0]],
    )
    factors = np.uint16(four[0, 1]), np.uint16(four[1, 1]), np.uint16(four[2, 1]), np.uint16(four[3, 1])
    for row in range(len(bounds)):
        bounds[row] += (
            _scaled(first[row], factors[0])
            + _scaled(second[row], factors[1])
            + _scaled(third[row], factors[2])
            + _scaled(fourth[row], factors[3])
        )


@inner_kernel
def _add_list(
    bounds: Integers, rows: Integers, impacts: Integers, start: int, stop: int, factor: np.uint32
) -> None:
    for entry in range(np.uint64(start), np.uint64(stop)):
        bounds[rows[entry]] += (impacts[entry] * factor >> np.uint32(8)) + np.uint32(1)


@inner_kernel
def _find_peaks(bounds: Integers, peaks: Integers) -> None:
    for run in range(len(peaks)):
        peak = np.uint16(0)
        for step in range(RUN):
            peak = max(peak, bounds[np.uint64(run * RUN + step)])
        peaks[run] = peak


@inner_kernel
def _kth_largest(values: Integers, k: int) -> int:
    found = 0
    for bit in range(15, -1, -1):
        reaching = 0
        for value in values:
            reaching += value >= found | 1 << bit
        if reaching >= k:
            found |= 1 << bit
    return found


@inner_kernel
def _rescore(
    search: Search,
    query: int,
    forward: Forward,
    first_row: int,
    weights: Floats,
    bounds: Integers,
    peaks: Integers,
    candidates: Integers,
    units: float,
    slack: int,
    least: int,
    most: int,
) -> None:
    """Score the articles with a bound from `least` to `most` that could still be among the best."""
    scores, count = search.scores[query], 0
    limit = max(least, _bound_needed(scores[-1], units, slack))
    for run in range(len(peaks)):
        if peaks[run] >= limit:
            for row in range(np.uint64(run * RUN), np.uint64(min((run + 1) * RUN, len(forward.alive)))):
                if limit <= bounds[row] <= most:
                    candidates[count] = row
                    count += 1
                    prefetch(forward.offsets, np.int64(row)), prefetch(forward.lengths, np.int64(row))
    # Term vectors are far apart in memory, so each is asked for a few candidates ahead.
    for index in range(-_AHEAD, count):
        if index + _AHEAD < count:
            coming = np.int64(candidates[index + _AHEAD])
            for entry in range(forward.offsets[coming], forward.offsets[coming + 1], LANES):
                prefetch(forward.columns, entry), prefetch(forward.counts, entry)
        if index < 0:
            continue
        found = np.int64(candidates[index])
        if bounds[found] >= limit and forward.alive[found]:
            entries = slice(forward.offsets[found], forward.offsets[found + 1])
            length = forward.lengths[found] / search.average_length
            score = similarity(forward.columns[entries], forward.counts[entries], length, weights)
            if score > 0 and score >= scores[-1]:
                offer(search, query, int(first_row + found), score)
                limit = max(least, _bound_needed(scores[-1], units, slack))


@inner_kernel
def _bound_needed(score: float, units: float, slack: int) -> int:
    # With no slack, a bound of 0 means that no term is shared.
    return max(int((score - 10.0**-SCORE_DECIMALS) * units), 1) - slack


@inner_kernel
def offer(search: Search, query: int, row: int, score: float) -> None:
    """Put an article in its place among a query's best. Ties break by id, and no article finds itself."""
    asking, archived = search.asking, search.archived
    if (
        archived.fingerprints[row] == asking.fingerprints[query]
        and _compare(archived, row, asking, query) == 0
    ):
        return
    rows, scores = search.rows[query], search.scores[query]
    rank = len(rows)
    while rank > 0 and scores[rank - 1] <= score:
        if scores[rank - 1] == score and _compare(archived, rows[rank - 1], archived, row) < 0:
            break
        if rank < len(rows):
            rows[rank], scores[rank] = rows[rank - 1], scores[rank - 1]
        rank -= 1
    if rank < len(rows):
        rows[rank], scores[rank] = row, score


@kernel
def merge(search: Search, rows: Integers, scores: Floats) -> None:
    """Take in the best of the same queries among other segments."""
    for query in range(len(rows)):
        for rank in range(rows.shape[1]):
            if rows[query, rank] >= 0:
                offer(search, query, rows[query, rank], scores[query, rank])


@inner_kernel
def _compare(these: Identities, this: int, those: Identities, that: int) -> int:
    this_start, that_start = these.offsets[this], those.offsets[that]
    this_size, that_size = these.offsets[this + 1] - this_start, those.offsets[that + 1] - that_start
    for step in range(min(this_size, that_size)):
        if these.data[this_start + step] != those.data[that_start + step]:
            return int(np.int64(these.data[this_start + step]) - np.int64(those.data[that_start + step]))
    return int(this_size - that_size)
