"""Excel workbooks."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from esknn.articles import Article
from esknn.inputs.columns import listing
from esknn.inputs.source import WHAT_IS_READ, Source, log
from esknn.inputs.tables import HEADER_WITHIN, Header, Table, find_header, read_rows

# A sheet is held in memory whole, with 32 bytes for each cell, empty or not, and a copy of each shared text.
MAX_RATIO = 200
ANY_RATIO_UP_TO = 50_000_000
MAX_UNPACKED = 2_000_000_000
_CELL_BYTES = 32

_SHARED_CELL = re.compile(rb't="s"[^<]*<(?:\w+:)?v>(\d+)')
_COLUMN = re.compile(rb'c r="([A-Z]+)\d+"[^>/]*>')
_ROW = re.compile(rb'c r="[A-Z]+(\d+)"[^>/]*>')


def read_workbook(source: Source, path: Path) -> Iterator[Article]:
    """The sheet that was named, or else every visible one that has a header."""
    source.unit = "row"
    try:
        _check_size(source, path)
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
            yield from _read_sheets(source, workbook)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, IndexError, RuntimeError) as error:
        raise source.error(f"this workbook is damaged ({error}). Open it and save it again") from None


def _read_sheets(source: Source, workbook: CalamineWorkbook) -> Iterator[Article]:
    wanted = source.options.sheet
    if wanted is not None and wanted not in workbook.sheet_names:
        raise source.error(f"there is no sheet {wanted}, only {listing(workbook.sheet_names)}")
    names = [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
        and (sheet.visible == SheetVisibleEnum.Visible if wanted is None else sheet.name == wanted)
    ]
    doubtful, read = [], []
    for name in names:
        rows = map(_as_texts, workbook.get_sheet_by_name(name, load_merged_cells=False).iter_rows())
        top = list(islice(rows, HEADER_WITHIN))
        header = find_header(top, source.options.fields)
        sheet = (name, header, chain(top[header.row + 1 :], rows))
        if header.fields > 1:
            read.append(name)
            yield from _read_sheet(source, *sheet)
        elif header.names:
            doubtful.append(sheet)
    # A sheet of notes may have a cell 内容, so one known name counts only where no sheet has more.
    if doubtful and not read:
        for sheet in [sheet for sheet in doubtful if sheet[1].fields] or doubtful[:1]:
            read.append(sheet[0])
            yield from _read_sheet(source, *sheet)
    if wanted is None and (ignored := [name for name in workbook.sheet_names if name not in read]):
        log.info("%s: ignored the sheets %s. --sheet names one to read.", source.name, listing(ignored))


def _read_sheet(source: Source, name: str, header: Header, rows: Iterator[list[str]]) -> Iterator[Article]:
    def numbered() -> Iterator[list[str]]:
        for source.position, row in enumerate(rows, header.row + 2):
            yield row

    source.part, source.position = f"{source.name}, sheet {name}", header.row + 1
    return read_rows(source, Table(source, header), numbered())


def _as_texts(row: list[Any]) -> list[str]:
    return [cell.replace("\r\n", "\n") if type(cell) is str else _as_text(cell) for cell in row]


def _as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        # Excel keeps fifteen digits.
        return f"{value:.0f}" if abs(value) < 1e15 else f"{value:.14E}"
    return str(value)


def _check_size(source: Source, path: Path) -> None:
    limit = min(max(ANY_RATIO_UP_TO, MAX_RATIO * path.stat().st_size), MAX_UNPACKED)
    with zipfile.ZipFile(path) as package:
        if not any(name.startswith("xl/") and name.endswith(".xml") for name in package.namelist()):
            raise source.error(f"this is a zip file, but not an xlsx workbook. {WHAT_IS_READ}")
        if sum(part.file_size for part in package.infolist()) > limit or _size_in_memory(package) > limit:
            raise source.error(
                f"this workbook would unpack to over {limit // 10**6:,} MB. "
                "Delete any stray cell far from the table, or save the sheet as CSV"
            )


def _size_in_memory(package: zipfile.ZipFile) -> int:
    """Of the largest sheet. Reading each part also shows that it is no larger than it claims."""
    shared = [name for name in package.namelist() if name.lower().endswith("sharedstrings.xml")]
    lengths = [
        len(text) for name in shared for text in re.split(rb"</(?:\w+:)?si>|<si/>", package.read(name))
    ]
    largest = 0
    for name in package.namelist():
        if "worksheets/" in name and name.endswith(".xml"):
            texts, height, columns = 0, 0, {b"A"}
            with package.open(name) as stream:
                for chunk in iter(partial(stream.read, 1 << 20), b""):
                    texts += sum(map(lengths.__getitem__, map(int, _SHARED_CELL.findall(chunk))))
                    columns.update(_COLUMN.findall(chunk))
                    height = max([height, *map(int, _ROW.findall(chunk)[-1:])])
            largest = max(largest, texts + _CELL_BYTES * height * max(map(_column_number, columns)))
    return largest


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
