"""The articles that wait for an editor. Which of them are done is known to the archive alone."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from esknn.archive import Archive
from esknn.articles import Article
from esknn.decisions import Revision
from esknn.edits import is_related
from esknn.renames import retired_names, with_names
from esknn.suggestions import Suggestion

_HEADING_LENGTH = 80


class Queue:
    def __init__(self, archive: Archive, articles: Iterable[Article]) -> None:
        self._archive = archive
        # Output of `classify` can be reviewed, but its own categories must not pass for a person's.
        self._articles = [
            replace(one, categories=()) if one.suggested == "review" else one
            for one in articles
            if one.suggested != "accept"
        ]

    def __len__(self) -> int:
        return len(self._articles)

    def entries(self, *, least_sure_first: bool = False) -> list[dict[str, Any]]:
        entries: list[dict[str, Any]] = []
        for position, (article, stored) in enumerate(self._look_up(self._articles)):
            current = stored.article if stored and stored.article.confirmed else None
            shown = current or article
            entries.append(
                {
                    "position": position,
                    "heading": (shown.title.strip() or shown.body.strip())[:_HEADING_LENGTH],
                    "categories": shown.categories or (stored.article.categories if stored else ()),
                    "confirmed": current is not None,
                }
            )
        if least_sure_first:
            waiting = [entry["position"] for entry in entries if not entry["confirmed"]]
            suggestions = self._archive.classify([self._articles[at] for at in waiting], neighbours=0)
            margins = dict(zip(waiting, map(margin, suggestions), strict=True))
            entries.sort(key=lambda entry: (entry["confirmed"], margins.get(entry["position"], 0)))
        return entries

    def article(self, position: int) -> dict[str, Any]:
        [(article, stored)] = self._look_up([self._articles[position]])
        return {"article": article.to_record(), "stored": stored and stored.to_record()}

    def _look_up(self, articles: Sequence[Article]) -> list[tuple[Article, Revision | None]]:
        """Each article, with its counterpart in the archive."""
        names = retired_names(self._archive.store)
        found = self._archive.get([id for article in articles for id in (article.id, spare_id(article))])
        settled = []
        for article in articles:
            holder = found.get(article.id)
            if spare_id(article) in found or (holder and not is_related(article, holder.article)):
                article = replace(article, id=spare_id(article))
            settled.append((with_names(article, names), found.get(article.id)))
        return settled


def spare_id(article: Article) -> str:
    """For an article whose id an unrelated one has taken. It is the same after a restart."""
    return f"{article.id[:100]}~{article.fingerprint >> 32:08x}"


def margin(suggestion: Suggestion) -> float:
    """How far the last category to assign leads the first that is left out. An abstention is least sure."""
    scores = [*(score for _, score in suggestion.ranking), 0.0]
    assigned = min(len(suggestion.categories), len(scores) - 1)
    return scores[assigned - 1] - scores[assigned] if assigned else -1.0
