"""Term counts of many articles, as one sparse matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from esknn.compute import Floats, Integers, Keys, gather, join_offsets, kernel

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True)
class TermVectors:
    """A row for each article and a column for each term, in CSR layout.

    A term is known by a 64-bit hash, its key, so vectors made apart line up with no shared dictionary.
    `keys` ascends. Within a row, columns are in the order in which the terms were first read.
    """

    keys: Keys
    offsets: Integers
    columns: Integers
    counts: Floats

    @classmethod
    def count(cls, keys: Keys, offsets: Integers) -> Self:
        """Count a stream of term keys, which `offsets` divides into articles."""
        distinct, row_offsets, columns, counts = _count(keys, offsets)
        order = np.argsort(distinct)
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order), dtype=np.int32)
        return cls(distinct[order], row_offsets, ranks.take(columns), counts)

    @classmethod
    def concatenate(cls, parts: Sequence["TermVectors"]) -> Self:
        keys = distinct_keys([part.keys for part in parts])
        offsets = join_offsets(part.offsets for part in parts)
        columns, counts = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
        start = 0
        for part in parts:
            stop = start + len(part.columns)
            columns[start:stop] = find_keys(keys, part.keys).take(part.columns)
            counts[start:stop] = part.counts
            start = stop
        return cls(keys, offsets, columns, counts)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(self, rows: Integers) -> "TermVectors":
        """Some rows, with the same columns."""
        offsets, positions = gather(self.offsets, rows.astype(np.int64))
        return TermVectors(self.keys, offsets, self.columns.take(positions), self.counts.take(positions))

    def span(self, start: int, stop: int) -> "TermVectors":
        """A run of rows, with the same columns, sharing this matrix's memory."""
        offsets = self.offsets[start : stop + 1]
        entries = slice(offsets[0], offsets[-1])
        return TermVectors(self.keys, offsets - offsets[0], self.columns[entries], self.counts[entries])

    def over(self, keys: Keys) -> "TermVectors":
        """The same rows with the ascending `keys` as columns. Other terms are dropped."""
        return TermVectors(keys, *_remap(self.offsets, self.columns, self.counts, find_keys(keys, self.keys)))

    def trimmed(self) -> "TermVectors":
        """Without the columns that no row uses."""
        if len(self.columns) > len(self.keys) // 8:
            return self.over(self.keys[self.frequencies() > 0])
        # A few rows should not cost a pass over the whole vocabulary.
        used, columns = np.unique(self.columns, return_inverse=True)
        return TermVectors(self.keys[used], self.offsets, columns.astype(np.int32), self.counts)

    def frequencies(self) -> Integers:
        """n: the number of articles that hold each term."""
        return _frequencies(self.columns, len(self.keys))

    def lengths(self) -> Floats:
        """dl: the number of terms in each article, repeats included."""
        return _lengths(self.offsets, self.counts)

    def to_scipy(self) -> "csr_array[np.float32, tuple[int, int]]":
        from scipy.sparse import csr_array

        parts = (self.counts.astype(np.float32), self.columns.copy(), self.offsets.copy())
        return csr_array(parts, shape=(len(self), len(self.keys)))


def distinct_keys(parts: Sequence[Keys]) -> Keys:
    """The ascending union. Sorting is several times faster here than `np.unique`, which hashes."""
    keys = np.sort(np.concatenate([np.zeros(0, np.uint64), *parts]))
    return np.delete(keys, np.flatnonzero(keys[1:] == keys[:-1]))


@kernel
def find_keys(ascending: Keys, wanted: Keys) -> Integers:
    """The position of each wanted key, or -1."""
    size = len(ascending)
    if size == 0:
        return np.full(len(wanted), -1, np.int32)
    # Keys are evenly spread, so a key's value says nearly where it is, and the key found there says by how
    # much that is off. In a loop of their own, these cache misses overlap.
    found, density = np.empty(len(wanted), np.int32), size / 2.0**64
    for index, key in enumerate(wanted):
        guess = min(int(key * density), size - 1)
        found[index] = min(max(guess + int((float(key) - float(ascending[guess])) * density), 0), size - 1)
    for index, key in enumerate(wanted):
        low = high = found[index]
        step = 4
        while low > 0 and ascending[low] > key:
            low, high, step = max(low - step, 0), low, step * 4
        while high < size - 1 and ascending[high] < key:
            low, high, step = high, min(high + step, size - 1), step * 4
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if ascending[middle] < key else (low, middle)
        found[index] = low if ascending[low] == key else -1
    return found


@kernel
def _count(keys: Keys, offsets: Integers) -> tuple[Keys, Integers, Integers, Floats]:
    """Number the distinct keys as they come, through an open-addressed hash table."""
    size = 16
    while size < len(keys) * 5 // 4:
        size *= 2
    table = np.full(size, -1, np.int32)
    distinct = np.empty(len(keys), np.uint64)
    latest_entry = np.empty(len(keys), np.int64)
    columns, counts = np.empty(len(keys), np.int32), np.empty(len(keys), np.float32)
    row_offsets = np.zeros(len(offsets), np.int64)
    terms = entries = 0
    for row in range(len(offsets) - 1):
        for key in keys[offsets[row] : offsets[row + 1]]:
            slot = np.int64(key >> np.uint64(20)) & (size - 1)
            while table[slot] >= 0 and distinct[table[slot]] != key:
                slot = (slot + 1) & (size - 1)
            if table[slot] < 0:
                table[slot], distinct[terms], latest_entry[terms] = terms, key, -1
                terms += 1
            column = table[slot]
            if latest_entry[column] >= row_offsets[row]:
                counts[latest_entry[column]] += 1
            else:
                columns[entries], counts[entries], latest_entry[column] = column, 1, entries
                entries += 1
        row_offsets[row + 1] = entries
    return distinct[:terms], row_offsets, columns[:entries], counts[:entries].copy()


@kernel
def _remap(
    offsets: Integers, columns: Integers, counts: Floats, targets: Integers
) -> tuple[Integers, Integers, Floats]:
    new_offsets = np.zeros(len(offsets), np.int64)
    new_columns, new_counts = np.empty(len(columns), np.int32), np.empty(len(columns), np.float32)
    kept = 0
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            target = targets[columns[entry]]
            new_columns[kept], new_counts[kept] = target, counts[entry]
            kept += target >= 0
        new_offsets[row + 1] = kept
    return new_offsets, new_columns[:kept], new_counts[:kept]


@kernel
def _frequencies(columns: Integers, width: int) -> Integers:
    frequencies = np.zeros(width, np.int32)
    for column in columns:
        frequencies[column] += 1
    return frequencies


@kernel
def _lengths(offsets: Integers, counts: Floats) -> Floats:
    lengths = np.zeros(len(offsets) - 1)
    for row in range(len(lengths)):
        length = 0.0
        for count in counts[offsets[row] : offsets[row + 1]]:
            length += count
        lengths[row] = length
    return lengths
