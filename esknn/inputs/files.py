"""A file in any format, standard input, or a folder of text files."""

import io
import os
import re
import stat
import sys
import unicodedata
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from esknn.articles import Article
from esknn.errors import InputError
from esknn.inputs.columns import listing
from esknn.inputs.delimited import looks_like_table, read_delimited
from esknn.inputs.json_files import looks_like_json, read_json
from esknn.inputs.source import WHAT_IS_READ, Options, Source, log
from esknn.inputs.text import (
    BAD_BYTE,
    BUFFER_SIZE,
    MAX_RECORD_LENGTH,
    Text,
    bad_bytes,
    detect_encoding,
    open_text,
    too_long,
)

STANDARD_INPUT = "-"

_TEXT_SUFFIXES = (".txt", ".text", ".md", "")
_DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


class File(Source):
    def __init__(self, path: str, options: Options) -> None:
        super().__init__("standard input" if path == STANDARD_INPUT else path, options)
        self._path = None if path == STANDARD_INPUT else Path(path).expanduser()
        self._stream: io.BufferedReader | None = None
        if self._path and not self._path.exists():
            raise InputError(f"{path} does not exist.")

    @property
    def is_live(self) -> bool:
        """Whether this is a pipe or a terminal, whose next line may be long in coming."""
        try:
            return not stat.S_ISREG(os.stat(self._path or sys.stdin.fileno()).st_mode)  # noqa: PTH116
        except io.UnsupportedOperation:
            return False

    def _articles(self) -> Iterator[Article]:
        with _reading(self), self._open() as self._stream:
            if self._path and self._path.is_file() and self._stream.peek().startswith(b"PK\x03\x04"):
                from esknn.inputs.workbooks import read_workbook

                yield from read_workbook(self, self._path)
            else:
                text = open_text(self, self._stream)
                with text.stream:
                    yield from self._read(text)

    def _read(self, text: Text) -> Iterator[Article]:
        suffix = _suffix(self._path.name) if self._path else ""
        if suffix in _JSON_SUFFIXES or looks_like_json(text.head) or not text.head.strip():
            return read_json(self, text)
        # Excel saves a sheet as "Unicode Text" under .txt.
        if suffix in _DELIMITERS or looks_like_table(text.head, self.options.fields):
            return read_delimited(self, text, _DELIMITERS.get(suffix, "\t"))
        if not self._path or self.is_live:
            return read_json(self, text)
        if suffix not in _TEXT_SUFFIXES:
            raise self.error(f"a {suffix} file is in no known format. {WHAT_IS_READ}")
        return _whole(self, text, _decoded(self._path.name))

    def _open(self) -> io.BufferedReader:
        if self._path:
            return _buffered(io.FileIO(self._path))
        try:
            # Not sys.stdin.buffer, whose lock a thread that waits for a line would hold at exit.
            return _buffered(io.FileIO(sys.stdin.fileno(), closefd=False))
        except io.UnsupportedOperation:
            return _buffered(io.BytesIO(sys.stdin.buffer.read()))

    def _share_read(self) -> float:
        if self._stream is None or self.unit == "row":
            return 0
        if self._stream.closed:
            return 1
        size = os.fstat(self._stream.fileno()).st_size if self._path and self._stream.seekable() else 0
        return self._stream.tell() / size if size else 0


class Folder(Source):
    """Each text file is an article. Its id is its path, and its category the subfolder that it is under."""

    def __init__(self, path: str, options: Options) -> None:
        super().__init__(path, options)
        self._path = Path(path).expanduser()
        self._done = self._files = 0

    def _articles(self) -> Iterator[Article]:
        paths = list(_walk(self._path, frozenset()))
        texts = [path for path in paths if _suffix(path.name) in _TEXT_SUFFIXES]
        others = [path.name for path in paths if _suffix(path.name) not in _TEXT_SUFFIXES]
        if others and not texts:
            raise InputError(
                f"{self.name} holds no text file, only {listing(others, 5)}. "
                "Files in other formats must be named themselves."
            )
        if others:
            log.info("%s: ignored what is not a text file: %s.", self.name, listing(others, 5))
        self._files = len(texts)
        for self._done, path in enumerate(texts, 1):
            self.part = str(path)
            parts = [_decoded(part) for part in path.relative_to(self._path).parts]
            with _reading(self), _buffered(io.FileIO(path)) as stream:
                text = open_text(self, stream)
                with text.stream:
                    yield from _whole(self, text, "/".join(parts), *parts[:-1][:1])

    def _share_read(self) -> float:
        return self._done / max(self._files, 1)


def _whole(source: Source, text: Text, id: str, *categories: str) -> Iterator[Article]:
    body = text.stream.read(MAX_RECORD_LENGTH + 1)
    try:
        if BAD_BYTE in body or "\0" in body.rstrip("\0"):
            raise InputError(bad_bytes(source))
        if len(body) > MAX_RECORD_LENGTH:
            raise InputError(too_long("text"))
        lines = (line.rstrip(" \t") for line in body.split("\n"))
        yield Article(id, "", "\n".join(lines).strip("\n"), categories)
    except InputError as error:
        source.reject(error)


def _buffered(raw: Any) -> io.BufferedReader:
    return io.BufferedReader(raw, BUFFER_SIZE)


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise source.error(f"reading failed ({getattr(error, 'strerror', None) or error})") from error


def _walk(folder: Path, above: frozenset[Path]) -> Iterator[Path]:
    """The files in order, without hidden ones, and without going round in a circle of links."""
    if (real := folder.resolve()) not in above:
        for path in sorted(folder.iterdir()):
            if not path.name.startswith((".", "__MACOSX")):
                yield from _walk(path, above | {real}) if path.is_dir() else [path]


def _suffix(name: str) -> str:
    """Without .gz. What follows the dot of 2026.1.5 is none."""
    suffix = re.search(r"\.[a-z][a-z0-9]*$", name.lower().removesuffix(".gz"))
    return suffix[0] if suffix else ""


def _decoded(name: str) -> str:
    """A file's name, the same in every locale, and also if a zip from Windows left it in CP932."""
    raw = os.fsencode(name)
    return unicodedata.normalize("NFC", raw.decode(detect_encoding(raw), "replace"))
