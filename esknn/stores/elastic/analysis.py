"""Where the terms of an index come from: from esknn, which stores them, or from the server."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from esknn.analyzers import Analyzer
from esknn.articles import Article, day_number, in_batches
from esknn.corpus import Catalog, Corpus, Labels, Strings, Terms
from esknn.search import Queries
from esknn.stores.base import choose_analyzer
from esknn.stores.elastic.connection import Json
from esknn.stores.elastic.mappings import TERMS
from esknn.stores.elastic.statistics import (
    Counts,
    EngineCounter,
    LiveCounter,
    Shard,
    document_of,
    find_shards,
)
from esknn.stores.elastic.views import View

# Enough of a sample for term weights that are approximate anyway.
_SAMPLED_SHARDS = 8
_REMEMBERED_ARTICLES = 20_000
_COUNTS_ONLY = dict.fromkeys(("positions", "offsets", "payloads", "field_statistics"), "false")


class Analysis(ABC):
    source: list[str]
    """All that `corpus` needs of `_source`."""
    searched: dict[str, str]
    """The fields in which neighbours are found, each with its path in `_source`."""

    def __init__(self, view: View) -> None:
        self.view = view

    @abstractmethod
    def analyse(self, articles: Sequence[Article]) -> Terms: ...

    @abstractmethod
    def corpus(self, hits: Sequence[Json]) -> Corpus: ...

    @abstractmethod
    def count(self, terms: Sequence[str]) -> Counts: ...


class StoredTerms(Analysis):
    """Each document holds its terms as one string, which serves the engine, rescoring and training alike."""

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.source = [TERMS, "categories", "date", "fingerprint"]
        self.searched = {TERMS: TERMS}
        self.engine, self.live = EngineCounter(self.searched), LiveCounter(view)

    @cached_property
    def analyzer(self) -> Analyzer:
        return choose_analyzer(self.view.index.location, self.view.identity, None)

    def analyse(self, articles: Sequence[Article]) -> Terms:
        return self.analyzer.analyse(articles)

    def corpus(self, hits: Sequence[Json]) -> Corpus:
        sources = [hit["_source"] for hit in hits]
        catalog = Catalog(
            Strings.of([hit["_id"] for hit in hits]),
            Labels.of([source.get("categories", ()) for source in sources]),
            np.array([day_number(source.get("date")) for source in sources], np.int32),
            np.array([int(source["fingerprint"], 16) for source in sources], np.uint64),
        )
        return Corpus(catalog, Terms.from_lines([source[TERMS] for source in sources]).vectors)

    def count(self, terms: Sequence[str]) -> Counts:
        return self.live.count(terms, self.engine.count(find_shards(self.view), terms))


class ServerTerms(Analysis):
    """The index's own analyzers, through `_mtermvectors`.

    Archived articles go as artificial documents, just as new ones do. So they need no index or routing of
    their own, and their terms are those of the very text that a search or a scan saw.
    """

    def __init__(self, view: View) -> None:
        super().__init__(view)
        self.source = view.source
        # A title that is a keyword is shown, but has no words to match.
        self._parts = {
            part: name for part, name in view.text_fields.items() if "text" in view.fields.types(name)
        }
        self.searched = {name: view.paths[part] for part, name in self._parts.items()}
        self._engine = EngineCounter(self.searched)
        self._lines: dict[int, str] = {}

    def analyse(self, articles: Sequence[Article]) -> Terms:
        lines = self._lines if len(self._lines) < _REMEMBERED_ARTICLES else {}
        self._lines = lines
        keys = [article.fingerprint for article in articles]
        new = {key: article for key, article in zip(keys, articles, strict=True) if key not in lines}
        shards = find_shards(self.view) if new else []
        for batch in in_batches(new.values(), most=500, characters=100_000):
            lines.update(
                zip([article.fingerprint for article in batch], self._ask(shards, batch), strict=True)
            )
        return Terms.from_lines([lines[key] for key in keys])

    def corpus(self, hits: Sequence[Json]) -> Corpus:
        articles = list(map(self.view.article, hits))
        return Queries(articles, self.analyse(articles)).to_corpus()

    def count(self, terms: Sequence[str]) -> Counts:
        shards = find_shards(self.view)
        return self._engine.count(shards[:: len(shards) // (_SAMPLED_SHARDS + 1) + 1], terms)

    def _ask(self, shards: Sequence[Shard], articles: Sequence[Article]) -> list[str]:
        # One index's analyzers speak for a whole alias, and its shards share the work.
        index = shards[-1].index if shards else self.view.index
        routings = [shard.routing for shard in shards if shard.index.name == index.name] or ["0"]
        documents = [
            {"doc": self._document(article), "routing": routings[number % len(routings)]}
            for number, article in enumerate(articles)
        ]
        replies = index.documents("_mtermvectors", documents, fields=",".join(self.searched), **_COUNTS_ONLY)
        return [self._line(reply.get("term_vectors", {})) for reply in replies]

    def _document(self, article: Article) -> Json:
        texts = {"title": article.title, "body": article.body if "title" in self._parts else article.text}
        return document_of({self.view.paths[part]: texts[part] for part in self._parts})

    def _line(self, vectors: Json) -> str:
        # A space inside a term would split it.
        return "".join(
            [
                f"{term.replace(' ', '␣')} " * entry["term_freq"]
                for name in self.searched
                if name in vectors
                for term, entry in vectors[name]["terms"].items()
            ]
        )
