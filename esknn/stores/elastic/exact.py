"""Exact neighbours from an engine that cannot compute the formula.

Each term's boost turns the engine's idf into ours. The engine rounds lengths down, which only raises a score,
so its score times a known factor is an upper bound of the true one. Hits are rescored, and more are fetched
until no article left behind could reach the k-th score.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from esknn.compute import Floats, Integers
from esknn.search import Neighbours, Queries
from esknn.search.bm25 import SCORE_DECIMALS
from esknn.stores.elastic.analysis import StoredTerms
from esknn.stores.elastic.candidates import Candidates
from esknn.stores.elastic.connection import Json
from esknn.stores.elastic.mappings import TERMS
from esknn.stores.elastic.statistics import SAME_COPIES, Counts, Shard, find_shards

# Servers allow 1,024 clauses. The rest are for the filter.
MOST_CLAUSES = 900
# The engine stores lengths up to this exactly.
_EXACT_LENGTH = 40
# For the engine's 32-bit arithmetic.
_SLACK = 1 + 1e-5
_WIDE_PAGE = 1000
_LARGEST_PAGE = 10_000
_MOST_ATTEMPTS = 3


@dataclass
class _Part:
    """A query, or a share of one that has too many terms."""

    query: int
    columns: Integers
    body: Json
    left_behind: float = 0.0
    """The highest engine score that an article which was not fetched can have."""


def exact_neighbours(analysis: StoredTerms, queries: Queries, k: int) -> Neighbours:
    terms = queries.terms.spellings()
    for _ in range(_MOST_ATTEMPTS):
        shards = find_shards(analysis.view)
        engine = analysis.engine.count(shards, terms)
        live = analysis.live.count(terms, engine)
        neighbours = _Search(analysis, queries, terms, engine, live, shards).run(k)
        # A merge that drops deleted documents changes the engine's idf, and with it the bound.
        if engine.length == live.length or analysis.engine.count(shards, []).length == engine.length:
            break
    return neighbours


@dataclass
class _Search:
    analysis: StoredTerms
    queries: Queries
    terms: Sequence[str]
    engine: Counts
    live: Counts
    shards: Sequence[Shard]

    def run(self, k: int) -> Neighbours:
        candidates, parts = Candidates(self.analysis, self.queries), list(self._parts())
        size = _first_page(k, self.live.average_length)
        if self.shards and len(self.shards) < self.shards[0].among:
            # The deleted documents of an emptied shard were not counted. Such an archive is small: take all.
            size = min(self.live.articles + 1, _LARGEST_PAGE)
        scale = 0.0
        for part, hits in zip(parts, self._fetch(parts, size), strict=True):
            candidates.add(part.query, hits)
            part.left_behind = hits[-1]["_score"] if len(hits) == size else 0.0
            scale = scale or (self._scale(part, hits[0]) if hits else 0.0)
        neighbours = candidates.best(self.live, k)

        bounds = np.bincount([p.query for p in parts], [p.left_behind for p in parts], len(neighbours.rows))
        needed = np.maximum(neighbours.scores[:, -1] - 10.0**-SCORE_DECIMALS, 0) / (scale or 1)
        unsure = [part for part in parts if part.left_behind and bounds[part.query] >= needed[part.query]]
        for part in unsure:
            # An article that reaches the needed score in all reaches its share of it in at least one part.
            part.body["min_score"] = float(needed[part.query] * part.left_behind / bounds[part.query])
        size = min(max(_WIDE_PAGE, 2 * size), _LARGEST_PAGE)
        for part, hits in zip(unsure, self._fetch(unsure, size), strict=True):
            for page in (
                [hits] if len(hits) < size else self.analysis.view.index.scan(part.body, **self._options)
            ):
                candidates.add(part.query, page)
        return candidates.best(self.live, k) if unsure else neighbours

    @property
    def _options(self) -> Json:
        search_type = "dfs_query_then_fetch" if len(self.shards) > 1 else "query_then_fetch"
        return {"preference": SAME_COPIES, "search_type": search_type}

    def _parts(self) -> Iterator[_Part]:
        boosts = self.live.weights() / _lucene_idf(self.engine) * (self.live.frequencies > 0)
        # Plain dictionaries: there are so many that `elasticsearch.dsl` would take longer than the search.
        clauses = [
            {"term": {TERMS: {"value": term, "boost": boost}}}
            for term, boost in zip(self.terms, boosts.tolist(), strict=True)
        ]
        view, vectors = self.analysis.view, self.queries.terms.vectors
        for query, (start, stop) in enumerate(pairwise(vectors.offsets.tolist())):
            columns = vectors.columns[start:stop]
            columns = columns[boosts[columns] > 0]
            count = -(-len(columns) // MOST_CLAUSES)
            for share in range(count):
                # Dealt in turn, so that the parts agree on who is near.
                mine = columns[share::count]
                should = [clauses[column] for column in mine.tolist()]
                yield _Part(
                    query,
                    mine,
                    {
                        "query": view.scored_by(should),
                        **view.fetching(self.analysis.source),
                    },
                )

    def _fetch(self, parts: Sequence[_Part], size: int) -> list[list[Json]]:
        bodies = [part.body | {"size": size, "track_total_hits": False} for part in parts]
        return [
            reply["hits"]["hits"] for reply in self.analysis.view.index.search_many(bodies, **self._options)
        ]

    def _scale(self, part: _Part, hit: Json) -> float:
        """From an engine score to an upper bound of the true one.

        OpenSearch 3 leaves out BM25's factor k1 + 1 = 2. One hit tells, for rounding adds at most an eighth.
        """
        held, weights = Counter(hit["_source"][TERMS].split(" ")), self.live.weights()
        counts = np.array([held[self.terms[column]] for column in part.columns.tolist()])
        expected = weights[part.columns] @ (2 * counts / (counts + held.total() / self.engine.average_length))
        factor = 2 if hit["_score"] < 0.75 * expected else 1
        return factor * max(1, self.live.average_length / self.engine.average_length) * _SLACK


def _lucene_idf(counts: Counts) -> Floats:
    frequencies = np.minimum(counts.frequencies, counts.articles)
    odds: Floats = (counts.articles - frequencies + 0.5) / (frequencies + 0.5)
    return np.log1p(odds)


def _first_page(k: int, average_length: float) -> int:
    """Enough for nearly every query. Each hit costs a little, and a second search as much as the first."""
    return int(k * (1.2 if average_length < _EXACT_LENGTH else 2)) + 8
