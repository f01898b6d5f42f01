"""What the archive's log of renames and merges makes of names that were in use before them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from esknn.articles import Article
from esknn.stores import Store


def successors(renames: Sequence[tuple[str, str]], names: Iterable[str]) -> dict[str, str]:
    """What each name has become after the renames, which are (old, new) and oldest first."""
    final: dict[str, str] = {}
    for old, new in reversed(renames):
        final[old] = final.get(new, new)
    return {name: final.get(name, name) for name in names}


def retired_names(store: Store[Any]) -> dict[str, str]:
    """The present name of each category that was renamed or merged away, and has not come back since."""
    renames = store.renames()
    live = store.summary().categories if renames else {}
    present = successors(renames, (old for old, _ in renames))
    return {old: new for old, new in present.items() if old not in live and new in live}


def translated(categories: Iterable[str], names: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(names.get(name, name) for name in categories))


def with_names(article: Article, names: Mapping[str, str]) -> Article:
    """The article with its categories renamed, or the same object if `names` has none of them."""
    if names.keys().isdisjoint(article.categories):
        return article
    return replace(article, categories=translated(article.categories, names))
