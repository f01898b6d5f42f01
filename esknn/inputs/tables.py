"""From rows of text, with a header somewhere near the top, to articles."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from esknn.articles import Article
from esknn.dates import clean_date
from esknn.errors import InputError
from esknn.inputs.cells import CELL_LENGTH, CONTINUED, NULLS, from_cell, split_categories
from esknn.inputs.columns import OWN_COLUMNS, Layout, candidates, holds_articles, no_text, not_found
from esknn.inputs.records import suggested_of
from esknn.inputs.source import Source, log

HEADER_WITHIN = 50

_ROUNDED = re.compile(r"\d(?:\.\d+)?E\+\d\d")
_WHOLE_NUMBER = re.compile(r"\d+\.0")


class Header(NamedTuple):
    fields: int
    """How many of an article's fields it names: 0 if the table has no header."""
    row: int
    names: list[str]


def find_header(rows: Iterable[Sequence[str]], fields: Mapping[str, str]) -> Header:
    """The row that names the most fields, or else the widest."""
    best, best_score, widest = Header(0, 0, []), 0.0, 0
    for index, row in enumerate(rows):
        names = [cell.strip() for cell in row]
        found, width = candidates(names, fields), sum(map(bool, names))
        # Details of the export, above the table, may well have a タイトル.
        score = len(found) + 0.5 * ("body" in found)
        # A lone 記事 below a row that is as wide is a value, in a table whose header is not recognised.
        if score > best_score and holds_articles(found) and (len(found) > 1 or width > widest):
            best, best_score = Header(len(found), index, names), score
        elif not best.fields and width > sum(map(bool, best.names)):
            best = Header(0, index, names)
        widest = max(widest, width) if width else 0
        if best.fields > 2:
            break
    return best


class Table:
    """The rows below one header."""

    def __init__(self, source: Source, header: Header, note: str = "") -> None:
        options = self._options = source.options
        self._names = header.names
        try:
            if cause := not_found(options.fields, header.names):
                raise InputError(cause)
            if not header.fields:
                raise InputError(no_text(header.names))
            self._layout = Layout(header.names, options.fields)
        except InputError as error:
            raise source.error(error) from None
        log.info("%s%s: %s.", source.part, note, self._layout.describe())
        columns = self._layout.columns
        self._pick = self._layout.picker()
        self._body = columns["body"][-1] if "body" in columns else None
        self._last_text = max([0, *columns.get("title", ()), *columns.get("body", ())])
        self._own = [
            (name.lower(), at) for at, name in enumerate(header.names) if name.lower() in OWN_COLUMNS
        ]
        # A further category, or the rest of a cell, would be lost in a column with no name after the last.
        named = self._named = max(at for at, name in enumerate(header.names) if name) + 1
        may_spill = named < len(header.names) and named - 1 not in self._layout.unused and not self._own
        self._spill = named if may_spill else 0

    def to_article(self, row: list[str]) -> Article | None:
        """None for an empty row, and for the header where it comes again."""
        row = [cell.strip(" ") for cell in self._fitted(row)]
        if not any(map(str.strip, row)) or self._is_header(row):
            return None
        if self._body is None:
            self._layout.check_unused(row)
        row.append("")
        id, title, body, categories, date = self._pick(row)
        order = self._options.date_order
        article = Article(
            _id(id),
            _text(title),
            _text(body),
            self._categories(categories),
            clean_date(date, order) if order else date,
        )
        if self._own:
            own: dict[str, Any] = {name: row[at] for name, at in self._own}
            if "suggested" in own:
                own["suggested"] = self._categories(own["suggested"])
            article.suggested = suggested_of(own, article)
        return article

    def _fitted(self, row: list[str]) -> list[str]:
        """The row with one cell for each of the header's."""
        width, text = len(self._names), self._last_text
        if self._body is not None and self._body < len(row) and len(row[self._body]) >= CELL_LENGTH // 2:
            self._join_body(row, self._body)
        if len(row) == width and not (self._spill and row[self._spill].strip()):
            return row
        # Some programs leave out empty cells at the end, but a row that ends in the text may have been cut.
        is_cut = len(row) <= text or len(row) == text + 1 < self._named
        if any(map(str.strip, row if is_cut else row[width:])):
            raise InputError(
                f"this row has {len(row)} cell{'s' * (len(row) > 1)} and the header has {width}. "
                "A cell that holds the separator or a line break needs double quotes around it"
            )
        row = row[:width] + [""] * (width - len(row))
        if self._spill and row[self._spill].strip():
            raise InputError(
                f"the column after {self._names[self._spill - 1]} has no name, and holds "
                f"{row[self._spill][:30]!r}. Name it in the header, as カテゴリ2 if it holds categories"
            )
        return row

    def _join_body(self, row: list[str], body: int) -> None:
        for at in (*self._layout.unused, *range(len(self._names), len(row))):
            if at < len(row) and row[at].startswith(CONTINUED):
                row[body] += row[at].removeprefix(CONTINUED)
                row[at] = ""

    def _is_header(self, row: list[str]) -> bool:
        return row[-1] == self._names[-1] and [row[0].lstrip("\ufeff"), *row[1:]] == self._names

    def _categories(self, cells: str | list[str]) -> Sequence[str]:
        separator = self._options.category_separator
        if isinstance(cells, str):
            return () if cells in NULLS else split_categories(from_cell(cells), separator)
        names = (from_cell(cell) for cell in cells if cell not in NULLS)
        return [
            part for name in names for part in split_categories(name, "|" if separator is None else separator)
        ]


def read_rows(source: Source, table: Table, rows: Iterable[list[str]]) -> Iterator[Article]:
    for row in rows:
        try:
            if article := table.to_article(row):
                yield article
        except InputError as error:
            source.reject(error)


def _id(cell: str) -> str:
    if "E+" in cell and _ROUNDED.fullmatch(cell):
        raise InputError(
            f"a spreadsheet has rounded the id to {cell}. Export again with the column formatted as text"
        )
    if cell.endswith(".0") and _WHOLE_NUMBER.fullmatch(cell):
        return cell.removesuffix(".0")
    return "" if cell in NULLS else from_cell(cell)


def _text(cells: Any) -> str:
    return from_cell(cells) if type(cells) is str else "\n".join(map(from_cell, cells))
