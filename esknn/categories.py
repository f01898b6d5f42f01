"""The archive's categories: how they are used, which look alike, and renaming and merging them."""

import datetime
import difflib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from esknn.articles import Article, Confirmation, in_batches
from esknn.decisions import check_writable
from esknn.errors import InputError
from esknn.progress import Progress
from esknn.renames import translated, with_names
from esknn.stores import Store

# Not + or #, which tell C from C++ and C#, and not after a digit, where they tell 1.0 from 10.
_SEPARATORS = re.compile(r"(?<!\d)[\s・\-‐–—_/.,、&]+")
# コンピューター and コンピュータ, libraries and library, tools and tool.
_ENDINGS = re.compile(r"(?<=[ぁ-ゖー]{3})ー|(?<=[a-z]{3})(?:ies|y|s)$")
_TO_HIRAGANA = {point: point - 0x60 for point in range(ord("ァ"), ord("ヶ") + 1)}
_EXAMPLES = 5
_BATCH = 2000


@dataclass(frozen=True)
class Category:
    name: str
    articles: int
    last_used: str | None
    """The date of its latest article."""
    look_alikes: list[str]


@dataclass(frozen=True)
class Renaming:
    """What a rename or a merge did, or would do."""

    old: dict[str, int]
    """The number of articles in each category that goes."""
    new: str
    changed: int
    articles: int
    """How many the new category has afterwards."""
    examples: list[Article]
    """Some of the articles that change, as they were."""
    applied: bool


def list_categories(store: Store[Any], progress: Progress) -> list[Category]:
    """Every category that has an article, the largest first."""
    counts: Counter[str] = Counter()
    latest: defaultdict[str, int] = defaultdict(int)
    with progress.task("Counting categories", store.summary().articles) as advance:
        for page in store.scan():
            catalog = page.corpus.catalog
            labels = catalog.labels
            days = np.zeros(len(labels.categories), catalog.days.dtype)
            np.maximum.at(days, labels.columns, catalog.days[labels.rows()])
            for name, count, day in zip(
                labels.categories, labels.counts().tolist(), days.tolist(), strict=True
            ):
                counts[name] += count
                latest[name] = max(latest[name], day)
            advance(len(catalog))
    names = sorted(+counts, key=lambda name: (-counts[name], name))
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for name in names:
        alike[look(name)].append(name)
    return [
        Category(
            name,
            counts[name],
            datetime.date.fromordinal(latest[name]).isoformat() if latest[name] else None,
            [other for other in alike[look(name)] if other != name],
        )
        for name in names
    ]


def look(name: str) -> str:
    """What is left of a name without width, case, kind of kana, separators and variable endings."""
    folded = unicodedata.normalize("NFKC", name).casefold().translate(_TO_HIRAGANA)
    return _ENDINGS.sub("", _SEPARATORS.sub("", folded)) or name


def rename(store: Store[Any], progress: Progress, old: str, new: str, *, apply: bool) -> Renaming:
    """Give a category a name that no other has."""
    live = store.summary().categories
    old, new = _existing(old, live), _cleaned(new)
    if new in live and new != old:
        raise InputError(f"The category {new} exists already. To join the two, merge {old} into it.")
    return _move(store, progress, [old], new, apply)


def merge(store: Store[Any], progress: Progress, old: Sequence[str], into: str, *, apply: bool) -> Renaming:
    """Move the articles of some categories into another, which may be new."""
    live = store.summary().categories
    return _move(store, progress, [_existing(name, live) for name in old], _cleaned(into), apply)


def _move(store: Store[Any], progress: Progress, old: Sequence[str], new: str, apply: bool) -> Renaming:
    names = {name: new for name in old if name != new}
    if not names:
        raise InputError(f"Nothing would change: name a category other than {new}.")
    if apply:
        check_writable(store)
    summary = store.summary()
    ids, examples, changed, gained = [], list[Article](), 0, 0
    with progress.task("Finding the articles", summary.articles) as advance:
        for batch in in_batches(store.articles()):
            for article in batch:
                moves = not names.keys().isdisjoint(article.categories)
                if moves or (article.confirmed and _renamed(article, names) != article):
                    ids.append(article.id)
                if moves:
                    changed += 1
                    gained += new not in article.categories
                    examples += [article][: _EXAMPLES - len(examples)]
            advance(len(batch))
    if apply:
        _rewrite(store, progress, ids, names, new)
    counts = {name: summary.categories.get(name, 0) for name in names}
    return Renaming(counts, new, changed, summary.categories.get(new, 0) + gained, examples, apply)


def _rewrite(
    store: Store[Any], progress: Progress, ids: Sequence[str], names: Mapping[str, str], new: str
) -> None:
    with progress.task("Renaming", len(ids)) as advance, store.writing():
        for start in range(0, len(ids), _BATCH):
            stored = store.get(ids[start : start + _BATCH])
            articles = [_renamed(article, names) for article, _ in stored.values()]
            store.put(store.prepare(articles), {id: version for id, (_, version) in stored.items()})
            advance(len(articles))
        for name in names:
            store.record_rename(name, new)


def _renamed(article: Article, names: Mapping[str, str]) -> Article:
    """Also in its earlier categories, so that undoing a confirmation cannot bring an old name back."""

    def follow(record: dict[str, Any]) -> dict[str, Any]:
        return record | {"previous": list(translated(record["previous"], names))}

    if article.confirmed:
        history = [
            step | {"confirmed": follow(step["confirmed"])} if "confirmed" in step else step
            for step in article.confirmed.history
        ]
        confirmed = Confirmation.from_record(follow(article.confirmed.to_record()) | {"history": history})
        article = replace(article, confirmed=confirmed)
    return with_names(article, names)


def _cleaned(name: str) -> str:
    if not (cleaned := Article(categories=[name]).categories):
        raise InputError("A category needs a name.")
    return cleaned[0]


def _existing(name: str, live: Collection[str]) -> str:
    if (name := _cleaned(name)) in live:
        return name
    near = [other for other in live if look(other) == look(name)] or difflib.get_close_matches(name, live)
    hint = f"Did you mean {' or '.join(near)}?" if near else "`esknn categories` lists those that exist."
    raise InputError(f"The archive has no category {name}. {hint}")
