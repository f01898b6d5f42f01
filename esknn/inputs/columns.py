"""Which of a table's columns, or of a JSON object's keys, holds which field of an article."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any, TypeAlias

from esknn.inputs.records import FIELDS
from esknn.inputs.source import FileError

NO_COLUMN = "-"
"""In `fields`, says that the input does not have the field."""
OWN_COLUMNS = frozenset(
    ("confirmed", "method", "status", "ranking", "neighbours", "evidence", "reason", "link", "suggested")
)
"""What `export` and `classify` write beside an article's fields."""

Candidates: TypeAlias = dict[str, list[list[int]]]
"""For each field, the equally good choices. A choice has several columns if they are numbered."""

# The names on an earlier line win. No and 番号 are not ids, because they count rows.
_USUAL_NAMES = {
    "id": (
        "id",
        "記事id 記事番号 articleid",
        "docid documentid postid newsid 文書id 投稿id 管理番号 識別子",
        "uuid guid",
    ),
    "title": (
        "title",
        "タイトル 記事タイトル articletitle posttitle",
        "見出し 見出 主見出し headline heading",
        "題名 表題 標題 件名 記事名 書名",
    ),
    "body": (
        "body",
        "本文 記事本文 articlebody bodytext postcontent fulltext 全文",
        "text content contents テキスト 記事内容 内容 文章",
        "article 記事 sentence",
    ),
    "categories": (
        "categories",
        "category カテゴリ カテゴリー カテゴリ名 カテゴリー名 categoryname 分類 分類名",
        "label labels ラベル genre genres ジャンル 分野",
        "tag tags タグ topic topics トピック",
    ),
    "date": (
        "date",
        "日付 日時 年月日 datetime",
        "掲載日 掲載日時 掲載年月日 発行日 published publishedat publisheddate publishdate pubdate",
        "公開日 公開日時 datepublished publicationdate",
        "配信日 配信日時 投稿日 投稿日時 postdate",
        "timestamp 作成日 作成日時 created createdat",
    ),
}
_RANKS = {
    name: (field, rank)
    for field, lines in _USUAL_NAMES.items()
    for rank, line in enumerate(lines)
    for name in line.split()
}
_MAY_BE_NUMBERED = ("title", "body", "categories")
_LONGEST_NAME = 200
_NOISE = re.compile(r"[\s_\-.*※@:#\ufeff\u200b\"\[\]【】]")
_NUMBER_OR_NOTE = re.compile(r"^第\d+|\d*(?:\(.*\))?$")
_PROSE = re.compile(r"[。！？]|[ぁ-ゟ].{8}[ぁ-ヿ一-鿿]|[ァ-ヿ一-鿿].{18}[ァ-ヿ一-鿿]|(?:\b[^\W\d]+[,.]? ){4}")
_NAME_OF_TEXT = re.compile(
    "(?:本文|全文|原稿|テキスト|リード|概要|要約|要旨|抄録|text|body|story|description|summary|abstract)$",
    re.I,
)


def candidates(names: Sequence[str], fields: Mapping[str, str]) -> Candidates:
    """The columns that the user named, and for the other fields those with the most usual name."""
    found: Candidates = {}
    for field, wanted in fields.items():
        parts = [_named(names, part) for part in ([wanted] if wanted in names else wanted.split("+"))]
        if wanted != NO_COLUMN and any(parts):
            found[field] = [[column for part in parts for column in part]]
    taken = {column for (columns,) in found.values() for column in columns}
    usual: dict[str, dict[tuple[int, str], list[int]]] = {}
    for column, name in enumerate(names):
        if column not in taken and (meaning := _meaning(name[:_LONGEST_NAME])) and meaning[0] not in fields:
            usual.setdefault(meaning[0], {}).setdefault(meaning[1:], []).append(column)
    for field, groups in usual.items():
        best = min(groups)[0]
        found[field] = [columns for (rank, _), columns in groups.items() if rank == best]
    return found


