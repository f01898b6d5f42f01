"""The Elasticsearch store: ties an index to its view, its analysis and its kind of retrieval."""

import time
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from xxhash import xxh3_64_hexdigest

from esknn.analyzers import analyzer_named
from esknn.articles import Article
from esknn.compute import map_ahead
from esknn.corpus import Terms
from esknn.errors import StoreError
from esknn.search import Neighbours, Queries
from esknn.stores.base import Identity, Page, Store, Stored, Summary, check_analyzer
from esknn.stores.elastic.analysis import Analysis, ServerTerms, StoredTerms
from esknn.stores.elastic.connection import Json
from esknn.stores.elastic.exact import exact_neighbours
from esknn.stores.elastic.index import Action, Index
from esknn.stores.elastic.mappings import REVISION, SERVER_ANALYSES, identity_mapping, identity_meta
from esknn.stores.elastic.more_like_this import similar_neighbours
from esknn.stores.elastic.views import OwnView, View, open_view
from esknn.stores.elastic.writer import (
    CONFLICT,
    Version,
    Writer,
    create_index,
    read_renames,
    stored_documents,
    to_documents,
)

# How long a running server may take to notice that an alias has moved.
_TRUST_SECONDS = 1.0


class ElasticStore(Store[dict[str, Json]]):
    """Each article is written whole or not at all, but a `writing` block is not a transaction."""

    queries_per_batch = 64

    def __init__(
        self,
        index: Index,
        *,
        fields: Mapping[str, str] | None = None,
        filter: str | None = None,
        retrieval: str | None = None,
        shards: int | None = None,
        replicas: int | None = None,
    ) -> None:
        if retrieval not in (None, "exact", "mlt"):
            raise StoreError(f"retrieval is exact or mlt, not {retrieval!r}.")
        self.index, self.location = index, index.location
        self._fields, self._filter, self._retrieval = fields, filter, retrieval
        self._shards, self._replicas = shards, replicas
        self._writer = Writer(index)
        self._seen: tuple[float, Json | None] = (-np.inf, None)
        self._opened: tuple[Json, Analysis] | None = None

    @property
    def is_read_only(self) -> bool:  # type: ignore[override]
        return self._why_read_only() is not None

    @property
    def evaluates_locally(self) -> bool:  # type: ignore[override]
        """Only where that finds the neighbours that `classify` would."""
        return isinstance(self._analysis, StoredTerms) and self._retrieval != "mlt"

    def exists(self) -> bool:
        return self._look() is not None

    def identity(self) -> Identity:
        return self._view.identity

    def summary(self) -> Summary:
        return self._view.summary()

    def models_folder(self) -> Path:
        name = self.identity().archive if self._is_own else xxh3_64_hexdigest(self.location.encode())
        # The name comes from the server, and must not lead out of the folder.
        return platformdirs.user_data_path("esknn") / "models" / "".join(filter(str.isalnum, name))

    def analyse(self, articles: Sequence[Article]) -> Terms:
        return self._analysis.analyse(articles)

    def neighbours(self, queries: Queries, k: int) -> Neighbours:
        analysis = self._analysis
        if isinstance(analysis, StoredTerms) and self._retrieval != "mlt":
            return exact_neighbours(analysis, queries, k)
        return similar_neighbours(analysis, queries, k)

    def get(self, ids: Sequence[str]) -> dict[str, Stored]:
        view = self._view
        if self.is_read_only:
            return view.get(ids)
        documents = stored_documents(self.index, ids, view.source)
        return {found["_id"]: Stored(view.article(found), Version.of(found)) for found in documents}

    def titles(self, ids: Sequence[str]) -> dict[str, str]:
        if self.is_read_only:
            return self._view.titles(ids)
        documents = stored_documents(self.index, ids, ["title"])
        return {found["_id"]: found["_source"].get("title", "") for found in documents}

    def articles(self) -> Iterator[Article]:
        view = self._view
        for hits in view.hits():
            yield from (article for article in map(view.article, hits) if article.categories)

    def scan(self, *, with_texts: bool = False) -> Iterator[Page]:
        analysis, view = self._analysis, self._view
        source = {*analysis.source, *(view.paths.values() if with_texts else ())}

        def read(hits: list[Json]) -> Page:
            corpus = analysis.corpus(hits)
            rows = np.flatnonzero(corpus.catalog.labels.sizes())
            texts = [view.article(hits[row]).text for row in rows.tolist()] if with_texts else []
            return Page(corpus if len(rows) == len(hits) else corpus.take(rows), texts)

        body = {"query": view.within(), **view.fetching(sorted(source))}
        return map_ahead(read, self.index.scan(body, 4000 if isinstance(analysis, StoredTerms) else 500))

    def mark(self) -> dict[str, Any]:
        if not self._is_own:
            return {"articles": self._view.count()}
        articles, found = self._view.aggregate({"latest": {"max": {"field": REVISION}}})
        return {"articles": articles, "revision": int(found["latest"]["value"] or 0)}

    def changes_since(self, mark: Mapping[str, Any]) -> int:
        """A foreign index keeps no history, so there it is only the change in size."""
        view, before = self._view, int(mark["articles"])
        if "revision" not in mark:
            return abs(view.count() - before)
        deleted = before - view.count({"range": {"added": {"lte": mark["revision"]}}})
        return view.count({"range": {REVISION: {"gt": mark["revision"]}}}) + max(deleted, 0)

    def renames(self) -> list[tuple[str, str]]:
        return read_renames(self.index) if self._is_own else []

    def record_rename(self, old: str, new: str) -> None:
        self._writer.record_rename(old, new)

    @contextmanager
    def writing(self, analyzer: str | None = None) -> Iterator[None]:
        self._check_writable()
        if not self.exists():
            create_index(self.index, analyzer, self._shards, self._replicas)
            # Someone else may have been first to the name.
            self._check_writable()
        check_analyzer(self.location, self.identity(), analyzer)
        latest = self.index.search({"size": 0, "aggregations": {"latest": {"max": {"field": REVISION}}}})
        self._writer.follow(int(latest["aggregations"]["latest"]["value"] or 0))
        try:
            yield
        except BaseException:
            with suppress(StoreError):
                self.index.refresh(patient=False)
            raise
        self.index.refresh()

    def prepare(self, articles: Sequence[Article]) -> dict[str, Json]:
        analysis = self._analysis
        return to_documents(articles, analysis.analyzer if isinstance(analysis, StoredTerms) else None)

    def put(self, prepared: dict[str, Json], expected: Mapping[str, Hashable | None] | None = None) -> None:
        self._check_writable(anew=False)
        self._writer.put(prepared, expected or {})

    def delete(self, ids: Sequence[str]) -> list[str]:
        self._check_writable(anew=False)
        return self._writer.delete(ids)

    def rebuild(self) -> None:
        if not isinstance(self._analysis, StoredTerms):
            super().rebuild()
        view, analyzer = self._view, analyzer_named(self.identity().analyzer)

        def analysed_anew(hits: list[Json]) -> list[Action]:
            documents = to_documents(list(map(view.article, hits)), analyzer)
            return [
                Action.of(
                    "index", hit["_id"], hit["_source"] | documents[hit["_id"]], **Version.of(hit).conditions
                )
                for hit in hits
            ]

        with self.writing():
            if view.identity.dictionary != analyzer.dictionary_version():
                # Until the end, no esknn may take the mixed terms for those of its dictionary.
                self._set_dictionary("(a rebuild that did not finish)")
            self.index.refresh()
            hits = self.index.scan({"query": view.within(), "seq_no_primary_term": True})
            for actions in map_ahead(analysed_anew, hits):
                # What was written meanwhile is newer, and stays.
                self.index.bulk(actions, tolerate=[CONFLICT])
        self._set_dictionary(analyzer.dictionary_version())

    def close(self) -> None:
        self.index.close()

    @property
    def _view(self) -> View:
        return self._analysis.view

    @property
    def _is_own(self) -> bool:
        return isinstance(self._view, OwnView)

    @property
    def _analysis(self) -> Analysis:
        seen, opened = self._look(), self._opened
        if seen is None:
            raise StoreError(f"There is no archive at {self.location}. Create one with `esknn index FILE`.")
        if opened is None or opened[0] != seen:
            view = open_view(self.index, self._fields, self._filter, labelled_only=True)
            stores_terms = isinstance(view, OwnView) and view.identity.analyzer not in SERVER_ANALYSES
            if self._retrieval == "exact" and not stores_terms:
                raise StoreError(
                    f"{self.location} is analysed by its server, so its retrieval can only be mlt. "
                    "For exact neighbours, copy it into a new archive with `esknn index`."
                )
            opened = self._opened = seen, StoredTerms(view) if stores_terms else ServerTerms(view)
        return opened[1]

    def _look(self, *, anew: bool = False) -> Json | None:
        """The indices behind the name and their identity, or None if there are none."""
        when, seen = self._seen
        if anew or seen is None or time.monotonic() - when > _TRUST_SECONDS:
            seen = self.index.fields(REVISION)
            seen = seen if seen and seen["indices"] else None
            self._seen = time.monotonic(), seen
        return seen

    def _why_read_only(self, *, anew: bool = False) -> str | None:
        seen = self._look(anew=anew)
        if seen and not identity_meta(seen):
            return (
                f"esknn did not create {self.location}, so it only reads it. Write to an index of a new name."
            )
        if self._filter:
            return f"With --filter, {self.location} is read-only. Leave it out to write."
        if self._fields and not seen:
            return f"There is no index at {self.location} for --archive-fields to describe."
        return None

    def _check_writable(self, *, anew: bool = True) -> None:
        if reason := self._why_read_only(anew=anew):
            raise StoreError(reason)

    def _set_dictionary(self, dictionary: str | None) -> None:
        mapping = identity_mapping(replace(self.identity(), dictionary=dictionary))
        self.index.request("PUT", "_mapping", {"properties": mapping})
        self._look(anew=True)
