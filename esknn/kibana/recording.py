"""`classify` with `record` or `kibana_url`: suggestions are stored and linked on their way out."""

import datetime
import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import asdict
from operator import length_hint
from typing import TYPE_CHECKING, Any, TypeAlias

import orjson
from xxhash import xxh3_128_hexdigest

from esknn.articles import Article, in_batches
from esknn.inputs.index import IndexInput
from esknn.kibana import links
from esknn.kibana.documents import DEFAULT_RESULTS, suggestion_document, to_suggestion
from esknn.kibana.results import Results, index_of
from esknn.stores import Store
from esknn.streams import in_bursts
from esknn.suggestions import Suggestion

if TYPE_CHECKING:
    from esknn.archive import Archive

log = logging.getLogger("esknn")

Classify: TypeAlias = Callable[[Iterable[Article]], Iterator[Suggestion]]

_DOCUMENTS_A_WRITE = 3000
_CHARACTERS_A_WRITE = 1_000_000
_MOST_HELD_BACK = 5000


def deliver(
    archive: "Archive",
    classify: Classify,
    articles: Iterable[Article],
    method: str,
    options: object,
    record: bool,
    results: str | None,
    again: bool,
    kibana_url: str | None,
) -> Iterator[Suggestion]:
    """What was recorded with another archive, model or `options` is classified anew."""
    base = links.base_address(kibana_url) if kibana_url else None
    store, models = archive.store, archive.models
    index = index_of(store)
    if not record:
        if base and index:
            return _linked_to_archive(classify(articles), base, index.name, store.identity().fields or {})
        log.info("There are no links to Kibana without --record, because the archive is a folder.")
        return classify(articles)
    sources = getattr(articles, "sources", [articles])
    inputs = [source.index for source in sources if isinstance(source, IndexInput)]
    basis = (method, method in models.names() and models.load(method).trained, options)
    recording = _Recording(classify, store, Results(results or DEFAULT_RESULTS, index, inputs), basis, base)
    return recording.run(articles, resume=bool(inputs) and not again)


def _linked_to_archive(
    suggestions: Iterable[Suggestion], base: str, archive: str, fields: dict[str, str]
) -> Iterator[Suggestion]:
    for suggestion in suggestions:
        if ids := [neighbour.id for neighbour in suggestion.neighbours]:
            suggestion.link = links.archived_articles(base, archive, ids, fields)
        yield suggestion


class _Recording:
    """One run of `classify --record`."""

    def __init__(
        self, classify: Classify, store: Store[Any], results: Results, basis: object, kibana: str | None
    ) -> None:
        self._classify = classify
        self._store = store
        self._results = results
        self._basis = orjson.dumps([asdict(store.identity()), basis])
        self._kibana = kibana
        self._written = 0

    def run(self, articles: Iterable[Article], *, resume: bool) -> Iterator[Suggestion]:
        with closing(self._results):
            self._results.prepare()
            if getattr(articles, "is_live", False):
                suggestions: Iterable[Suggestion] = (
                    suggestion for burst in in_bursts(articles) for suggestion in self._fresh(burst)
                )
            else:
                suggestions = self._resumed(articles) if resume else self._fresh(articles)
            count = 0
            for suggestion in suggestions:
                if self._kibana and suggestion.neighbours:
                    name = self._results.index.name
                    suggestion.link = links.recorded_neighbours(self._kibana, name, suggestion.id)
                count += 1
                yield suggestion
            self._results.show()
        reused = count - self._written
        log.info(
            "Recorded %s in %s.%s",
            f"{self._written:,}",
            self._results.index.location,
            f" {reused:,} were there already; --again classifies them anew." if reused else "",
        )

    def _fresh(self, articles: Iterable[Article]) -> Iterator[Suggestion]:
        """Each is in the index before it is passed on, so that its link works at once."""
        # One writer, so that the last of two articles with one id wins. The next batch is made meanwhile.
        with ThreadPoolExecutor(1, "esknn-recorder") as writer:
            writing: Future[list[Suggestion]] | None = None
            for batch in _in_writes(self._classify(articles)):
                written = writing.result() if writing else []
                writing = writer.submit(self._write, batch)
                yield from written
            yield from writing.result() if writing else []

    def _write(self, batch: list[Suggestion]) -> list[Suggestion]:
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds")
        origin = {"recorded": now, "archive": self._store.location}
        self._results.write(
            {one.id: suggestion_document(one) | origin | {"stamp": self._stamp(one.article)} for one in batch}
        )
        self._written += len(batch)
        return batch

    def _resumed(self, articles: Iterable[Article]) -> Iterator[Suggestion]:
        """Recorded and fresh suggestions together, in the order of the articles."""
        looked_up = self._look_up(articles)
        for position, article, recorded in looked_up:
            if recorded:
                yield recorded
                continue
            stretch = _Stretch(article, looked_up, max(length_hint(articles) - position, 0))
            for suggestion in self._fresh(stretch):
                yield from iter(stretch.order.popleft, None)
                yield suggestion
            yield from filter(None, stretch.order)

    def _look_up(self, articles: Iterable[Article]) -> Iterator[tuple[int, Article, Suggestion | None]]:
        live = self._store.summary().categories
        position = 0
        for batch in in_batches(articles, most=1000, characters=_CHARACTERS_A_WRITE):
            documents = self._results.suggestions(article.id for article in batch)
            for article in batch:
                document = documents.get(article.id)
                if (
                    document
                    and document.get("stamp") == self._stamp(article)
                    and all(entry["category"] in live for entry in document["ranking"])
                ):
                    yield position, article, to_suggestion(article, document)
                else:
                    yield position, article, None
                position += 1

    def _stamp(self, article: Article) -> str:
        return xxh3_128_hexdigest(self._basis + orjson.dumps([article.title, article.body, article.date]))


class _Stretch:
    """Articles that need classifying, up to where too many recorded ones would wait for their turn."""

    def __init__(
        self, first: Article, rest: Iterator[tuple[int, Article, Suggestion | None]], estimate: int
    ) -> None:
        self.order: deque[Suggestion | None] = deque([None])
        """The recorded suggestions that were passed over, with None in the place of each fresh one."""
        self._first = first
        self._rest = rest
        self._estimate = estimate
        self._passed_over = 0

    def __iter__(self) -> Iterator[Article]:
        yield self._first
        for _, article, recorded in self._rest:
            self.order.append(recorded)
            if recorded is None:
                yield article
                continue
            self._passed_over += 1
            if self._passed_over >= _MOST_HELD_BACK:
                return

    def __length_hint__(self) -> int:
        return max(self._estimate - self._passed_over, 0)


def _in_writes(suggestions: Iterable[Suggestion]) -> Iterator[list[Suggestion]]:
    batch: list[Suggestion] = []
    documents = characters = 0
    for suggestion in suggestions:
        batch.append(suggestion)
        documents += 1 + len(suggestion.neighbours)
        characters += len(suggestion.article.body)
        if documents >= _DOCUMENTS_A_WRITE or characters >= _CHARACTERS_A_WRITE:
            yield batch
            batch, documents, characters = [], 0, 0
    if batch:
        yield batch
