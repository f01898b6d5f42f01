"""Finds the weights of `me` by stochastic dual coordinate ascent.

With y an article's 1/m label weights, x its features and p = softmax(x W), the objective is

    Σ cross-entropy(y, p) + ‖W‖² / 2σ².

Its dual gives each article a distribution q, with W = σ² Σ xᵀ(y - q). A pass makes each q in turn the best
one given all the others. The duality gap, Σ KL(q ‖ p), bounds the distance from the optimum.
"""

import logging
import math
from typing import NamedTuple

import numpy as np

from esknn.compute import Floats, Integers, vector_kernel
from esknn.corpus import Labels
from esknn.lanes import LANES, add_scaled, aligned_zeros, padded, prefetch
from esknn.progress import Advance

log = logging.getLogger("esknn")

MAX_ROUNDS = 300
# Where float32 stops resolving an article's share of the gap.
_LEAST_GAP = 1e-6
_NEWTON_STEPS = 30
_NEWTON_TOLERANCE = 1e-3
_ZERO, _ONE = np.float32(0), np.float32(1)
_LEAST_EXPONENT = np.float32(-40)


class _Problem(NamedTuple):
    offsets: Integers
    columns: Integers
    label_offsets: Integers
    label_columns: Integers
    categories: int
    sums: Floats
    """`[feature, category]`: W / σ², so that a new variance needs no new weights."""
    duals: Floats
    """`[article, category]`: q."""
    entropies: Floats
    """H(q) of each article."""
    gaps: Floats
    """KL(q ‖ p) of each article, when it was last met."""


class Solver:
    """Each `solve` starts from the last one's solution."""

    def __init__(
        self, offsets: Integers, columns: Integers, features: int, labels: Labels, advance: Advance
    ) -> None:
        width = padded(len(labels.categories))
        duals = aligned_zeros(len(labels), width)
        duals[labels.rows(), labels.columns] = labels.weights()
        self._problem = _Problem(
            offsets,
            columns,
            labels.offsets,
            labels.columns,
            len(labels.categories),
            aligned_zeros(features, width),
            duals,
            np.log(labels.sizes(), dtype=np.float32),
            np.zeros(len(labels), np.float32),
        )
        self._variance = 0.0
        self._advance = advance
        self._random = np.random.default_rng(0)

    def solve(self, variance: float, tolerance: float, rows: Integers | None = None) -> None:
        """Fit on some rows, by default all. Rows that an earlier call used must be among them."""
        self._variance = variance
        order = np.arange(len(self._problem.duals)) if rows is None else rows.astype(np.int64)
        for _ in range(MAX_ROUNDS):
            self._random.shuffle(order)
            # Summed as the pass goes, these cost nothing, and the gap is on the safe side.
            gap, loss = _pass(self._problem, order, np.float32(variance), True)
            self._advance(1)
            objective = loss + variance * _square(self._problem.sums) / 2
            if gap <= tolerance * objective + _LEAST_GAP * len(order):
                return
            _pass(self._problem, self._by_need(order), np.float32(variance), True)
            self._advance(1)
        log.warning("me stopped short of its optimum, by at most %.2g%%.", 100 * gap / objective)

    def cross_entropy(self, rows: Integers) -> float:
        return _pass(self._problem, rows.astype(np.int64), np.float32(self._variance), False)[1] / len(rows)

    def features_per_article(self) -> float:
        return len(self._problem.columns) / len(self._problem.duals)

    def weights(self) -> Floats:
        return self._problem.sums[:, : self._problem.categories] * np.float32(self._variance)

    def _by_need(self, rows: Integers) -> Integers:
        """As many visits as rows, shared out by the root of each one's gap.

        A few hard articles often hold most of the gap, and then this saves nine passes in ten.
        """
        need = np.sqrt(np.maximum(self._problem.gaps[rows], _LEAST_GAP**2))
        visits = need / need.mean() + self._random.random(len(rows))
        return self._random.permutation(np.repeat(rows, visits.astype(np.int64)))


