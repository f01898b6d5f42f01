"""Near-copies among all the texts of an archive, without comparing each with each.

A text is the set of its shingles: each Japanese character with the one before it, and each other letter or
digit with the three before it. So the result does not depend on the archive's analyzer. MinHash signatures,
cut into bands, bring alike texts together, and only those are compared in full.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from esknn.analyzers.characters import LATIN, NEWLINE, SYMBOL, fold, kinds_of
from esknn.compute import Floats, Integers, kernel, map_ahead

# A band is four hashes of a byte each. Two texts meet in at least one of 32 bands with a probability of
# 0.99 if their Dice coefficient is 0.75, and of 0.999 if it is 0.8.
BANDS = 32
HASHES = 4 * BANDS
# How many of the texts that follow it in its bucket each is compared with. This bounds the work on stock
# phrases, which thousands of articles share.
_WINDOW = 24
# Signatures that agree this much less than expected are over three standard deviations off.
_SLACK = 0.15

_MULTIPLIERS = np.random.default_rng(0).integers(2**32, size=HASHES, dtype=np.uint32) | np.uint32(1)


class Shingles(NamedTuple):
    offsets: Integers
    hashes: Integers
    """Ascending and distinct within each text."""
    signatures: Integers
    """`[text, hash]`"""


def shingle(texts: Sequence[str]) -> Shingles:
    points = fold(texts)
    offsets, hashes = _shingle(points, kinds_of(points), len(texts))
    # Sorting the whole batch at once, by text and then by hash, is what numpy does fastest.
    hashes.sort()
    offsets, hashes = _distinct(offsets, hashes)
    return Shingles(offsets, hashes, _sign(offsets, hashes, _MULTIPLIERS))


def closest_copies(
    shingles: Shingles, groups: Integers, rows: Integers, least: float
) -> tuple[Integers, Floats]:
    """For each text, its closest copy in another group, or -1, and their Dice coefficient.

    Only `rows` take part, and only copies with a coefficient of at least `least`.
    """
    bands = shingles.signatures.view(np.uint32)
    partners, closeness = np.full(len(groups), -1, np.int64), np.zeros(len(groups))
    least_agreeing = int(HASHES * (least / (2 - least) - _SLACK))

    def buckets(band: int) -> tuple[Integers, Integers]:
        # Ordering a bucket by the next band puts the most alike of its texts side by side.
        keys = bands[rows, band].astype(np.uint64) << np.uint64(32) | bands[rows, (band + 1) % BANDS]
        order = np.argsort(keys, kind="stable")
        return rows[order], keys[order] >> np.uint64(32)

    for order, keys in map_ahead(buckets, range(BANDS)):
        _compare(shingles, groups, order, keys, least, least_agreeing, partners, closeness)
    return partners, closeness


@kernel
def _shingle(points: Integers, kinds: Integers, texts: int) -> tuple[Integers, Integers]:
    """Each shingle as its text's number in the high half, and its hash in the low half."""
    offsets, hashes = np.zeros(texts + 1, np.int64), np.empty(len(points), np.uint64)
    text = size = 0
    last = second = third = np.uint64(0)
    for position, point in enumerate(points):
        if point == NEWLINE:
            text += 1
            offsets[text] = size
            last = second = third = np.uint64(0)
        elif kinds[position] != SYMBOL:
            key = _mix(last << np.uint64(32) | np.uint64(point))
            if kinds[position] == LATIN:
                key = _mix(key + (third << np.uint64(32) | second))
            hashes[size] = np.uint64(text) << np.uint64(32) | key >> np.uint64(32)
            size += 1
            last, second, third = np.uint64(point), last, second
    return offsets, hashes[:size]


@kernel
def _mix(value: np.uint64) -> np.uint64:
    value = (value ^ value >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return (value ^ value >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)


@kernel
def _distinct(offsets: Integers, ascending: Integers) -> tuple[Integers, Integers]:
    kept_offsets, kept = np.zeros_like(offsets), np.empty(len(ascending), np.uint32)
    size = 0
    for text in range(len(offsets) - 1):
        for entry in range(offsets[text], offsets[text + 1]):
            kept[size] = ascending[entry]
            size += entry == 0 or ascending[entry] != ascending[entry - 1]
        kept_offsets[text + 1] = size
    return kept_offsets, kept[:size]


@kernel
def _sign(offsets: Integers, hashes: Integers, multipliers: Integers) -> Integers:
    signatures = np.empty((len(offsets) - 1, HASHES), np.uint8)
    least = np.empty(HASHES, np.uint32)
    for text in range(len(signatures)):
        least[:] = 0xFFFFFFFF
        for value in hashes[offsets[text] : offsets[text + 1]]:
            for index in range(HASHES):
                least[index] = min(least[index], np.uint32(value * multipliers[index]))
        for index in range(HASHES):
            signatures[text, index] = _mix(np.uint64(least[index])) >> np.uint64(56)
    return signatures


@kernel
def _compare(
    shingles: Shingles,
    groups: Integers,
    order: Integers,
    keys: Integers,
    least: float,
    least_agreeing: int,
    partners: Integers,
    closeness: Floats,
) -> None:
    offsets, hashes, signatures = shingles
    for position, one in enumerate(order):
        for later in range(position + 1, min(position + 1 + _WINDOW, len(order))):
            if keys[later] != keys[position]:
                break
            other = order[later]
            if groups[one] == groups[other] or partners[one] == other or partners[other] == one:
                continue
            if _agreeing(signatures[one], signatures[other]) < least_agreeing:
                continue
            dice = _dice(hashes[offsets[one] : offsets[one + 1]], hashes[offsets[other] : offsets[other + 1]])
            for text, copy in ((one, other), (other, one)):
                if dice >= least and dice > closeness[text]:
                    partners[text], closeness[text] = copy, dice


@kernel
def _agreeing(one: Integers, other: Integers) -> int:
    count = 0
    for index in range(HASHES):
        count += one[index] == other[index]
    return count


@kernel
def _dice(one: Integers, other: Integers) -> float:
    first = second = shared = 0
    while first < len(one) and second < len(other):
        ours, theirs = one[first], other[second]
        shared += ours == theirs
        first += ours <= theirs
        second += theirs <= ours
    return 2 * shared / (len(one) + len(other))
