"""What an import and an editor's decision have in common: a new version of a stored article."""

import datetime
import re
from dataclasses import replace as changed
from typing import Any

from esknn.analyzers.plain import Bigram
from esknn.articles import Article, Confirmation

# A text is an edit of another if the shorter one has this share of its content in the longer.
_EDIT_OVERLAP = 0.5
_HIRAGANA = re.compile("[ぁ-ゟ]+")


def is_related(article: Article, known: Article) -> bool:
    """Whether an article may take the place of the one that has its id."""
    return article.is_blank or _is_edit(article, known)


def as_confirmed(article: Article, known: Article | None) -> Article:
    """The article with an editor's confirmation, which holds all that undoing it must bring back."""
    now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
    if known is None:
        return changed(article, confirmed=Confirmation(now), suggested=None)
    # A sheet of decisions may have lost any column but ids and categories, and spaces at its cells' ends.
    edits = {
        name: value
        for name in ("title", "body", "date")
        if (value := getattr(article, name))
        and value.split() not in ([], (getattr(known, name) or "").split())
    }
    earlier = known.confirmed
    if earlier and not edits and set(known.categories) == set(article.categories):
        return known
    replaced: dict[str, Any] = {name: getattr(known, name) for name in edits}
    if earlier:
        replaced["confirmed"] = Confirmation(earlier.at, earlier.previous).to_record()
    history = (replaced, *(earlier.history if earlier else ())) if replaced else ()
    confirmation = Confirmation(now, known.categories, history)
    return changed(known, **edits, categories=article.categories, confirmed=confirmation)


def _is_edit(one: Article, other: Article) -> bool:
    """Whether two texts are versions of one article."""
    if one.text == other.text or one.text.split() == other.text.split():
        return True
    first, second = (set(line.split(" ")) for line in Bigram().analyse([one, other]).lines())
    # Any two Japanese texts share their particles and verb endings.
    content = {term for term in first | second if not _HIRAGANA.fullmatch(term)}
    if first & content and second & content:
        first, second = first & content, second & content
    return len(first & second) >= _EDIT_OVERLAP * min(len(first), len(second))
