"""What a spreadsheet's cell holds: several categories, or text that has to stay as it is."""

import ast
import re
from collections.abc import Sequence
from functools import lru_cache

import orjson

from esknn.errors import InputError

NULLS = frozenset(("NULL", "\\N", "#N/A", "NaN"))
"""How databases and spreadsheets write an empty cell."""
CONTINUED = "[続き]"
"""Starts each further cell of a text that is too long for one."""

# Excel's cells take 32,767 UTF-16 units, and it spills the rest into rows of their own.
CELL_LENGTH = 30_000
_MONTH = "(?:jan|feb|mar|apr|may|june?|july?|aug|sept?|oct|nov|dec)"
# What a spreadsheet would run, or would save differently: formulas, 007, 1E5, long numbers, 1-2, true.
_AT_RISK = re.compile(
    rf"""'*(?:\s*[-=+@＝＋－＠]|(?![1-9][0-9]{{0,10}}$|0$)(?:
        [$¥(]?(?=\.?\d)[\d,.]{{1,40}}(?:e[-+]?\d+)?[%)]?
        |\d{{1,4}}[-/:年月]\d\d?(?:[-/:月]\d{{1,4}})?[月日]?
        |{_MONTH}[- ]?\d{{1,4}}|\d\d?[- ]?{_MONTH}|true|false|(?-i:NULL|NaN|\\N|\#N/A)
    )$)""",
    re.IGNORECASE | re.VERBOSE,
)
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED}|\d+(?!\d))[,\s]*)*\]")
_BARS = re.compile("[|｜;；]")
_COMMAS = re.compile("[,，、､]")
_BRACKETED = re.compile(r"[(（][^()（）\n]*[)）]")
_NAME = re.compile(rf"(?:{_BRACKETED.pattern}|[^\n|｜;；,，、､])+")


def as_cell(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would run it or change it."""
    return f"'{text}" if _AT_RISK.match(text) else text


def from_cell(cell: str) -> str:
    """Undoes `as_cell`, and the ="007" with which other programs guard a cell."""
    if not cell.startswith(("'", "=")):
        return cell
    if guarded := re.fullmatch(r'="([^"]*)"', cell):
        return guarded[1]
    return cell[1:] if cell[0] == "'" and _AT_RISK.match(cell, 1) else cell


def as_cells(text: str) -> list[str]:
    """A text of any length, for the last column of a row."""
    rest = range(CELL_LENGTH, len(text), CELL_LENGTH)
    return [as_cell(text[:CELL_LENGTH]), *(CONTINUED + text[start : start + CELL_LENGTH] for start in rest)]


def join_categories(categories: Sequence[str]) -> str:
    """A cell that `split_categories` reads back: plain if it can be, else a JSON list."""
    plain = ", ".join(categories)
    is_plain = not _BARS.search(plain) and split_categories(plain, None) == tuple(categories)
    return plain if is_plain else orjson.dumps(categories).decode()


@lru_cache(maxsize=65536)
def split_categories(cell: str, separator: str | None) -> tuple[str, ...]:
    """By default at line breaks, bars, semicolons and commas, but not inside round brackets."""
    cell = cell.strip()
    if _LIST.fullmatch(cell):
        return _listed(cell)
    if separator is not None:
        return tuple(cell.split(separator)) if separator else (cell,)
    outside = _BRACKETED.sub("", cell)
    if (bar := _BARS.search(outside)) and (comma := _COMMAS.search(outside)):
        raise InputError(
            f"in the categories {cell[:60]!r}, {comma[0]!r} may be a separator or part of a name. "
            f"If only {bar[0]!r} separates, use --category-separator '{bar[0]}'"
        )
    return tuple(name.strip() for name in _NAME.findall(cell))


def _listed(cell: str) -> tuple[str, ...]:
    """A list as JSON, Python or NumPy prints one."""
    try:
        return tuple(
            orjson.loads(item) if item[0] == '"' else ast.literal_eval(item) if item[0] == "'" else item
            for item in re.findall(rf"{_QUOTED}|\d+", cell)
        )
    except (ValueError, SyntaxError):
        raise InputError(f"the list of categories {cell[:60]!r} has a stray backslash") from None
