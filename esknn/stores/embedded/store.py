"""The embedded store: ties the database to its segment files."""

import logging
import secrets
import sqlite3
import threading
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from esknn.analyzers import Analyzer, analyzer_named
from esknn.articles import Article, in_batches
from esknn.compute import map_ahead
from esknn.corpus import Corpus, Terms
from esknn.errors import ConflictError, DamagedError, StoreError
from esknn.search import Neighbours, Queries
from esknn.stores.base import Identity, Page, Store, Stored, Summary, check_format, choose_analyzer
from esknn.stores.embedded.database import Database, Row, to_row
from esknn.stores.embedded.segments import Block
from esknn.stores.embedded.snapshot import Snapshot
from esknn.stores.embedded.writer import SegmentWriter

log = logging.getLogger("esknn")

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
        self._latest: Snapshot | None = None
        # SQLite would have this process's writers poll for their turn.
        self._turn_to_write = threading.RLock()

    def exists(self) -> bool:
        if not self._path.exists():
            return False
        with self._database.transaction():
            return self._database.is_created()

    def identity(self) -> Identity:
        return Identity(**self._settings()["identity"])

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
        self._settings()
        # A connection of its own, so that the caller may write between two articles.
        with closing(Database(self._path)) as database, database.transaction():
            yield from database.articles()

    def scan(self, *, with_texts: bool = False) -> Iterator[Page]:
        self._settings()
        with closing(Database(self._path)) as database, self._pinned(database) as snapshot:
            for part in snapshot.parts:
                serials = part.block.serials
                texts = database.texts(int(serials[0]), int(serials[-1])) if with_texts else []
                yield Page(part.block.take(np.flatnonzero(part.segment.alive)).corpus, texts)

    def mark(self) -> dict[str, Any]:
        settings = self._settings()
        return {"serial": settings["serial"], "deletions": settings["deletions"]}

    def changes_since(self, mark: Mapping[str, Any]) -> int:
        with self._reading() as database:
            deletions: int = database.settings()["deletions"] - mark["deletions"]
            return database.count_after(mark["serial"]) + deletions

    def renames(self) -> list[tuple[str, str]]:
        return [(old, new) for old, new in self._settings().get("renames", [])]

    def record_rename(self, old: str, new: str) -> None:
        self._database.set(renames=[*self.renames(), (old, new)])

    @contextmanager
    def writing(self, analyzer: str | None = None) -> Iterator[None]:
        self._check_writable(analyzer)
        with self._committing() as database:
            if not database.is_created():
                self._create(choose_analyzer(self.location, None, analyzer))
            # Another process may have created the archive while this one waited for the lock.
            self._analyzer = choose_analyzer(self.location, self.identity(), analyzer)
            try:
                snapshot = self._load(database)
            except DamagedError as error:
                log.warning("%s Rebuilding the search files from the articles.", error)
                self._reindex(database)
                snapshot = self._load(database)
            self._local.writer = SegmentWriter(self._segments, snapshot.parts)
            try:
                yield
                database.set_manifest(self._local.writer.finish())
            finally:
                del self._local.writer

    def rebuild(self) -> None:
        self._settings()
        with self._committing() as database:
            identity = self.identity()
            self._analyzer = analyzer_named(identity.analyzer)
            database.set(identity=asdict(identity) | {"dictionary": self._analyzer.dictionary_version()})
            self._reindex(database)

    def prepare(self, articles: Sequence[Article]) -> _Prepared:
        return _Prepared(list(map(to_row, articles)), self._corpus_of(articles))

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
        self._remove(present.values())
        first = database.settings()["serial"] + 1
        try:
            database.insert(first, prepared.rows)
        except sqlite3.IntegrityError:
            raise changed from None
        serials = np.arange(first, first + len(prepared.rows))
        database.set(serial=int(serials[-1]))
        self._local.writer.add(Block.of(serials, prepared.corpus))

    def delete(self, ids: Sequence[str]) -> list[str]:
        database = self._database
        present = database.serials(ids)
        self._remove(present.values())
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

    def _corpus_of(self, articles: Sequence[Article]) -> Corpus:
        return Queries(articles, self.analyse(articles)).to_corpus()

    def _remove(self, serials: Collection[int]) -> None:
        self._database.remove(serials)
        self._local.writer.remove(serials)

    def _reindex(self, database: Database) -> None:
        writer, serials = SegmentWriter(self._segments, []), database.all_serials()
        for corpus in map_ahead(self._corpus_of, in_batches(database.articles())):
            writer.add(Block.of(np.fromiter(islice(serials, len(corpus)), np.int64), corpus))
        database.set_manifest(writer.finish())

    def _check_writable(self, analyzer: str | None) -> None:
        """Whatever is going to be refused is refused before a folder is made."""
        choose_analyzer(self.location, self.identity() if self.exists() else None, analyzer)
        names = {path.name for path in self._folder.glob("[!.]*")} - {"lost+found"}
        if self._folder.is_file() or (names and self._path.name not in names):
            raise StoreError(
                f"{self.location} holds other things and no archive. Choose a new or an empty folder."
            )

    def _settings(self) -> dict[str, Any]:
        """Raises unless there is an archive that this version can read."""
        if self._path.exists():
            with self._database.transaction():
                if self._database.is_created():
                    settings = self._database.settings()
                    check_format(self.location, settings.get("format"), FORMAT)
                    return settings
        raise StoreError(f"There is no archive in {self.location}. Create one with `esknn index FILE`.")

    @contextmanager
    def _reading(self) -> Iterator[Database]:
        self._settings()
        with self._database.transaction():
            yield self._database

    def _snapshot(self) -> Snapshot:
        commit, latest = self._settings()["commit"], self._latest
        if latest and latest.commit == commit:
            return latest
        with self._pinned(self._database) as snapshot:
            return snapshot

    def _load(self, database: Database) -> Snapshot:
        commit, latest = database.settings()["commit"], self._latest
        if latest is None or latest.commit != commit:
            latest = self._latest = Snapshot(self._segments, commit, database.manifest(), latest)
        return latest

    @contextmanager
    def _pinned(self, database: Database) -> Iterator[Snapshot]:
        """A read transaction with the files of the very commit that it sees."""
        failed = None
        while True:
            with database.transaction():
                commit = database.settings()["commit"]
                try:
                    snapshot = self._load(database)
                except DamagedError:
                    pass
                else:
                    yield snapshot
                    return
            # The first time, a writer may just have replaced the files. The second time they need repair.
            if commit == failed:
                with self.writing():
                    pass
            failed = commit

    @contextmanager
    def _committing(self) -> Iterator[Database]:
        """A write transaction, after which the files that the manifest does not name are gone."""
        self._folder.mkdir(parents=True, exist_ok=True)
        database, unwanted = self._database, set[Path]()
        try:
            with self._turn_to_write, database.transaction(writes=True):
                wanted = self._files_named(database)
                self._segments.mkdir(exist_ok=True)
                # What a killed run left goes first, to make room.
                _remove_files(set(self._segments.iterdir()) - wanted)
                try:
                    yield database
                finally:
                    # Listed under the lock, so that none of the next writer's files is among them.
                    present = set(self._segments.iterdir())
                    unwanted = present - wanted
                # Until the commit is known to have succeeded, the files of both manifests must stay.
                unwanted, wanted = set(), self._files_named(database)
            unwanted = present - wanted
        except BaseException:
            self._analyzer = None
            raise
        finally:
            _remove_files(unwanted)

    def _files_named(self, database: Database) -> set[Path]:
        manifest = database.manifest() if database.is_created() else []
        return {self._segments / name for entry in manifest for name in entry.files}


def _remove_files(paths: Collection[Path]) -> None:
    for path in paths:
        # Windows cannot remove a file that is mapped. The next write will.
        with suppress(OSError):
            path.unlink()
