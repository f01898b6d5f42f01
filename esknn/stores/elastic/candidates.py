"""Hits from the engine, gathered to be scored by the exact formula."""

from collections.abc import Iterable

import numpy as np

from esknn.corpus import Corpus
from esknn.search import Neighbours, Queries
from esknn.stores.elastic.analysis import Analysis
from esknn.stores.elastic.connection import Json
from esknn.stores.elastic.statistics import Counts


class Candidates:
    def __init__(self, analysis: Analysis, queries: Queries) -> None:
        self._analysis = analysis
        self._queries = queries.to_corpus()
        self._rows: dict[tuple[str, str], int] = {}
        self._rows_of_query: list[set[int]] = [set() for _ in queries.articles]
        self._unread: list[Json] = []
        self._parts: list[Corpus] = []

    def add(self, query: int, hits: Iterable[Json]) -> None:
        rows, mine = self._rows, self._rows_of_query[query]
        for hit in hits:
            key = hit["_index"], hit["_id"]
            if key not in rows:
                rows[key] = len(rows)
                self._unread.append(hit)
            mine.add(rows[key])

    def best(self, counts: Counts, k: int) -> Neighbours:
        self._parts.append(self._analysis.corpus(self._unread))
        self._unread = []
        hits = Corpus.concatenate(self._parts) if len(self._parts) > 1 else self._parts[0]
        table = np.full((len(self._queries), max(map(len, self._rows_of_query), default=0)), -1)
        for query, rows in enumerate(self._rows_of_query):
            table[query, : len(rows)] = list(rows)
        # To the server, an empty string is a category.
        table[np.isin(table, np.flatnonzero(hits.catalog.labels.sizes() == 0))] = -1
        return Neighbours.among(self._queries, hits, table, counts.weights(), counts.average_length, k)
