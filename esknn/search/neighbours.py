"""What goes into a search and what comes out, whichever store runs it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from esknn.articles import Article
from esknn.compute import Floats, Integers, kernel
from esknn.corpus import Catalog, Corpus, Terms, TermVectors
from esknn.corpus.vectors import find_keys
from esknn.search.bm25 import similarity
from esknn.search.scan import Identities, Search, offer


@dataclass(frozen=True)
class Queries:
    """Analysed articles whose neighbours are wanted."""

    articles: Sequence[Article]
    terms: Terms

    def to_corpus(self) -> Corpus:
        return Corpus(Catalog.of(self.articles), self.terms.vectors)


class Precedents(Protocol):
    """The archived articles that the rows of `Neighbours` point into."""

    @property
    def catalog(self) -> Catalog: ...

    def vectors_of(self, rows: Integers) -> TermVectors: ...


@dataclass(frozen=True)
class Neighbours:
    rows: Integers
    """`[query, rank]`, best first: a row of `precedents`, or -1 where there are fewer than k."""
    scores: Floats
    """`[query, rank]`, 0 where there is no neighbour."""
    precedents: Precedents
    weights: Floats
    """The idf of each column of the queries' vectors."""
    average_length: float

    @classmethod
    def among(
        cls,
        queries: Corpus,
        hits: Corpus,
        candidates: Integers,
        weights: Floats,
        average_length: float,
        k: int,
    ) -> Self:
        """Score candidates from another engine exactly, and keep the best k.

        `candidates[query]` holds distinct rows of `hits`, padded with -1.
        """
        search = start_search(queries, hits.catalog, weights, average_length, k)
        vectors = hits.vectors
        _score_candidates(
            search,
            candidates.astype(np.int64),
            (vectors.offsets, vectors.columns, vectors.counts, vectors.lengths()),
            find_keys(vectors.keys, queries.vectors.keys),
            len(vectors.keys),
        )
        return cls(search.rows, search.scores, Hits(hits), weights, average_length)

    def best(self, k: int) -> "Neighbours":
        return replace(self, rows=self.rows[:, :k].copy(), scores=self.scores[:, :k].copy())


@dataclass(frozen=True)
class Hits:
    """Precedents that are held in memory."""

    corpus: Corpus

    @property
    def catalog(self) -> Catalog:
        return self.corpus.catalog

    def vectors_of(self, rows: Integers) -> TermVectors:
        return self.corpus.vectors.take(rows)


def start_search(
    queries: Corpus, archived: Catalog, weights: Floats, average_length: float, k: int
) -> Search:
    return Search(
        queries.vectors.offsets,
        queries.vectors.columns,
        weights,
        float(average_length),
        Identities(queries.catalog.ids.data, queries.catalog.ids.offsets, queries.catalog.fingerprints),
        Identities(archived.ids.data, archived.ids.offsets, archived.fingerprints),
        np.full((len(queries), k), -1, np.int64),
        np.zeros((len(queries), k)),
    )


@kernel
def _score_candidates(
    search: Search,
    candidates: Integers,
    hits: tuple[Integers, Integers, Floats, Floats],
    hit_columns: Integers,
    width: int,
) -> None:
    offsets, columns, counts, lengths = hits
    # The spare last place takes the terms that no hit holds, whose column is -1.
    weights = np.zeros(width + 1)
    for query in range(len(candidates)):
        asked = search.columns[search.offsets[query] : search.offsets[query + 1]]
        for column in asked:
            weights[hit_columns[column]] = search.weights[column]
        for row in candidates[query]:
            if row >= 0:
                entries = slice(offsets[row], offsets[row + 1])
                score = similarity(
                    columns[entries], counts[entries], lengths[row] / search.average_length, weights
                )
                if score > 0:
                    offer(search, query, row, score)
        for column in asked:
            weights[hit_columns[column]] = 0
