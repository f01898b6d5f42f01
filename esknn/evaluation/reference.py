"""What an evaluation asks of the archive: neighbours, and whether it already holds an article."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from esknn.compute import Flags, Keys
from esknn.corpus import Corpus
from esknn.corpus.vectors import distinct_keys, find_keys
from esknn.methods import Batch
from esknn.search import Neighbours, Queries, Searcher
from esknn.stores import Store
from esknn.stores.opening import is_url

if TYPE_CHECKING:
    from esknn.archive import Archive

# A server answers one query in about the time that it takes to send this many term vectors.
ARTICLES_PULLED_PER_QUERY = 200
_COPIES_CHECKED = 5


class Reference(ABC):
    def __init__(self, store: Store[Any]) -> None:
        self._store = store

    def find(self, queries: Queries, k: int) -> Neighbours:
        return self._store.neighbours(queries, k)

    @abstractmethod
    def holds(self, batch: Batch) -> Flags:
        """Whether each article's very text is in the archive, under any id."""


class Listed(Reference):
    """With the fingerprints of all the articles at hand."""

    def __init__(self, store: Store[Any], fingerprints: Sequence[Keys]) -> None:
        super().__init__(store)
        self._fingerprints = distinct_keys(fingerprints)

    def holds(self, batch: Batch) -> Flags:
        return find_keys(self._fingerprints, _fingerprints_of(batch)) >= 0


class Pulled(Listed):
    """A server's term vectors, searched in memory."""

    def __init__(self, store: Store[Any], corpus: Corpus) -> None:
        super().__init__(store, [corpus.catalog.fingerprints])
        self._searcher = Searcher.over(corpus)

    def find(self, queries: Queries, k: int) -> Neighbours:
        return self._searcher.search(queries.to_corpus(), k)


class Asked(Reference):
    """A server that is asked about each article. A copy has the same id, or is among the nearest."""

    def holds(self, batch: Batch) -> Flags:
        articles, nearest = batch.queries.articles, batch.neighbours(_COPIES_CHECKED)
        namesakes = self._store.get([article.id for article in articles]).values()
        met = [
            np.array([stored.article.fingerprint for stored in namesakes], np.uint64),
            nearest.precedents.catalog.fingerprints[nearest.rows[nearest.rows >= 0]],
        ]
        return find_keys(distinct_keys(met), _fingerprints_of(batch)) >= 0


def reference_for(archive: "Archive", *, is_large: bool) -> Reference:
    store = archive.store
    if not is_url(store.location):
        return Listed(store, [page.corpus.catalog.fingerprints for page in store.scan()])
    return Pulled(store, archive.term_vectors()) if is_large and store.evaluates_locally else Asked(store)


def _fingerprints_of(batch: Batch) -> Keys:
    return np.array([article.fingerprint for article in batch.queries.articles], np.uint64)
