"""Indexing, with the rules that protect an archive from a careless import."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from dataclasses import replace as changed
from itertools import chain, islice
from operator import is_not, length_hint
from typing import Any, NamedTuple

from esknn.articles import Article, Confirmation, in_batches
from esknn.compute import map_ahead
from esknn.edits import as_confirmed, is_related
from esknn.errors import ConflictError, InputError
from esknn.inputs.source import Source
from esknn.progress import Advance
from esknn.renames import retired_names, with_names
from esknn.stores import Store


@dataclass
class IndexReport:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    unlabelled: int = 0
    blank: int = 0
    invalid: int = 0
    unseen: int = 0
    """Accepted by `classify` and not changed since, so machine labels that nobody has checked."""
    renamed: int = 0
    """Came with a category that has been renamed in the archive, and got its new name."""
    kept: list[str] = field(default_factory=list)
    """Ids whose new categories were not taken, because an editor had confirmed others."""
    overruled: list[str] = field(default_factory=list)
    """Ids that an editor had confirmed, and that this run confirmed under other categories."""

    @property
    def skipped(self) -> int:
        return self.unchanged + self.unlabelled + self.blank + self.invalid + self.unseen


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
    _is_empty: bool = False
    _new_names: Mapping[str, str] = field(default_factory=dict)

    def run(self, articles: Iterable[Article], analyzer: str | None, advance: Advance) -> IndexReport:
        def prepare(changes: _Changes) -> tuple[_Changes, Any]:
            return changes, self.store.prepare(changes.articles) if changes.articles else None

        batches = in_batches(self._admitted(articles))
        # A file that cannot be read at all should not leave a new, empty archive behind.
        first = list(islice(batches, 1))
        is_new = not self.store.exists()
        with self.store.writing(analyzer):
            # Another process may have filled the archive while this one waited its turn.
            self._is_empty = is_new and not self.store.summary().articles
            self._new_names = {} if self.replace or self._is_empty else retired_names(self.store)
            for source in getattr(articles, "sources", ()) if self._is_empty else ():
                for old, new in source.renames():
                    self.store.record_rename(old, new)
            for changes, prepared in map_ahead(prepare, map(self._plan, chain(first, batches))):
                if changes.articles:
                    self.store.put(prepared, changes.expected)
                advance(changes.read, length_hint(articles))
        self.report.invalid = getattr(articles, "invalid", 0)
        return self.report

    def _admitted(self, articles: Iterable[Article]) -> Iterator[Article]:
        """The labelled articles, each id once. It keeps step with the reader, which knows the line."""
        # Hashes of ids and of contents, because a run may have millions.
        seen: dict[int, int] = {}
        for article in articles:
            if article.suggested and not self.confirmed:
                cause = (
                    f"the article {article.id} is output of `esknn classify`, and machine labels must not "
                    "vote or train. Once an editor has checked its categories, index it with --confirmed"
                )
                _refuse(articles, cause, may_skip=False)
            if article.suggested == "accept":
                self.report.unseen += 1
                continue
            if not article.categories:
                self.report.unlabelled += 1
                continue
            key = hash(article.id)
            content = hash((article.title, article.body, article.date, frozenset(article.categories)))
            if key not in seen:
                seen[key] = content
                yield article
            elif seen[key] == content:
                self.report.unchanged += 1
            else:
                cause = (
                    f"the id {article.id} came earlier in this run, with another text, date or categories. "
                    "If files count their ids anew, index each with its own --id-prefix. "
                    "To derive ids from the text, use --fields id=-"
                )
                _refuse(articles, cause, may_skip=True)

    def _plan(self, batch: list[Article]) -> _Changes:
        if self.id_prefix:
            batch = [changed(article, id=self.id_prefix + article.id) for article in batch]
        if self._new_names:
            renamed = [with_names(article, self._new_names) for article in batch]
            self.report.renamed += sum(map(is_not, batch, renamed))
            batch = renamed
        stored = {} if self._is_empty else self.store.get([article.id for article in batch])
        articles: list[Article] = []
        expected: dict[str, Hashable | None] = {}
        decided = self._confirmed_without_id([one for one in batch if one.id not in stored])
        for incoming in batch:
            if incoming.id in decided:
                self._note_conflict(incoming, decided[incoming.id])
                self.report.unchanged += 1
                continue
            known, version = stored.get(incoming.id, (None, None))
            if article := self._settle(incoming, known):
                articles.append(article)
                expected[article.id] = version
        return _Changes(articles, expected, len(batch))

    def _settle(self, article: Article, known: Article | None) -> Article | None:
        """What to store, if anything, for an incoming article and the one that has its id."""
        if article.is_blank and not (known and self.confirmed):
            self.report.blank += 1
            return None
        if known is None:
            self.report.added += 1
            return as_confirmed(article, None) if self.confirmed and not article.confirmed else article
        if not (self.replace or is_related(article, known)):
            raise ConflictError(
                f"The id {article.id} belongs to 「{_excerpt(known)}」, but came with the unrelated text "
                f"「{_excerpt(article)}」. If the input counts its ids anew, use --id-prefix. "
                "To overwrite, use --replace."
            )
        if self.confirmed:
            if known.confirmed and set(article.categories) != set(known.categories):
                if article.suggested == "review" and not self.replace:
                    # The machine's own answer, left as it was, cannot outweigh a decision.
                    self.report.kept.append(article.id)
                    article = changed(article, categories=known.categories)
                else:
                    self.report.overruled.append(article.id)
            article = as_confirmed(article, known)
        elif known.confirmed and not (self.replace or _is_confirmed_after(article, known.confirmed)):
            return self._with_editors_categories(article, known, known.confirmed)
        return self._counted(article, known)

    def _with_editors_categories(
        self, article: Article, known: Article, confirmation: Confirmation
    ) -> Article | None:
        self._note_conflict(article, known)
        update = self._counted(changed(article, categories=known.categories, confirmed=confirmation), known)
        if confirmation.previous or article.confirmed:
            return update
        # The editor added this article. Now that an import has it too, undoing must not delete it.
        return changed(update or known, confirmed=changed(confirmation, previous=article.categories))

    def _note_conflict(self, article: Article, known: Article) -> None:
        if set(article.categories) != set(known.categories):
            self.report.kept.append(known.id)

    def _confirmed_without_id(self, batch: list[Article]) -> dict[str, Article]:
        """By incoming id. An article that came to an editor with no id or category has another derived id."""
        if self._is_empty or self.replace:
            return {}
        earlier = {one.id: one.derived_id(()) for one in batch if one.has_derived_id}
        stored = self.store.get(list(set(earlier.values()))) if earlier else {}
        return {id: stored[old].article for id, old in earlier.items() if old in stored}

    def _counted(self, article: Article, known: Article) -> Article | None:
        if article == known:
            self.report.unchanged += 1
            return None
        self.report.updated += 1
        return article


def _refuse(articles: Iterable[Article], cause: str, *, may_skip: bool) -> None:
    source: Source | None = getattr(articles, "present", None)
    if source is None:
        raise InputError(f"{cause[0].upper()}{cause[1:]}.")
    if not may_skip:
        raise source.error(cause)
    source.reject(cause)


def _is_confirmed_after(article: Article, confirmation: Confirmation) -> bool:
    return article.confirmed is not None and article.confirmed.at > confirmation.at


def _excerpt(article: Article) -> str:
    return " ".join(article.text.split())[:30]
