"""Exact top-k search over a term matrix that is held in segments."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from esknn.compute import Flags, Floats, Integers, Keys, kernel, map_ahead, map_ranges
from esknn.corpus import Catalog, Corpus, TermVectors
from esknn.corpus.vectors import find_keys
from esknn.search.bm25 import idf
from esknn.search.neighbours import Neighbours, start_search
from esknn.search.postings import SEGMENT_SIZE, Postings, invert
from esknn.search.scan import Forward, Search, merge, scan_segment

# Fewer queries than this are done before another thread has started.
_QUERIES_PER_THREAD = 4
# Unless they touch this many postings, which are then worth sharing out by segment.
_POSTINGS_WORTH_THREADS = 2_000_000


@dataclass(frozen=True)
class Segment:
    """Up to SEGMENT_SIZE articles in both directions: by article and by term."""

    vectors: TermVectors
    lengths: Floats
    postings: Postings
    average_length: float
    """The avdl that the postings were made for."""
    alive: Flags

    @cached_property
    def forward(self) -> Forward:
        return Forward(
            self.vectors.offsets, self.vectors.columns, self.vectors.counts, self.lengths, self.alive
        )

    @cached_property
    def articles(self) -> int:
        return int(np.count_nonzero(self.alive))

    @cached_property
    def total_length(self) -> float:
        return float(self.lengths.sum(where=self.alive))

    @cached_property
    def frequencies(self) -> Integers:
        """n of each term, among the articles that are alive."""
        if self.articles == len(self.alive):
            return self.postings.frequencies
        return self.postings.frequencies - self.vectors.take(np.flatnonzero(~self.alive)).frequencies()


class Searcher:
    """Finds neighbours among the articles that are alive. Only those count in N, n and avdl."""

    def __init__(self, catalog: Catalog, segments: Mapping[int, Segment]) -> None:
        """`segments` are keyed by the row of `catalog` at which each starts."""
        self.catalog = catalog
        self._first_rows = np.array(sorted(segments), np.int64)
        self._segments = [segments[row] for row in sorted(segments)]
        self._articles = sum(segment.articles for segment in self._segments)
        self._most_terms = max((len(segment.vectors.keys) for segment in self._segments), default=0)
        total_length = sum(segment.total_length for segment in self._segments)
        self._average_length = average_length(total_length, self._articles)

    @classmethod
    def over(cls, corpus: Corpus, alive: Flags | None = None) -> Self:
        """Invert a corpus in memory."""
        living = np.ones(len(corpus), np.bool_) if alive is None else alive.copy()
        lengths = corpus.vectors.lengths()
        average = average_length(float(lengths[living].sum()), int(living.sum()))

        def segment_at(start: int) -> Segment:
            rows = slice(start, start + SEGMENT_SIZE)
            vectors = corpus.vectors.span(rows.start, rows.stop)
            postings = invert(vectors, lengths[rows], average)
            return Segment(vectors, lengths[rows], postings, average, living[rows])

        starts = range(0, len(corpus), SEGMENT_SIZE)
        return cls(corpus.catalog, dict(zip(starts, map_ahead(segment_at, starts), strict=True)))

    def search(self, queries: Corpus, k: int) -> Neighbours:
        keys = queries.vectors.keys
        frequencies = np.zeros(len(keys), np.int64)
        local_columns = [
            _locate(keys, one.vectors.keys, one.frequencies, frequencies) for one in self._segments
        ]
        weights = idf(frequencies, self._articles)
        search = start_search(queries, self.catalog, weights, self._average_length, k)

        def scan(search: Search, start: int, stop: int, indices: range) -> Search:
            # All queries pass over one segment while it is in the cache. The newest go first, because
            # they tend to be the most alike and so raise the threshold early.
            zeros = np.zeros(self._most_terms)
            for index in reversed(indices):
                segment, first_row = self._segments[index], int(self._first_rows[index])
                drift = max(self._average_length / segment.average_length, 1.0)
                place = (segment.postings, segment.forward, local_columns[index], first_row)
                scan_segment(search, start, stop, *place, drift, zeros)
            return search

        def scan_apart(first: int, stop: int) -> Search:
            own = search._replace(rows=search.rows.copy(), scores=search.scores.copy())
            return scan(own, 0, len(queries), range(first, stop))

        everywhere = range(len(self._segments))
        if (
            len(queries) < _QUERIES_PER_THREAD
            and frequencies.sum(where=weights > 0) > _POSTINGS_WORTH_THREADS
        ):
            for found in map_ranges(scan_apart, len(everywhere)):
                merge(search, found.rows, found.scores)
        else:
            map_ranges(
                lambda start, stop: scan(search, start, stop, everywhere),
                len(queries),
                at_least=_QUERIES_PER_THREAD,
            )
        return Neighbours(search.rows, search.scores, self, weights, self._average_length)

    def vectors_of(self, rows: Integers) -> TermVectors:
        owners = np.searchsorted(self._first_rows, rows, side="right") - 1
        parts = [
            self._segments[owner].vectors.take(rows[owners == owner] - self._first_rows[owner]).trimmed()
            for owner in np.unique(owners).tolist()
        ]
        return TermVectors.concatenate(parts).take(np.argsort(np.argsort(owners, kind="stable")))


def average_length(total_length: float, articles: int) -> float:
    """avdl. Where there is no term to search, any positive value serves."""
    return total_length / articles if total_length else 1.0


@kernel
def _locate(wanted: Keys, keys: Keys, counted: Integers, frequencies: Integers) -> Integers:
    """The wanted terms' columns in one segment, or -1. Adds the segment's n of each to `frequencies`."""
    columns = find_keys(keys, wanted)
    for index, column in enumerate(columns):
        if column >= 0:
            frequencies[index] += counted[column]
    return columns
