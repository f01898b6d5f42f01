"""CSV and TSV."""

import csv
import io
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice

from esknn.articles import Article
from esknn.inputs.source import Source
from esknn.inputs.tables import HEADER_WITHIN, Header, Table, find_header, read_rows
from esknn.inputs.text import (
    BAD_BYTE,
    CODE_FENCE,
    MAX_RECORD_LENGTH,
    Text,
    bad_bytes,
    encoding_name,
    too_long,
)

# The limit is the process's, not a reader's.
csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_LENGTH))


def looks_like_table(head: str, fields: Mapping[str, str]) -> bool:
    """Further down it takes more, because an article may itself have a table of 日付 and 内容."""
    header = _find_delimiter(head, fields, "\t")[1]
    return header.fields >= (3 if header.row else 2)


def _find_delimiter(head: str, fields: Mapping[str, str], usual: str) -> tuple[str, Header, int]:
    """The delimiter that gives the best header, that header, and the line on which it ends."""
    found = []
    for delimiter in dict.fromkeys(f"{usual},\t;|"):
        lines = io.StringIO(head, newline=None)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = [(row, reader.line_num) for row in islice(reader, HEADER_WITHIN)]
        header = find_header((row for row, _ in rows), fields)
        found.append((delimiter, header, rows[header.row][1] if rows else 0))
    return max(found, key=lambda choice: (choice[1].fields, -choice[1].row, len(choice[1].names)))


def read_delimited(source: Source, text: Text, usual: str) -> Iterator[Article]:
    delimiter, header, last_line = _find_delimiter(text.head, source.options.fields, usual)
    lines = text.lines()
    source.position = last_line
    above = "".join(islice(lines, last_line))
    if not header.fields and (BAD_BYTE in above or "\0" in above):
        raise source.error(bad_bytes(source))
    table = Table(source, header, "" if source.encoding == "utf_8" else f" ({encoding_name(source)})")
    return read_rows(source, table, _Rows(source, lines, delimiter, len(header.names)))


class _Rows:
    """A stray quote costs only its own line: the lines that it swallowed are read again."""

    def __init__(self, source: Source, lines: Iterator[str], delimiter: str, width: int) -> None:
        self._source = source
        self._lines = lines
        self._delimiter = delimiter
        self._width = width
        self._again: deque[str] = deque()

    def __iter__(self) -> Iterator[list[str]]:
        source, again, lines, delimiter = self._source, self._again, self._lines, self._delimiter
        following = source.position + 1
        while line := again.popleft() if again else next(lines, ""):
            source.position = following
            if len(line) > MAX_RECORD_LENGTH:
                raise source.error(too_long("row"))
            row: list[str] | None
            if '"' in line:
                row, taken = self._quoted(line)
                following += len(taken)
                line = "".join(taken)
            else:
                row = line.rstrip("\n").split(delimiter)
                following += 1
            if row is None:
                source.reject('a double quote is unpaired. Inside a quoted cell, write it twice: ""')
            elif BAD_BYTE in line:
                source.reject(bad_bytes(source))
            elif row != [CODE_FENCE]:
                yield row

    def _quoted(self, first: str) -> tuple[list[str] | None, list[str]]:
        """The row that starts with this line, unless it is broken, and the lines that it takes."""
        taken = [first]

        def lines() -> Iterator[str]:
            yield first
            length = 0
            while line := self._again.popleft() if self._again else next(self._lines, ""):
                taken.append(line)
                if (length := length + len(line)) > MAX_RECORD_LENGTH:
                    raise self._source.error(f"{too_long('row')}. Is a double quote unpaired?")
                yield line

        with suppress(csv.Error):
            return next(
                csv.reader(lines(), delimiter=self._delimiter, skipinitialspace=True, strict=True)
            ), taken
        self._again.extendleft(reversed(taken[1:]))
        # Databases write TSV with no quoting, so there a quote may be part of the text.
        cells = first.rstrip("\n").split(self._delimiter)
        is_open = any(cell.startswith('"') and cell.count('"') % 2 for cell in cells)
        is_literal = self._delimiter == "\t" and len(cells) == self._width and not is_open
        return cells if is_literal else None, [first]
