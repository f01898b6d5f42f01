"""The SQLite side of an embedded archive: the articles, and the manifest that makes a write atomic."""

import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeAlias

import orjson

from esknn.articles import Article, Confirmation
from esknn.errors import StoreError
from esknn.stores.base import Stored
from esknn.stores.embedded.segments import Entry

Row: TypeAlias = tuple[str, str, str, str, str, str]

# Every put takes a new serial number.
_SCHEMA = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    """CREATE TABLE articles (serial INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, title TEXT NOT NULL,
        body TEXT NOT NULL, categories TEXT NOT NULL, date TEXT NOT NULL, confirmed TEXT NOT NULL)""",
    """CREATE TABLE segments (position INTEGER PRIMARY KEY, articles TEXT NOT NULL, postings TEXT NOT NULL,
        dead BLOB NOT NULL)""",
)
# Tells an archive from any other SQLite file.
_APPLICATION_ID = int.from_bytes(b"eknn")
_LOCK_TIMEOUT_SECONDS = 30
# The fewest parameters that any SQLite allows in a statement.
_MAX_PARAMETERS = 999


class Database:
    """One connection, for one thread at a time."""

    def __init__(self, path: Path) -> None:
        self._location = path.parent
        with self._explaining():
            self._connection = sqlite3.connect(
                path, timeout=_LOCK_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection.executescript(
                "PRAGMA cache_size = -131072; PRAGMA journal_size_limit = 67108864"
            )
            if not self._value("PRAGMA page_count"):
                self._connection.executescript("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")

    @contextmanager
    def transaction(self, *, writes: bool = False) -> Iterator[None]:
        """One consistent view, and with `writes` the archive's only writer. Inner blocks join the outer."""
        if self._connection.in_transaction:
            yield
            return
        with self._explaining(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            yield

    def close(self) -> None:
        self._connection.close()

    def is_created(self) -> bool:
        if self._value("PRAGMA application_id") == _APPLICATION_ID:
            return True
        if self._value("SELECT count(*) FROM sqlite_master"):
            raise StoreError(f"The database in {self._location} is not esknn's. Choose another folder.")
        return False

    def create(self) -> None:
        for statement in (*_SCHEMA, f"PRAGMA application_id = {_APPLICATION_ID}"):
            self._connection.execute(statement)

    def settings(self) -> dict[str, Any]:
        return {
            name: orjson.loads(value) for name, value in self._connection.execute("SELECT * FROM settings")
        }

    def set(self, **settings: object) -> None:
        rows = [(name, orjson.dumps(value).decode()) for name, value in settings.items()]
        self._connection.executemany("REPLACE INTO settings VALUES (?, ?)", rows)

    def manifest(self) -> list[Entry]:
        rows = self._connection.execute("SELECT articles, postings, dead FROM segments ORDER BY position")
        return [Entry(*row) for row in rows]

    def set_manifest(self, manifest: Sequence[Entry]) -> None:
        self._connection.execute("DELETE FROM segments")
        self._connection.executemany("INSERT INTO segments VALUES (NULL, ?, ?, ?)", manifest)
        self.set(commit=secrets.token_hex(8))

    def get(self, ids: Sequence[str]) -> dict[str, Stored]:
        return {row[1]: Stored(_to_article(*row[1:]), row[0]) for row in self._select("*", ids)}

    def titles(self, ids: Sequence[str]) -> dict[str, str]:
        return dict(self._select("id, title", ids))

    def serials(self, ids: Sequence[str]) -> dict[str, int]:
        return dict(self._select("id, serial", ids))

    def articles(self) -> Iterator[Article]:
        for row in self._connection.execute("SELECT * FROM articles ORDER BY serial"):
            yield _to_article(*row[1:])

    def all_serials(self) -> Iterator[int]:
        return (
            serial for (serial,) in self._connection.execute("SELECT serial FROM articles ORDER BY serial")
        )

    def texts(self, first_serial: int, last_serial: int) -> list[str]:
        query = "SELECT title || char(10) || body FROM articles WHERE serial BETWEEN ? AND ? ORDER BY serial"
        return [text for (text,) in self._connection.execute(query, (first_serial, last_serial))]

    def count_after(self, serial: int) -> int:
        return self._value("SELECT count(*) FROM articles WHERE serial > ?", serial)

    def insert(self, first_serial: int, rows: Sequence[Row]) -> None:
        """Raises IntegrityError if an id is taken."""
        # Many rows to a statement, because each statement gives up the GIL and must win it back from the
        # analysing threads. A row with no serial gets the next one.
        self._connection.execute(
            "INSERT INTO articles VALUES (?, ?, ?, ?, ?, ?, ?)", (first_serial, *rows[0])
        )
        step = self._connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // len(rows[0])
        step = min(step, 1024)
        for start in range(1, len(rows), step):
            some = rows[start : start + step]
            values = ",".join(["(NULL,?,?,?,?,?,?)"] * len(some))
            self._connection.execute(
                f"INSERT INTO articles VALUES {values}", [v for row in some for v in row]
            )

    def remove(self, serials: Iterable[int]) -> None:
        listed = orjson.dumps(list(serials)).decode()
        self._connection.execute(
            "DELETE FROM articles WHERE serial IN (SELECT value FROM json_each(?))", (listed,)
        )

    def _select(self, columns: str, ids: Sequence[str]) -> Iterator[Any]:
        for start in range(0, len(ids), _MAX_PARAMETERS):
            some = ids[start : start + _MAX_PARAMETERS]
            marks = ",".join("?" * len(some))
            yield from self._connection.execute(f"SELECT {columns} FROM articles WHERE id IN ({marks})", some)

    def _value(self, query: str, *parameters: object) -> int:
        return int(self._connection.execute(query, parameters).fetchone()[0])

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise StoreError(
                    f"Another process is writing to {self._location}. Try again after it."
                ) from error
            raise StoreError(f"The archive in {self._location} cannot be used: {error}.") from error


def to_row(article: Article) -> Row:
    confirmed = orjson.dumps(article.confirmed.to_record()).decode() if article.confirmed else ""
    return (
        article.id,
        article.title,
        article.body,
        _to_json(article.categories),
        article.date or "",
        confirmed,
    )


@lru_cache(maxsize=65536)
def _to_json(categories: tuple[str, ...]) -> str:
    return orjson.dumps(categories).decode()


def _to_article(id: str, title: str, body: str, categories: str, date: str, confirmed: str) -> Article:
    confirmation = Confirmation.from_record(orjson.loads(confirmed)) if confirmed else None
    return Article(id, title, body, orjson.loads(categories), date, confirmation)
