"""The embedded store: ties the database to its segment files."""

import secrets
import sqlite3
import threading
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from esknn.analyzers import Analyzer
from esknn.articles import Article
from esknn.corpus import Catalog, Corpus, Terms
from esknn.errors import ConflictError, StoreError
from esknn.search import Neighbours, Queries
from esknn.stores.base import Identity, Page, Store, Stored, Summary, check_format, choose_analyzer
from esknn.stores.embedded.database import Database, Row, to_row
from esknn.stores.embedded.segments import Block
from esknn.stores.embedded.snapshot import Snapshot
from esknn.stores.embedded.writer import SegmentWriter

FORMAT = 1


class _Prepared(NamedTuple):
    rows: list[Row]
    corpus: Corpus


class EmbeddedStore(Store[_Prepared]):
    """A `writing` block is one SQLite transaction. Segment files count only once the manifest names them."""

    def __init__(self, folder: Path) -> None:
        self.location = str(folder)
        self._folder = folder.absolute()
        self._path = self._folder / "articles.sqlite"
        self._segments = self._folder / "segments"
        self._local = threading.local()
        self._analyzer: Analyzer | None = None
        self._latest: tuple[str, Snapshot] | None = None

    def exists(self) -> bool:
        if not self._path.exists():
            return False
        with self._database.transaction():
            return self._database.is_created()

    def identity(self) -> Identity:
        with self._reading() as database:
            return Identity(**database.settings()["identity"])

    def summary(self) -> Summary:
        return self._snapshot().summary

    def models_folder(self) -> Path:
        return self._folder / "models"

    def analyse(self, articles: Sequence[Article]) -> Terms:
        if self._analyzer is None:
            self._analyzer = choose_analyzer(self.location, self.identity(), None)
        return self._analyzer.analyse(articles)

    def neighbours(self, queries: Queries, k: int) -> Neighbours:
        return self._snapshot().searcher.search(queries.to_corpus(), k)

    def get(self, ids: Sequence[str]) -> dict[str, Stored]:
        with self._reading() as database:
            return database.get(ids)

    def titles(self, ids: Sequence[str]) -> dict[str, str]:
        with self._reading() as database:
            return database.titles(ids)

    def articles(self) -> Iterator[Article]:
        self._check_readable()
        # A connection of its own, so that the caller may write between two articles.
        with closing(Database(self._path)) as database, database.transaction():
            yield from database.articles()

    def scan(self, *, with_texts: bool = False) -> Iterator[Page]:
        self._check_readable()
        with closing(Database(self._path)) as database, self._pinned(database) as (_, snapshot):
            for block, alive in zip(snapshot.blocks, snapshot.alive, strict=True):
                texts = database.texts(int(block.serials[0]), int(block.serials[-1])) if with_texts else []
                yield Page(block.take(np.flatnonzero(alive)).corpus, texts)

    def mark(self) -> dict[str, Any]:
        with self._reading() as database:
            settings = database.settings()
        return {"serial": settings["serial"], "deletions": settings["deletions"]}

    def changes_since(self, mark: Mapping[str, Any]) -> int:
        with self._reading() as database:
            deletions: int = database.settings()["deletions"] - mark["deletions"]
            return database.count_after(mark["serial"]) + deletions

    @contextmanager
    def writing(self, analyzer: str | None = None) -> Iterator[None]:
        self._analyzer = choose_analyzer(self.location, self.identity() if self.exists() else None, analyzer)
        if not self._path.exists() and self._segments.is_dir() and any(self._segments.iterdir()):
            raise StoreError(
                f"{self.location} has a folder `segments` that is not esknn's. Choose another folder."
            )
        self._segments.mkdir(parents=True, exist_ok=True)
        database = self._database
        try:
            with database.transaction(writes=True):
                if not database.is_created():
                    self._create(self._analyzer)
                # Another process may have created the archive while this one waited for the lock.
                self._analyzer = choose_analyzer(self.location, self.identity(), analyzer)
                self._local.writer = SegmentWriter(self._segments, database.manifest())
                yield
                database.set_segments(*self._local.writer.finish(database.dead()))
                database.set(commit=secrets.token_hex(8))
        except BaseException:
            self._analyzer = None
            raise
        finally:
            if vars(self._local).pop("writer", None):
                self._sweep()

    def prepare(self, articles: Sequence[Article]) -> _Prepared:
        return _Prepared(
            list(map(to_row, articles)), Corpus(Catalog.of(articles), self.analyse(articles).vectors)
        )

    def put(self, prepared: _Prepared, expected: Mapping[str, Hashable | None] | None = None) -> None:
        if not prepared.rows:
            return
        database, expected = self._database, expected or {}
        # Ids that are expected to be absent need no look-up: the insert fails if they are not.
        present = database.serials(
            [row[0] for row in prepared.rows if expected.get(row[0], True) is not None]
        )
        changed = ConflictError(f"An article in {self.location} was changed by someone else meanwhile.")
        if any(version is not None and present.get(id) != version for id, version in expected.items()):
            raise changed
        database.remove(present.values())
        first = database.settings()["serial"] + 1
        try:
            database.insert(first, prepared.rows)
        except sqlite3.IntegrityError:
            raise changed from None
        serials = np.arange(first, first + len(prepared.rows))
        database.set(serial=int(serials[-1]))
        self._local.writer.add(Block(serials, prepared.corpus, prepared.corpus.vectors.lengths()))

    def delete(self, ids: Sequence[str]) -> list[str]:
        database = self._database
        present = database.serials(ids)
        database.remove(present.values())
        database.set(deletions=database.settings()["deletions"] + len(present))
        return [id for id in dict.fromkeys(ids) if id in present]

    def close(self) -> None:
        # Other threads' connections close as the last reference to them goes.
        if database := vars(self._local).get("database"):
            database.close()
        self._local, self._latest = threading.local(), None

    @property
    def _database(self) -> Database:
        if not hasattr(self._local, "database"):
            self._local.database = Database(self._path)
        database: Database = self._local.database
        return database

    def _create(self, analyzer: Analyzer) -> None:
        identity = Identity(secrets.token_hex(16), analyzer.name, analyzer.dictionary_version())
        self._database.create()
        self._database.set(format=FORMAT, identity=asdict(identity), serial=0, deletions=0, commit="")

    def _check_readable(self) -> None:
        if not self.exists():
            raise StoreError(f"There is no archive in {self.location}. Create one with `esknn index FILE`.")
        with self._database.transaction():
            check_format(self.location, self._database.settings().get("format"), FORMAT)

    @contextmanager
    def _reading(self) -> Iterator[Database]:
        self._check_readable()
        with self._database.transaction():
            yield self._database

    def _snapshot(self) -> Snapshot:
        with self._reading() as database:
            commit = database.settings()["commit"]
        latest = self._latest
        if latest is None or latest[0] != commit:
            with self._pinned(self._database) as latest:
                self._latest = latest
        return latest[1]

    @contextmanager
    def _pinned(self, database: Database) -> Iterator[tuple[str, Snapshot]]:
        """A read transaction with the files of the very commit that it sees."""
        tried = None
        while True:
            with database.transaction():
                commit = database.settings()["commit"]
                try:
                    snapshot = Snapshot(self._segments, database.manifest(), database.dead())
                except FileNotFoundError as error:
                    # A writer may have committed and swept since the manifest was read.
                    if commit == tried:
                        raise StoreError(
                            f"{error.filename} is missing. Export the archive and index it anew."
                        ) from error
                    tried = commit
                    continue
                yield commit, snapshot
                return

    def _sweep(self) -> None:
        """Remove the files that no manifest needs, under the lock that keeps others from adding any."""
        database = self._database
        # Whatever cannot be removed now is removed after the next write.
        with suppress(StoreError, OSError), database.transaction(writes=True):
            needed = (
                {name for files in database.manifest() for name in files} if database.is_created() else set()
            )
            for path in self._segments.iterdir():
                if path.name not in needed:
                    path.unlink()
