"""Dual coordinate descent on the squared hinge loss, for many categories at once.

Weights are laid out `[feature, category]`, so that each feature of an article is a few vector operations.
Categories are independent, so each thread takes some and the result does not depend on their number.
"""

import numpy as np

from esknn.compute import Floats, Integers, kernel, map_ahead, thread_count, vector_kernel
from esknn.corpus import Labels
from esknn.lanes import LANES, add_scaled, aligned_zeros, padded, prefetch
from esknn.methods.linear.features import Features
from esknn.progress import Advance, ignore

# Bounds the dual variables, of which a thread holds one for each article and each of its categories.
_MOST_LANES_A_THREAD = 4 * LANES
# A fit makes as many passes as this many vector operations allow, within the two limits.
_WORK = 600_000_000
_FEWEST_PASSES, _MOST_PASSES = 3, 12


def work_of(features: Features, rows: Integers, categories: int) -> int:
    """The vector operations in one reading of the rows."""
    return int((features.stops[rows] - features.starts[rows]).sum()) * padded(categories) // LANES


def passes_for(work: int) -> int:
    return min(max(_WORK // max(work, 1), _FEWEST_PASSES), _MOST_PASSES)


def fit(
    features: Features,
    width: int,
    labels: Labels,
    rows: Integers,
    costs: Floats,
    passes: int,
    advance: Advance = ignore,
) -> Floats:
    """`[feature, category]`, padded to whole vectors, for `width` features.

    `costs` holds the cost of a mistake on each row of the whole matrix. `advance` counts passes.
    """
    vectors = padded(len(labels.categories)) // LANES
    count = min(max(thread_count(), -(-vectors * LANES // _MOST_LANES_A_THREAD)), vectors)
    random = np.random.default_rng(0)
    orders = [random.permutation(rows) for _ in range(passes)]
    weights = aligned_zeros(width, vectors * LANES)

    def fit_share(share: int) -> None:
        first, stop = (vectors * bound // count * LANES for bound in (share, share + 1))
        own, duals = aligned_zeros(width, stop - first), aligned_zeros(len(labels), stop - first)
        for order in orders:
            _descend(features, labels.offsets, labels.columns, first, costs, order, own, duals)
            advance(1, count * passes)
        weights[:, first:stop] = own

    list(map_ahead(fit_share, range(count)))
    return weights


@kernel
def margins_of(features: Features, rows: Integers, weights: Floats) -> Floats:
    """`[row, category]`: about 1 or more inside a category, and about -1 or less outside."""
    margins = np.zeros((len(rows), weights.shape[1]), np.float32)
    for index, row in enumerate(rows):
        _add_margins(features, row, rows[min(index + 1, len(rows) - 1)], weights, margins[index])
    return margins


@vector_kernel
def _descend(
    features: Features,
    label_offsets: Integers,
    labels: Integers,
    first_category: int,
    costs: Floats,
    order: Integers,
    weights: Floats,
    duals: Floats,
) -> None:
    starts, stops, _, columns, values = features
    width, last = weights.shape[1], len(order) - 1
    margins, signs = np.empty(width, np.float32), np.empty(width, np.float32)
    steps = np.empty(width, np.float32)
    for index, row in enumerate(order):
        # Rows come in random order, so memory is asked for ahead: where a row is, then what it holds.
        far, near = order[min(index + 4, last)], order[min(index + 2, last)]
        prefetch(starts, far), prefetch(stops, far), prefetch(label_offsets, far), prefetch(costs, far)
        prefetch(labels, label_offsets[near])
        for entry in range(starts[near], stops[near], LANES):
            prefetch(columns, entry), prefetch(values, entry)
        for lane in range(0, width, LANES):
            prefetch(duals, near * width + lane)

        margins[:] = 0
        squares = _add_margins(features, row, order[min(index + 1, last)], weights, margins)
        signs[:] = -1
        for label in labels[label_offsets[row] : label_offsets[row + 1]]:
            if 0 <= label - first_category < width:
                signs[label - first_category] = 1
        ridge, dual = np.float32(0.5) / costs[row], duals[row]
        rate = np.float32(1) / (squares + ridge)
        for lane in range(width):
            gradient = signs[lane] * margins[lane] - np.float32(1) + ridge * dual[lane]
            change = max(-gradient * rate, -dual[lane])
            dual[lane] += change
            steps[lane] = change * signs[lane]
        for lane in range(0, width, LANES):
            if steps[lane : lane + LANES].any():
                for entry in range(np.uint64(starts[row]), np.uint64(stops[row])):
                    add_scaled(weights, columns[entry] * width + lane, steps, lane, values[entry])


@kernel
def _add_margins(features: Features, row: int, next_row: int, weights: Floats, margins: Floats) -> np.float32:
    """Also asks for the next row's weights. Returns the row's squared length."""
    starts, stops, _, columns, values = features
    width, squares = weights.shape[1], np.float32(0)
    ahead, last = np.uint64(starts[next_row]), np.uint64(stops[next_row] - 1)
    for entry in range(np.uint64(starts[row]), np.uint64(stops[row])):
        value, at, coming = values[entry], columns[entry] * width, columns[ahead] * width
        ahead = min(ahead + np.uint64(1), last)
        squares += value * value
        for lane in range(0, width, LANES):
            prefetch(weights, coming + lane)
            add_scaled(margins, lane, weights, at + lane, value)
    return squares
