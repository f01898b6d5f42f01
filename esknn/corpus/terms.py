"""What an analyzer makes of a batch of articles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from esknn.compute import Integers, Keys, kernel, offsets_of
from esknn.corpus.vectors import TermVectors

SPACE = ord(" ")
# Folding turns this letter into a plain t, so no word of the text can be taken for a marked one.
TITLE_MARK = "ⓣ"


def to_points(text: str) -> Integers:
    return np.frombuffer(bytearray(text.encode("utf-32-le", "surrogatepass")), np.uint32)


def from_points(points: Integers) -> str:
    return str(points.data, "utf-32-le")


@dataclass(frozen=True)
class Terms:
    """The terms of each article in reading order, as code points, with a space after every term."""

    points: Integers
    offsets: Integers

    @classmethod
    def from_lines(cls, lines: Sequence[str]) -> Self:
        """The inverse of `lines`: one string of space-separated terms for each article."""
        return cls(to_points(" ".join([*lines, ""])), offsets_of(len(line) + 1 for line in lines))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def lines(self) -> list[str]:
        text, offsets = from_points(self.points), self.offsets.tolist()
        return [text[offsets[row] : offsets[row + 1]].rstrip(" ") for row in range(len(self))]

    @cached_property
    def vectors(self) -> TermVectors:
        return TermVectors.count(*_hash_terms(self.points, self.offsets))

    def spellings(self) -> list[str]:
        """The term behind each column of `vectors`."""
        keys, _ = _hash_terms(self.points, self.offsets)
        terms = list(filter(None, from_points(self.points).split(" ")))
        return [terms[first] for first in np.unique(keys, return_index=True)[1].tolist()]


@kernel
def mixed(key: np.uint64, point: np.uint64) -> np.uint64:
    """One step of the hash. Stored segments and models hold its keys, so it is part of their format."""
    product = (key ^ point) * np.uint64(0x9E3779B97F4A7C15)
    return product ^ (product >> np.uint64(32))


@kernel
def _hash_terms(points: Integers, offsets: Integers) -> tuple[Keys, Integers]:
    """The key of every term, and where each article's keys start."""
    seed = np.uint64(0xCBF29CE484222325)
    keys = np.empty(len(points) // 2 + 1, np.uint64)
    starts = np.zeros(len(offsets), np.int64)
    count = 0
    for row in range(len(offsets) - 1):
        key = seed
        for point in points[offsets[row] : offsets[row + 1]]:
            # Free of branches, because the ends of words cannot be predicted.
            keys[count] = key
            count += (point == SPACE) & (key != seed)
            key = seed if point == SPACE else mixed(key, np.uint64(point))
        starts[row + 1] = count
    return keys[:count], starts
