"""The article, and the cleaning that every one goes through wherever it comes from."""

import datetime
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, Self, TypeAlias

from xxhash import xxh3_64_intdigest, xxh3_128_hexdigest

from esknn.dates import clean_date
from esknn.errors import InputError

# Elasticsearch's limit, applied everywhere so that any archive can move to it.
MAX_ID_BYTES = 512
MAX_CHARACTERS = 20_000_000
MAX_CATEGORIES = 1000
MAX_CATEGORY_LENGTH = 500
_DERIVED_ID_LENGTH = 20

Suggested: TypeAlias = Literal["review", "accept", "corrected"]
"""Left for an editor, let through unseen, or either of these with its categories changed since."""


@dataclass(frozen=True, slots=True)
class Confirmation:
    """When an editor confirmed an article's categories, and what they were before."""

    at: str
    previous: tuple[str, ...] = ()
    history: tuple[dict[str, Any], ...] = ()
    """What else each confirmation replaced, latest first: `title`, `body`, `date` and `confirmed`."""

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        previous, history = record.get("previous") or (), record.get("history") or ()
        return cls(str(record["at"]), tuple(map(str, previous)), tuple(history))

    def to_record(self) -> dict[str, Any]:
        record: dict[str, Any] = {"at": self.at, "previous": list(self.previous)}
        return record | {"history": list(self.history)} if self.history else record


@dataclass(slots=True, init=False)
class Article:
    """A text and its categories. Without an id it gets one derived from its text, date and categories."""

    id: str
    title: str
    body: str
    categories: tuple[str, ...]
    date: str | None
    confirmed: Confirmation | None
    suggested: Suggested | None
    """Set if `classify` wrote it. Its categories may then not vote until an editor confirms them."""

    def __init__(
        self,
        id: str | int | None = None,
        title: str | None = None,
        body: str | None = None,
        categories: Sequence[str] | str | None = None,
        date: str | datetime.date | None = None,
        confirmed: Confirmation | None = None,
        suggested: Suggested | None = None,
    ) -> None:
        self.title = title if type(title) is str else _text("title", title)
        self.body = body if type(body) is str else _text("body", body)
        if len(self.title) + len(self.body) > MAX_CHARACTERS:
            raise InputError(f"the text is longer than {MAX_CHARACTERS:,} characters")
        listed = tuple(categories) if isinstance(categories, list | tuple | set) else (categories,)
        try:
            self.categories = _clean_categories(listed)
        except TypeError:
            raise InputError(
                "categories must be a list of names. If they are objects, name the key inside them, "
                "such as --fields categories=tags.name"
            ) from None
        self.date = clean_date(date)
        self.id = (id if type(id) is str else _name("the id", id)).strip() or self.derived_id(self.categories)
        if len(self.id) * 4 > MAX_ID_BYTES and len(self.id.encode()) > MAX_ID_BYTES:
            raise InputError(f"the id {self.id[:30]}… is longer than {MAX_ID_BYTES} bytes")
        self.confirmed = confirmed
        self.suggested = suggested

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.body}"

    @property
    def is_blank(self) -> bool:
        return not (self.body.strip() or self.title.strip())

    @property
    def fingerprint(self) -> int:
        """A 64-bit hash of the text, but for the spaces at its ends, which a spreadsheet does not keep."""
        return xxh3_64_intdigest(f"{self.title.strip()}\n{self.body.strip()}".encode())

    def to_record(self) -> dict[str, Any]:
        """The article as `export` writes it and `index` reads it."""
        record: dict[str, Any] = {
            "id": self.id,
            "title": self.title,
            "body": self.body,
            "categories": list(self.categories),
        }
        if self.date:
            record["date"] = self.date
        if self.confirmed:
            record["confirmed"] = self.confirmed.to_record()
        return record

    @property
    def has_derived_id(self) -> bool:
        return len(self.id) == _DERIVED_ID_LENGTH and self.id == self.derived_id(self.categories)

    def derived_id(self, categories: Sequence[str]) -> str:
        parts = (self.title.strip(), self.body.strip(), self.date or "", *sorted(categories))
        return xxh3_128_hexdigest("\0".join(parts).encode())[:_DERIVED_ID_LENGTH]


def as_articles(given: Iterable[Article] | Article) -> Iterable[Article]:
    """Catches the usual slips in a call, without wrapping what `read` returned."""
    if isinstance(given, Article):
        return [given]
    for item in given if isinstance(given, list | tuple) else ():
        if not isinstance(item, Article):
            raise InputError(f"Articles must be esknn.Article(...), not {type(item).__name__}.")
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        raise InputError("Articles must be esknn.Article(...), or come from esknn.read(FILE).")
    return given


def in_batches(
    articles: Iterable[Article], *, most: int = 4096, characters: int = 300_000
) -> Iterator[list[Article]]:
    """Group articles, bounding each batch by their number and by their length."""
    batch: list[Article] = []
    length = 0
    for article in articles:
        batch.append(article)
        length += len(article.body)
        if length >= characters or len(batch) >= most:
            yield batch
            batch, length = [], 0
    if batch:
        yield batch


@lru_cache(maxsize=65536)
def day_number(date: str | None) -> int:
    """Days since the year 1, or 0 for no date."""
    return datetime.date.fromisoformat(date[:10]).toordinal() if date else 0


def _text(field: str, value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, list | tuple):
        return "\n".join(_name(f"the {field}", paragraph) for paragraph in value)
    return _name(f"the {field}", value)


def _name(what: str, value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        # Spreadsheets and data frames turn 12 into 12.0.
        return str(int(value))
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise InputError(f"{what} must be text, not {str(value)[:40]}")
    return str(value)


@lru_cache(maxsize=65536)
def _clean_categories(categories: tuple[object, ...]) -> tuple[str, ...]:
    names = (unicodedata.normalize("NFC", _name("a category", name)).strip() for name in categories)
    cleaned = tuple(dict.fromkeys(filter(None, names)))
    if len(cleaned) > MAX_CATEGORIES:
        raise InputError(f"the article has more than {MAX_CATEGORIES:,} categories")
    if any(len(name) > MAX_CATEGORY_LENGTH for name in cleaned):
        raise InputError(f"a category is longer than {MAX_CATEGORY_LENGTH} characters")
    return cleaned
