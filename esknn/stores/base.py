"""The contract of a store. `tests/test_store_contract.py` holds every implementation to it."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from esknn.analyzers import DEFAULT_ANALYZER, Analyzer, analyzer_named
from esknn.articles import Article
from esknn.corpus import Corpus, Terms
from esknn.errors import StoreError
from esknn.search import Neighbours, Queries

Prepared = TypeVar("Prepared")


@dataclass(frozen=True)
class Identity:
    """What a model must agree with to be used on an archive."""

    archive: str
    """Random, given when the archive is created."""
    analyzer: str
    dictionary: str | None = None
    fields: dict[str, str] | None = None
    filter: str | None = None


class Summary(NamedTuple):
    articles: int
    categories: dict[str, int]
    """The number of articles in each category that has any."""


class Stored(NamedTuple):
    article: Article
    version: Hashable
    """Changes whenever the article does."""


class Page(NamedTuple):
    corpus: Corpus
    texts: list[str]
    """`Article.text` of each, if asked for."""


class Store(ABC, Generic[Prepared]):
    """Where an archive lives. Reading one that does not exist raises StoreError; writing creates it."""

    location: str
    """For messages: never holds credentials."""
    is_read_only = False
    """Whether esknn may not write here, as in an index that it did not create."""
    queries_per_batch = 1024
    evaluates_locally = False
    """Whether a large evaluation should pull the term vectors once and search them in memory."""

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def identity(self) -> Identity: ...

    def require(self) -> None:
        """Raise unless there is an archive, where `writing` would create one."""
        self.identity()

    @abstractmethod
    def summary(self) -> Summary: ...

    @abstractmethod
    def models_folder(self) -> Path:
        """Where this archive's models live, unless the user names a folder."""

    @abstractmethod
    def analyse(self, articles: Sequence[Article]) -> Terms:
        """The terms that the archive's analyzer makes. Safe to call from many threads."""

    @abstractmethod
    def neighbours(self, queries: Queries, k: int) -> Neighbours: ...

    @abstractmethod
    def get(self, ids: Sequence[str]) -> dict[str, Stored]:
        """Those of the articles that exist, including any put earlier in this thread's `writing` block."""

    def titles(self, ids: Sequence[str]) -> dict[str, str]:
        """All that evidence needs of `get`."""
        return {id: stored.article.title for id, stored in self.get(ids).items()}

    @abstractmethod
    def articles(self) -> Iterator[Article]:
        """Every article, in constant memory."""

    @abstractmethod
    def scan(self, *, with_texts: bool = False) -> Iterator[Page]:
        """Every article's catalog entry and term vector."""

    @abstractmethod
    def mark(self) -> dict[str, Any]:
        """The present moment in the archive's history, as JSON."""

    @abstractmethod
    def changes_since(self, mark: Mapping[str, Any]) -> int:
        """How many articles were added, updated or deleted after the mark."""

    @abstractmethod
    def renames(self) -> list[tuple[str, str]]:
        """Every rename or merge of a category as (old, new), oldest first. Cheap enough for each request."""

    @abstractmethod
    def record_rename(self, old: str, new: str) -> None:
        """Add to `renames`, inside `writing`."""

    @abstractmethod
    def writing(self, analyzer: str | None = None) -> AbstractContextManager[None]:
        """The block in which `prepare`, `put` and `delete` are called. Once it ends, their changes count.

        A new archive gets `analyzer`; an existing one must already have it.
        """

    @abstractmethod
    def prepare(self, articles: Sequence[Article]) -> Prepared:
        """The slow part of a put, for articles with distinct ids. Safe to call from many threads."""

    @abstractmethod
    def put(self, prepared: Prepared, expected: Mapping[str, Hashable | None] | None = None) -> None:
        """Add or replace articles.

        Raises ConflictError if an id in `expected` no longer has that version, where None means absent.
        """

    @abstractmethod
    def delete(self, ids: Sequence[str]) -> list[str]:
        """Remove articles, and return the ids of those that existed."""

    def rebuild(self) -> None:
        """Analyse every article anew, with the dictionary that is installed now."""
        raise StoreError(f"{self.location} is analysed by its server, so esknn has nothing to rebuild.")

    @abstractmethod
    def close(self) -> None: ...


def choose_analyzer(location: str, existing: Identity | None, wanted: str | None) -> Analyzer:
    """One of esknn's own analyzers: the archive's, or for a new archive the wanted one."""
    if existing is None:
        return analyzer_named(wanted or DEFAULT_ANALYZER)
    check_analyzer(location, existing, wanted)
    analyzer = analyzer_named(existing.analyzer)
    if (installed := analyzer.dictionary_version()) != existing.dictionary:
        raise StoreError(
            f"{location} was analysed with Sudachi dictionary {existing.dictionary}, but {installed} is "
            "installed, which would give other words. Run `esknn rebuild`."
        )
    return analyzer


def check_analyzer(location: str, existing: Identity, wanted: str | None) -> None:
    if wanted not in (None, existing.analyzer):
        raise StoreError(
            f"{location} was created with the analyzer {existing.analyzer}, which cannot change. "
            f"To use {wanted}, export the archive and index it into a new one."
        )


def check_format(location: str, found: object, supported: int) -> None:
    if found != supported:
        raise StoreError(
            f"{location} has format {found}, and this esknn reads format {supported}. Upgrade esknn."
        )
