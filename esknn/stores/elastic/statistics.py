"""N, n and avdl: as the engine counts them, and of the articles that are in the archive now."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from esknn.compute import Floats, Integers
from esknn.search.bm25 import idf
from esknn.stores.elastic.connection import Json
from esknn.stores.elastic.index import Index
from esknn.stores.elastic.mappings import TERMS
from esknn.stores.elastic.views import View

# Replicas hold different numbers of deleted documents, so statistics and searches must meet the same copies.
SAME_COPIES = "esknn"

_MOST_SHARDS = 1024
_MOST_REMEMBERED = 1_000_000
# A filters aggregation tries every filter on every hit. About this many tries cost as much as a request.
_TRIES_PER_COUNT = 100_000
_TERMS_PER_COUNT = 250
_COUNTS_PER_REQUEST = 100


class Counts(NamedTuple):
    articles: int
    length: int
    frequencies: Integers
    """n of each term that was asked for."""

    @property
    def average_length(self) -> float:
        return self.length / self.articles if self.length else 1.0

    def weights(self) -> Floats:
        return idf(np.minimum(self.frequencies, self.articles), self.articles)


@dataclass(frozen=True)
class Shard:
    index: Index
    routing: str
    """A value that leads to the shard."""
    among: int
    """How many there are, empty ones included."""


def find_shards(view: View) -> list[Shard]:
    """Those that hold a document, learnt with no more than the read privilege."""
    body = {"terminate_after": 1, "size": _MOST_SHARDS, "explain": True, "_source": False}
    reply = view.index.search(body)
    hits = {hit["_shard"]: hit for hit in reply["hits"]["hits"]}
    return [
        Shard(
            # Someone who may read an alias may not be allowed the index behind it.
            view.index if len(view.indices) == 1 else Index(view.index.connection, hit["_index"]),
            hit.get("_routing", hit["_id"]),
            reply["_shards"]["total"],
        )
        for _, hit in sorted(hits.items())
    ]


def document_of(values: Mapping[str, str]) -> Json:
    """A document with each value at its dotted path."""
    document: Json = {}
    for path, value in values.items():
        *parents, name = path.split(".")
        inner = document
        for parent in parents:
            inner = inner.setdefault(parent, {})
        inner[name] = value
    return document


@dataclass
class _Memory:
    """Frequencies that hold for as long as `state` does. Threads share it, so it is replaced, not cleared."""

    state: object = None
    frequencies: dict[str, int] = field(default_factory=dict)

    def lacks(self, terms: Sequence[str]) -> list[str]:
        return [term for term in terms if term not in self.frequencies]

    def holds_for(self, state: object) -> bool:
        return self.state == state and len(self.frequencies) < _MOST_REMEMBERED

    def of(self, terms: Sequence[str]) -> Integers:
        return np.fromiter(map(self.frequencies.__getitem__, terms), np.int64, len(terms))


class EngineCounter:
    """What the engine scores with, which includes deleted documents until their segments are merged.

    A term's frequency in several fields is taken to be its highest in one.
    """

    def __init__(self, paths: Mapping[str, str]) -> None:
        self._paths = paths
        self._memory = _Memory()

    def count(self, shards: Sequence[Shard], terms: Sequence[str]) -> Counts:
        memory = self._memory
        asked = memory.lacks(terms)
        totals, frequencies = self._ask(shards, asked)
        if not memory.holds_for(totals):
            if len(asked) < len(terms):
                totals, frequencies = self._ask(shards, terms)
            memory = self._memory = _Memory(totals)
        memory.frequencies.update(frequencies)
        return Counts(totals[0], totals[1], memory.of(terms))

    def _ask(self, shards: Sequence[Shard], terms: Sequence[str]) -> tuple[list[int], dict[str, int]]:
        body = {
            # A field's totals come only with at least one term.
            "doc": document_of(dict.fromkeys(self._paths.values(), " ".join(terms) or "_")),
            "per_field_analyzer": {name: "whitespace" for name in self._paths if name != TERMS},
        }
        params = {"fields": ",".join(self._paths), "term_statistics": "true", "preference": SAME_COPIES}
        totals, frequencies = np.zeros(3, np.int64), np.zeros(len(terms), np.int64)
        for shard in shards:
            reply = shard.index.request(
                "POST",
                "_termvectors",
                body,
                routing=shard.routing,
                positions="false",
                offsets="false",
                **params,
            )
            fields = [vector for name, vector in reply.get("term_vectors", {}).items() if name in self._paths]
            sums = [vector["field_statistics"] for vector in fields]
            totals[0] += max([0, *(each["doc_count"] for each in sums)])
            totals[1:] += [sum(max(each[key], 0) for each in sums) for key in ("sum_ttf", "sum_doc_freq")]
            found = [[v["terms"].get(term, {}).get("doc_freq", 0) for term in terms] for v in fields]
            frequencies += np.array([[0] * len(terms), *found], np.int64).max(axis=0)
        return totals.tolist(), dict(zip(terms, frequencies.tolist(), strict=True))


class LiveCounter:
    """The exact figures of an index with esknn's terms, leaving out what is deleted or filtered out."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._memory = _Memory()

    def count(self, terms: Sequence[str], engine: Counts) -> Counts:
        sums = {name: {"sum": {"field": name}} for name in ("length", "checksum")}
        articles, found = self._view.aggregate(sums)
        length = int(found["length"]["value"])
        if length == engine.length:
            # The engine counts no term but those of the live articles.
            return Counts(articles, length, engine.frequencies)
        state, memory = (articles, length, found["checksum"]["value"]), self._memory
        if not memory.holds_for(state):
            memory = self._memory = _Memory(state)
        at_most = dict(zip(terms, engine.frequencies.tolist(), strict=True))
        wanted = memory.lacks(terms)
        memory.frequencies.update({term: 0 for term in wanted if not at_most[term]})
        groups = list(_cheap_groups({term: at_most[term] for term in wanted if at_most[term]}))
        for start in range(0, len(groups), _COUNTS_PER_REQUEST):
            memory.frequencies.update(self._count_live(groups[start : start + _COUNTS_PER_REQUEST]))
        return Counts(articles, length, memory.of(terms))

    def _count_live(self, groups: Sequence[list[str]]) -> Iterator[tuple[str, int]]:
        bodies = [
            {
                "size": 0,
                "track_total_hits": False,
                "query": self._view.within({"terms": {TERMS: group}}),
                "aggregations": {
                    "each": {"filters": {"filters": [{"term": {TERMS: {"value": t}}} for t in group]}}
                },
            }
            for group in groups
        ]
        for group, reply in zip(groups, self._view.index.search_many(bodies), strict=True):
            counts = (bucket["doc_count"] for bucket in reply["aggregations"]["each"]["buckets"])
            yield from zip(group, counts, strict=True)


def _cheap_groups(frequencies: Mapping[str, int]) -> Iterator[list[str]]:
    """Rare terms in large groups, and common ones alone."""
    group: list[str] = []
    hits = 0
    for term in sorted(frequencies, key=frequencies.__getitem__):
        hits += frequencies[term]
        if group and (len(group) == _TERMS_PER_COUNT or hits * len(group) > _TRIES_PER_COUNT):
            yield group
            group, hits = [], frequencies[term]
        group.append(term)
    if group:
        yield group
