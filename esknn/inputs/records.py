"""From a record with someone else's field names to an article."""

import re
from collections.abc import Mapping
from typing import Any

from esknn.articles import Article, Confirmation, Suggested
from esknn.errors import InputError

FIELDS = ("id", "title", "body", "categories", "date")

_RANKING_CELL = re.compile(r"(?:.+ -?\d+\.\d+(?:\n|$))+")


def field_names(renamed: Mapping[str, str] | None) -> dict[str, str]:
    """The source's name for each of FIELDS."""
    if unknown := [name for name in renamed or () if name not in FIELDS]:
        raise InputError(f"An article has no field {unknown[0]!r}. Its fields are {', '.join(FIELDS)}.")
    return {name: (renamed or {}).get(name, name) for name in FIELDS}


def to_article(record: Mapping[str, Any], renamed: Mapping[str, str] | None = None) -> Article:
    fields = (
        {name: value_at(record, path) for name, path in field_names(renamed).items()} if renamed else record
    )
    article = Article(
        fields.get("id"),
        fields.get("title"),
        fields.get("body"),
        fields.get("categories"),
        fields.get("date"),
        confirmation_of(record),
    )
    article.suggested = suggested_of(record, article)
    return article


def confirmation_of(record: Mapping[str, Any]) -> Confirmation | None:
    confirmed = record.get("confirmed")
    if not isinstance(confirmed, dict) or "at" not in confirmed:
        return None
    lists = (confirmed.get("previous") or [], confirmed.get("history") or [])
    if not (isinstance(confirmed["at"], str) and all(isinstance(value, list) for value in lists)):
        raise InputError('confirmed is not like {"at": "2026-01-31T09:00:00+00:00", "previous": []}')
    return Confirmation.from_record(confirmed)


def suggested_of(record: Mapping[str, Any], article: Article) -> Suggested | None:
    """What has become of a record that `classify` wrote, given the article that it holds now."""
    if not is_suggestion(record):
        return None
    original = record.get("suggested")
    if isinstance(original, list | tuple) and set(map(str, original)) != set(article.categories):
        return "corrected"
    return "accept" if record.get("status") == "accept" else "review"


def is_suggestion(record: Mapping[str, Any]) -> bool:
    """Whether `classify` wrote the record, even if some of its keys have been removed since."""
    if "method" not in record and "ranking" not in record and "neighbours" not in record:
        return False
    ranking = record.get("ranking")
    return (
        # A news site's own export may have a status and a ranking.
        (
            record.get("status") in ("review", "accept", "abstain")
            and ("method" in record or "neighbours" in record)
        )
        or record.get("method") in ("knn", "me", "nb", "blend", "linear", "genre", "genre-regression")
        or ("ranking" in record and "neighbours" in record)
        or (isinstance(ranking, str) and bool(_RANKING_CELL.fullmatch(ranking)))
        or (
            isinstance(ranking, list)
            and any(isinstance(entry, dict) and "category" in entry for entry in ranking)
        )
    )


def value_at(record: Any, path: str) -> Any:
    """The value at a dotted path, as Elasticsearch reads one: keys may hold dots, and lists are flattened."""
    if isinstance(record, list):
        found = [value_at(item, path) for item in record]
        return [
            item
            for value in found
            for item in (value if isinstance(value, list) else [value])
            if item is not None
        ]
    if not isinstance(record, dict):
        return None
    if path in record:
        return record[path]
    for key, inner in record.items():
        if path.startswith(f"{key}.") and (value := value_at(inner, path[len(key) + 1 :])) is not None:
            return value
    return None