@vector_kernel
def _pass(problem: _Problem, order: Integers, variance: np.float32, learns: bool) -> tuple[float, float]:
    """Visit the articles, and return the sums of their gaps and cross-entropies as they were met."""
    offsets, columns, sums, duals = problem.offsets, problem.columns, problem.sums, problem.duals
    width = sums.shape[1]
    # Padding holds a logit so low that its probability is nil.
    padding = np.zeros(width, np.float32)
    padding[problem.categories :] = -1e4
    logits, shares = np.empty(width, np.float32), np.empty(width, np.float32)
    targets, steps = np.empty(width, np.float32), np.empty(width, np.float32)
    # Four running sums, so that an addition need not wait for the one before.
    partial = np.empty((4, width), np.float32)
    gap = loss = 0.0
    for position, row in enumerate(order):
        _fetch_ahead(problem, order, position)
        start, stop = offsets[row], offsets[row + 1]
        partial[:] = 0
        for entry in range(start, stop):
            into, source = (entry & 3) * width, columns[entry] * width
            for lane in range(0, width, LANES):
                add_scaled(partial, into + lane, sums, source + lane, variance)
        for category in range(width):
            logits[category] = (partial[0, category] + partial[1, category]) + (
                partial[2, category] + partial[3, category]
            )
        _normalise(logits, padding, shares)
        first, last = problem.label_offsets[row], problem.label_offsets[row + 1]
        for entry in range(first, last):
            loss -= logits[problem.label_columns[entry]] / (last - first)
        if learns:
            dual = duals[row]
            problem.gaps[row] = -problem.entropies[row] - _dot(dual, logits)
            gap += problem.gaps[row]
            _improve(dual, variance * np.float32(stop - start), logits, shares, targets, steps)
            problem.entropies[row] = -_dot(shares, logits)
            for category in range(width):
                steps[category], dual[category] = dual[category] - shares[category], shares[category]
            for entry in range(start, stop):
                for lane in range(0, width, LANES):
                    add_scaled(sums, columns[entry] * width + lane, steps, lane, _ONE)
    return gap, loss


@vector_kernel
def _improve(
    dual: Floats, reach: np.float32, logits: Floats, shares: Floats, targets: Floats, steps: Floats
) -> None:
    """Turn ln p and p into ln q and q, for the article's best q.

    A change in q moves the article's own logits by `reach` = σ²‖x‖² times as much, so the best q solves
    ln q + reach · q = ln p + reach · (the old q) - constant. Newton's method finds it.
    """
    for category in range(len(dual)):
        targets[category] = logits[category] + reach * dual[category]
    for _ in range(_NEWTON_STEPS):
        excess, slope = -_ONE, _ZERO
        for category in range(len(dual)):
            share = shares[category]
            damping = _ONE / (_ONE + reach * share)
            steps[category] = (targets[category] - logits[category] - reach * share) * damping
            excess += share * (_ONE + steps[category])
            slope += share * damping
        constant = excess / slope
        total = error = _ZERO
        for category in range(len(dual)):
            share = shares[category]
            step = steps[category] - constant / (_ONE + reach * share)
            logits[category] = min(logits[category] + step, _ZERO)
            shares[category] = _exp(logits[category])
            total += shares[category]
            error += abs(step * (shares[category] - share))
        if error * (_ONE + reach) < _NEWTON_TOLERANCE:
            break
    _divide(logits, shares, total)


@vector_kernel
def _normalise(logits: Floats, padding: Floats, shares: Floats) -> None:
    """Turn logits into ln p, and put p in `shares`."""
    highest = logits[0]
    for category in range(len(logits)):
        logits[category] += padding[category]
    for category in range(len(logits)):
        highest = logits[category] if logits[category] > highest else highest
    total = _ZERO
    for category in range(len(logits)):
        logits[category] -= highest
        shares[category] = _exp(logits[category])
        total += shares[category]
    _divide(logits, shares, total)


@vector_kernel
def _divide(logits: Floats, shares: Floats, total: np.float32) -> None:
    shift, factor = np.float32(math.log(total)), _ONE / total
    for category in range(len(logits)):
        logits[category] -= shift
        shares[category] *= factor


@vector_kernel
def _exp(exponent: np.float32) -> np.float32:
    """Of a number up to 0, in arithmetic that vectorises: a Taylor series of x/32, squared five times."""
    x = max(exponent, _LEAST_EXPONENT) * np.float32(1 / 32)
    less_one = _ZERO
    for degree in (7, 6, 5, 4, 3, 2, 1):
        less_one = (_ONE + less_one) * x * np.float32(1 / degree)
    power = _ONE + less_one
    for _ in range(5):
        power *= power
    return power if exponent > _LEAST_EXPONENT else _ZERO


@vector_kernel
def _fetch_ahead(problem: _Problem, order: Integers, position: int) -> None:
    """Articles come in random order, so each would otherwise begin with a wait for memory."""
    later, next_ = order[min(position + 4, len(order) - 1)], order[min(position + 2, len(order) - 1)]
    prefetch(problem.offsets, later)
    prefetch(problem.label_offsets, later)
    prefetch(problem.entropies, later)
    prefetch(problem.gaps, later)
    prefetch(problem.label_columns, problem.label_offsets[next_])
    for entry in range(problem.offsets[next_], problem.offsets[next_ + 1] + LANES, LANES):
        prefetch(problem.columns, entry)
    width = problem.duals.shape[1]
    for lane in range(0, width, LANES):
        prefetch(problem.duals, next_ * width + lane)


@vector_kernel
def _dot(first: Floats, second: Floats) -> np.float32:
    total = _ZERO
    for index in range(len(first)):
        total += first[index] * second[index]
    return total


@vector_kernel
def _square(matrix: Floats) -> float:
    total = 0.0
    for row in matrix:
        total += float(_dot(row, row))
    return total
