"""Terms, trigrams and title words as one vector for each article."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from esknn.compute import Floats, Integers, Keys, kernel, map_ahead, offsets_of
from esknn.corpus import TermVectors
from esknn.corpus.vectors import distinct_keys, find_keys
from esknn.files import Arrays
from esknn.methods.linear.grams import Grams

# The length of each block's part of an article's vector: terms, trigrams, title.
BLOCK_NORMS = (0.6, 0.72, 0.36)
BIAS = 0.5
IDF_POWER = 0.8
# From this many articles on, a feature that only one of them has is dropped.
PRUNE_FROM = 2000


class Features(NamedTuple):
    """Sparse rows, with gaps between them. Each holds the bias, the terms, then the other blocks."""

    starts: Integers
    stops: Integers
    term_stops: Integers
    columns: Integers
    values: Floats

    def terms_only(self) -> "Features":
        return self._replace(stops=self.term_stops)


@dataclass(frozen=True)
class Vocabulary:
    keys: tuple[Keys, ...]
    """Of each block, ascending. Column 0 is the bias, and the blocks' columns follow."""
    idf: Floats
    """Of each column. That of column 0 stands for every unknown feature."""

    @classmethod
    def of(cls, terms: TermVectors, grams: Sequence[Grams], most: int) -> Self:
        """The `most` commonest features."""
        counted = list(map_ahead(_frequencies, _blocks(terms, grams)))
        frequencies = np.concatenate([counts for _, counts in counted])
        least = 2 if len(terms) >= PRUNE_FROM else 1
        if len(frequencies) > most:
            least = max(least, int(np.partition(frequencies, -most - 1)[-most - 1]) + 1)
        kept = np.concatenate([[1], frequencies[frequencies >= least]])
        idf = (np.log((len(terms) + 1) / (kept + 1)) + 1) ** IDF_POWER
        return cls(tuple(keys[counts >= least] for keys, counts in counted), idf.astype(np.float32))

    @classmethod
    def restore(cls, arrays: Arrays) -> Self:
        return cls(tuple(arrays[f"keys_{block}"] for block in range(len(BLOCK_NORMS))), arrays["idf"])

    def arrays(self) -> Arrays:
        return {"idf": self.idf, **{f"keys_{block}": keys for block, keys in enumerate(self.keys)}}

    def __len__(self) -> int:
        return len(self.idf)

    def terms_only(self) -> "Vocabulary":
        terms, *others = self.keys
        return Vocabulary((terms, *(keys[:0] for keys in others)), self.idf[: 1 + len(terms)])

    def features(self, terms: TermVectors, grams: Sequence[Grams]) -> Features:
        """`grams` covers the same articles as `terms`, in parts, or is empty."""
        blocks = _blocks(terms, grams) if grams else [[terms]]
        room = np.ones(len(terms), np.int64)
        for parts in blocks:
            room += np.concatenate([np.diff(part.offsets) for part in parts])
        offsets = offsets_of(room)
        starts, stops = offsets[:-1], offsets[:-1] + 1
        columns, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
        columns[starts], values[starts] = 0, BIAS
        first_columns = 1 + offsets_of(map(len, self.keys))

        def append(job: tuple[int, TermVectors, int]) -> None:
            block, part, first_row = job
            found = find_keys(self.keys[block], part.keys)
            targets = np.where(found >= 0, found + np.int32(first_columns[block]), 0)
            source = (part.offsets, part.columns, part.counts)
            written = (stops[first_row:], columns, values)
            _append(source, targets, self.idf.take(targets), BLOCK_NORMS[block], written)

        for block, parts in enumerate(blocks):
            first_rows = offsets_of(map(len, parts)).tolist()
            list(map_ahead(append, [(block, *pair) for pair in zip(parts, first_rows, strict=False)]))
            if block == 0:
                term_stops = stops.copy()
        return Features(starts, stops, term_stops, columns, values)


def _blocks(terms: TermVectors, grams: Sequence[Grams]) -> list[list[TermVectors]]:
    return [[terms], [part.trigrams for part in grams], [part.title for part in grams]]


def _frequencies(parts: Sequence[TermVectors]) -> tuple[Keys, Integers]:
    keys = distinct_keys([part.keys for part in parts])
    frequencies = np.zeros(len(keys), np.int32)
    for part in parts:
        frequencies[find_keys(keys, part.keys)] += part.frequencies()
    return keys, frequencies


@kernel
def _append(
    source: tuple[Integers, Integers, Floats],
    targets: Integers,
    idf: Floats,
    norm: float,
    written: tuple[Integers, Integers, Floats],
) -> None:
    """Add (1 + ln tf) · idf of one block to each row. Unknown features count in its length, and no more."""
    offsets, source_columns, counts = source
    stops, columns, values = written
    for row in range(len(offsets) - 1):
        stop, squares = stops[row], 0.0
        for entry in range(offsets[row], offsets[row + 1]):
            column = source_columns[entry]
            value = idf[column] if counts[entry] == 1 else idf[column] * (1 + np.log(counts[entry]))
            squares += value * value
            columns[stop], values[stop] = targets[column], value
            stop += targets[column] > 0
        scale = np.float32(norm / np.sqrt(squares))
        for entry in range(stops[row], stop):
            values[entry] *= scale
        stops[row] = stop
