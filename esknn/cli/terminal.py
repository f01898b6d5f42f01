"""Results go to standard output, and messages and progress to standard error."""

import gzip
import logging
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from esknn.errors import EsknnError
from esknn.progress import Progress

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.table import Table

_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")
_WIDTH_IN_FILES = 160
_UNWRITTEN_FORMATS = (".xlsx", ".xls", ".tsv")
_GZIP_LEVEL = 3


class MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


def printable(text: str) -> str:
    """Users' text without the characters that would steer a terminal."""
    return _CONTROLS.sub(" ", text)


def one_line(text: str, most: int = 200) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def say(message: str) -> None:
    # Looked up each time, because a progress bar swaps sys.stderr to keep messages above itself.
    print(printable(message), file=sys.stderr)


def progress() -> Progress:
    if not sys.stderr.isatty():
        return Progress()
    from esknn.cli.bars import Bars

    return Bars()


@contextmanager
def results(path: Path | None) -> Iterator[BinaryIO]:
    """Standard output, or a file that is written whole or not at all."""
    if path is None or str(path) in ("-", "/dev/stdout"):
        stream = sys.stdout.buffer
        yield stream
        stream.flush()
        return
    if suffix_of(path) in _UNWRITTEN_FORMATS:
        raise EsknnError(f"esknn cannot write {path.name}. For a spreadsheet, `classify` writes .csv.")
    from esknn.files import replacing

    with replacing(path) as stream:
        if path.suffix.lower() == ".gz":
            with gzip.GzipFile("", "wb", _GZIP_LEVEL, stream) as packed:
                yield cast(BinaryIO, packed)
        else:
            yield stream


def suffix_of(path: Path) -> str:
    """The one that names the format, which may come before .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def table(*headings: str, title: str | None = None) -> "Table":
    from rich import box
    from rich.table import Column, Table

    columns = (Column(heading, overflow="fold") for heading in headings)
    return Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, show_header=bool(headings))


def show(stream: BinaryIO, renderables: Iterable["RenderableType"]) -> None:
    """Draw tables and text. Brackets and colons in them are not read as markup."""
    from rich.console import Console

    on_terminal = stream.isatty()
    width = None if on_terminal else _WIDTH_IN_FILES
    console = Console(force_terminal=on_terminal, width=width, markup=False, emoji=False, highlight=False)
    for renderable in renderables:
        with console.capture() as captured:
            console.print(renderable)
        lines = (line.rstrip() for line in captured.get().splitlines())
        stream.write(
            "".join(f"{line}\n" for line in lines).encode(
                console.encoding if on_terminal else "utf-8", "replace"
            )
        )
        stream.flush()


def write_json(stream: BinaryIO, value: object) -> None:
    import orjson

    stream.write(orjson.dumps(value, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def write_lines(stream: BinaryIO, records: Iterable[object]) -> None:
    import orjson

    for record in records:
        stream.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))
