"""Indexing, with the rules that protect an archive from a careless import."""

import datetime
import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from dataclasses import replace as changed
from operator import length_hint
from typing import Any, NamedTuple

from esknn.analyzers.plain import Bigram
from esknn.articles import Article, Confirmation, in_batches
from esknn.compute import map_ahead
from esknn.errors import ConflictError, InputError
from esknn.progress import Advance
from esknn.stores import Store

# A text is an edit of another if the shorter one has this share of its content in the longer.
_EDIT_OVERLAP = 0.5
_HIRAGANA = re.compile("[ぁ-ゟ]+")


@dataclass
class IndexReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    unlabelled: int = 0
    blank: int = 0
    kept: list[str] = field(default_factory=list)
    """Ids whose new categories were not taken, because an editor had confirmed others."""

    @property
    def skipped(self) -> int:
        return self.unchanged + self.unlabelled + self.blank


class _Changes(NamedTuple):
    articles: list[Article]
    expected: dict[str, Hashable | None]
    read: int


@dataclass
class Importer:
    """One run of `index`."""

    store: Store[Any]
    replace: bool
    confirmed: bool
    id_prefix: str
    report: IndexReport = field(default_factory=IndexReport)
    _unwritten: dict[str, Article] = field(default_factory=dict)
    """Articles on their way to the store, which a repeated id must be compared with."""

    def run(self, articles: Iterable[Article], analyzer: str | None, advance: Advance) -> IndexReport:
        def prepare(changes: _Changes) -> tuple[_Changes, Any]:
            return changes, self.store.prepare(changes.articles) if changes.articles else None

        with self.store.writing(analyzer):
            for changes, prepared in map_ahead(prepare, map(self._plan, in_batches(articles))):
                if changes.articles:
                    self.store.put(prepared, changes.expected)
                for article in changes.articles:
                    if self._unwritten.get(article.id) is article:
                        del self._unwritten[article.id]
                advance(changes.read, length_hint(articles))
        return self.report

    def _plan(self, batch: list[Article]) -> _Changes:
        if self.id_prefix:
            batch = [changed(article, id=self.id_prefix + article.id) for article in batch]
        stored = self.store.get([article.id for article in batch])
        articles: dict[str, Article] = {}
        expected: dict[str, Hashable | None] = {}
        for incoming in batch:
            id = incoming.id
            known, version = (
                (self._unwritten[id], None) if id in self._unwritten else stored.get(id, (None, None))
            )
            if article := self._settle(incoming, known):
                if id not in self._unwritten:
                    expected[id] = version
                articles[id] = self._unwritten[id] = article
        return _Changes(list(articles.values()), expected, len(batch))

    def _settle(self, article: Article, known: Article | None) -> Article | None:
        """What to store, if anything, for an incoming article and the one that has its id."""
        if article.suggested and not self.confirmed:
            raise InputError(
                f"Article {article.id} is output of `esknn classify`, and machine labels must not vote or "
                "train. Once an editor has checked its categories, index it with --confirmed."
            )
        if not article.categories:
            self.report.unlabelled += 1
            return None
        if self.confirmed:
            article = _confirm(article, known)
        if article.is_blank:
            self.report.blank += 1
            return None
        if known is None:
            self.report.added += 1
            return article
        if not self.replace:
            article = self._protect(article, known)
        if article == known:
            self.report.unchanged += 1
            return None
        self.report.updated += 1
        return article

    def _protect(self, article: Article, known: Article) -> Article:
        if article.text != known.text and not is_edit(article, known):
            raise ConflictError(
                f"The id {article.id} belongs to 「{_excerpt(known)}」, but came with the unrelated text "
                f"「{_excerpt(article)}」. If the input counts its ids anew, use --id-prefix. "
                "To overwrite, use --replace."
            )
        if known.confirmed and not (self.confirmed or _is_confirmed_after(article, known.confirmed)):
            if set(article.categories) != set(known.categories):
                self.report.kept.append(article.id)
            return changed(article, categories=known.categories, confirmed=known.confirmed)
        return article


def is_edit(one: Article, other: Article) -> bool:
    """Whether two texts are versions of one article."""
    first, second = (set(line.split(" ")) for line in Bigram().analyse([one, other]).lines())
    # Any two Japanese texts share their particles and verb endings.
    content = {term for term in first | second if not _HIRAGANA.fullmatch(term)}
    if first & content and second & content:
        first, second = first & content, second & content
    return len(first & second) >= _EDIT_OVERLAP * min(len(first), len(second))


def _confirm(article: Article, known: Article | None) -> Article:
    if known and article.is_blank:
        # A sheet of decisions may hold only ids and categories.
        article = changed(known, categories=article.categories)
    if known and known.confirmed and set(known.categories) == set(article.categories):
        confirmation = known.confirmed
    else:
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        confirmation = Confirmation(now, known.categories if known else ())
    return changed(article, confirmed=confirmation, suggested=False)


def _is_confirmed_after(article: Article, confirmation: Confirmation) -> bool:
    return article.confirmed is not None and article.confirmed.at > confirmation.at


def _excerpt(article: Article) -> str:
    return " ".join(article.text.split())[:30]