class Layout:
    """The columns taken for each field, out of those that a file has."""

    def __init__(self, names: Sequence[str], fields: Mapping[str, str]) -> None:
        self.names = names
        self.columns: dict[str, list[int]] = {}
        found = candidates(names, fields)
        for field in filter(found.__contains__, FIELDS):
            choices = [self._spelt(columns) for columns in found[field]]
            # Any of several dates will do.
            if len(choices) > 1 and field != "date":
                raise FileError(
                    f"{' and '.join(choices)} could each be the {field}. "
                    f"Choose with --fields {field}={choices[0]}"
                )
            self.columns[field] = found[field][0][: None if field in _MAY_BE_NUMBERED else 1]
        used = {column for columns in self.columns.values() for column in columns}
        self.unused = [column for column in range(len(names)) if column not in used]
        self._is_body_named = "body" in fields
        self.has_several = any(len(columns) > 1 for columns in self.columns.values())

    def picker(self) -> Callable[[Sequence[Any]], Sequence[Any]]:
        """Gives the value of each of FIELDS, or a list if it has several columns, from a row's values.

        The row must end in one more value, which stands in for the fields that have no column.
        """
        chosen = [self.columns.get(field, [-1]) for field in FIELDS]
        if not self.has_several:
            return itemgetter(*(column for (column,) in chosen))
        return lambda row: [
            [row[column] for column in columns if row[column] not in ("", None)]
            if len(columns) > 1
            else row[columns[0]]
            for columns in chosen
        ]

    def check_unused(self, row: Sequence[Any]) -> None:
        """For a row with no body: refuse to take headlines alone if the text may be in another column."""
        for column in [] if self._is_body_named else self.unused:
            name = self.names[column]
            is_text = _holds_prose(row[column]) or (row[column] and _NAME_OF_TEXT.search(name))
            if is_text and name not in OWN_COLUMNS:
                raise FileError(
                    f"no column is known to be the body, and {name or 'one with no name'} holds text. "
                    f"Use --fields body={name or 'NAME'}, or to go without a body --fields body={NO_COLUMN}"
                )

    def describe(self) -> str:
        taken = ", ".join(f"{field}={self._spelt(columns)}" for field, columns in self.columns.items())
        ignored = [self.names[column] for column in self.unused if self.names[column] not in OWN_COLUMNS]
        return f"took {taken}" + (f"; ignored {listing(ignored)}" if any(ignored) else "")

    def _spelt(self, columns: Sequence[int]) -> str:
        return "+".join(self.names[column] for column in columns)


def holds_articles(found: Collection[str]) -> bool:
    """Whether these fields are enough. A sheet of editors' decisions needs no text."""
    return "title" in found or "body" in found or ("id" in found and "categories" in found)


def not_found(fields: Mapping[str, str], names: Sequence[str]) -> str | None:
    """What to say if the user named a column that is not among these."""
    for wanted in fields.values():
        for part in [] if wanted in (NO_COLUMN, *names) else wanted.split("+"):
            if not _named(names, part):
                return f"--fields names {part}, which is not among {listing(names)}"
    return None


def no_text(names: Collection[str]) -> str:
    return (
        f"there is no title or body among {listing(names) or 'the fields'}. "
        "Name the fields with --fields, such as --fields title=見出し,body=記事"
    )


def listing(names: Collection[str], most: int = 20) -> str:
    shown = [" ".join(name[:30].split()) for name in names if name.strip()]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def _folded(name: str) -> str:
    return _NOISE.sub("", unicodedata.normalize("NFKC", name[:_LONGEST_NAME]).casefold())


@lru_cache(maxsize=4096)
def _meaning(name: str) -> tuple[str, int, str] | None:
    """The field, the rank of the name, and the name without its number: カテゴリ2 and カテゴリ(複数可)."""
    folded = _folded(name)
    stem = _NUMBER_OR_NOTE.sub("", folded)
    if stem not in _RANKS:
        return None
    field, rank = _RANKS[stem]
    # Columns whose notes differ, as 本文(日本語) and 本文(英語) do, are rivals and not parts of one field.
    return field, rank, re.sub(r"\(?\d+\)?", "", folded) if field in _MAY_BE_NUMBERED else folded


def _named(names: Sequence[str], wanted: str) -> list[int]:
    """The column with this name, or else those that have it in another case or width, or with numbers."""
    if wanted in names:
        return [column for column, name in enumerate(names) if name == wanted]
    folded = _folded(wanted)
    return [
        column
        for column, name in enumerate(names)
        if folded and folded in (_folded(name), _folded(name).rstrip("0123456789"))
    ]


def _holds_prose(value: object, depth: int = 3) -> bool:
    if isinstance(value, str):
        return bool(_PROSE.search(value, 0, 1000))
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > 0 and any(_holds_prose(item, depth - 1) for item in inner)
