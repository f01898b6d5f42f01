"""JSON Lines, plain or gzipped, from a file or standard input."""

import gzip
import io
import logging
import os
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, cast

import orjson

from esknn.articles import Article
from esknn.errors import InputError
from esknn.inputs.records import field_names, to_article, value_at

log = logging.getLogger("esknn")

_WHAT_IS_READ = (
    'esknn reads JSON Lines in UTF-8, plain or gzipped: one object a line, such as {"id": "1", "body": "…"}'
)
_OTHER_FORMATS = {
    b"PK\x03\x04": "a zip or Excel file",
    b"%PDF": "a PDF",
    b"\xff\xfe": "UTF-16 text",
    b"\xfe\xff": "UTF-16 text",
}


class JsonLines:
    """The articles of one file. It is read anew each time that it is iterated."""

    def __init__(self, path: str, fields: Mapping[str, str] | None, skip_invalid: bool) -> None:
        self._path = path
        self._name = "standard input" if path == "-" else path
        self._fields = fields
        self._text_fields = [field_names(fields)[name] for name in ("title", "body")]
        self._skip_invalid = skip_invalid
        self._raw: io.BufferedReader | None = None
        self._lines = 0
        self.invalid = 0
        if path != "-" and (Path(path).is_dir() or not Path(path).exists()):
            raise InputError(
                f"{path} {'is a folder' if Path(path).is_dir() else 'does not exist'}. {_WHAT_IS_READ}."
            )

    def __length_hint__(self) -> int:
        """The number of lines, estimated from the share of the file that has been read."""
        if self._raw is None or self._raw.closed:
            return self._lines
        if not self._raw.seekable():
            return 0
        return self._lines * os.fstat(self._raw.fileno()).st_size // max(self._raw.tell(), 1)

    def __iter__(self) -> Iterator[Article]:
        self._lines = self.invalid = 0
        unseen = dict(self._fields or {})
        record: Any = None
        try:
            with ExitStack() as stack:
                for line in self._open(stack):
                    self._lines += 1
                    try:
                        record = orjson.loads(line)
                        article = self._to_article(record)
                    except (orjson.JSONDecodeError, InputError) as error:
                        if line.strip():
                            self._reject(line, error)
                        continue
                    if unseen:
                        unseen = {
                            name: path for name, path in unseen.items() if value_at(record, path) is None
                        }
                    yield article
        except (OSError, EOFError, zlib.error, UnicodeError) as error:
            raise InputError(f"{self._name} cannot be read after line {self._lines}: {error}.") from error
        if unseen and isinstance(record, dict):
            missing = ", ".join(unseen.values())
            raise InputError(
                f"No line of {self._name} has the field {missing}. The last has {', '.join(record)}."
            )
        if self.invalid:
            log.warning("Skipped %d invalid lines of %s.", self.invalid, self._name)

    def _open(self, stack: ExitStack) -> io.TextIOWrapper:
        source = sys.stdin.buffer if self._path == "-" else stack.enter_context(Path(self._path).open("rb"))  # noqa: SIM115
        self._raw = stream = _buffered(source)
        if self._path == "-":
            stack.callback(stream.detach)
        if stream.peek().startswith(b"\x1f\x8b"):
            stream = _buffered(gzip.GzipFile(fileobj=stream))
        sample = stream.peek()
        for magic, kind in _OTHER_FORMATS.items():
            if sample.startswith(magic):
                raise InputError(f"{self._name} is {kind}. {_WHAT_IS_READ}.")
        # A bad byte becomes a surrogate, which the JSON parser then rejects on its own line.
        text = io.TextIOWrapper(stream, "utf-8-sig", errors="surrogateescape")
        stack.callback(text.detach)
        return text

    def _to_article(self, record: Any) -> Article:
        if type(record) is not dict:
            raise InputError(f"this is not a JSON object. {_WHAT_IS_READ}")
        article = to_article(record, self._fields)
        if not (article.body or article.title or article.suggested):
            parents = [path.partition(".")[0] for path in self._text_fields]
            if not any(name in record for name in (*self._text_fields, *parents)):
                raise InputError(
                    f"there is no field {' or '.join(self._text_fields)}, "
                    f"only {', '.join(record) or 'nothing'}. "
                    "Name the fields with --fields, such as --fields title=見出し,body=記事"
                )
        return article

    def _reject(self, line: str, error: Exception) -> None:
        if not isinstance(error, orjson.JSONDecodeError):
            cause = str(error)
        elif any("\udc80" <= character <= "\udcff" for character in line):
            cause = "some bytes are not UTF-8. If the file is in Shift_JIS or EUC-JP, save it as UTF-8"
        else:
            cause = f"this is not valid JSON ({error.msg}, at column {error.pos + 1}). {_WHAT_IS_READ}"
        message = f"{self._name}, line {self._lines}: {cause}."
        if not self._skip_invalid:
            raise InputError(f"{message} Use --skip-invalid to pass over such lines.") from None
        self.invalid += 1
        log.warning("%s", message)


def _buffered(stream: object) -> io.BufferedReader:
    return io.BufferedReader(cast(io.RawIOBase, stream), 1 << 16)
