"""What all views of an index share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Generator, Iterator, Sequence

from esknn.articles import Article
from esknn.stores.base import Identity, Stored, Summary
from esknn.stores.elastic.connection import Json
from esknn.stores.elastic.fields import Fields
from esknn.stores.elastic.index import Index

# Below the server's limits on buckets and on hits.
MOST_CATEGORIES = 60_000
_MOST_HITS = 10_000
_IDS_PER_REQUEST = 500


class View(ABC):
    identity: Identity
    paths: dict[str, str]
    """Where `_source` holds each field of an article."""
    text_fields: dict[str, str]
    """The indexed field of the title and of the body."""
    source: list[str]
    """All that `article` needs of `_source`."""

    def __init__(self, index: Index, capabilities: Json, filter: str | None) -> None:
        self.index = index
        self.indices: list[str] = capabilities["indices"]
        self.fields = Fields(index.location, capabilities)
        self.conditions: list[Json] = []
        """What a document must match to be in the archive."""
        if filter:
            # Imported late, because it is slow to load and a plain `classify --text` can do without.
            from elasticsearch.dsl import query as dsl

            self.fields.check_query(filter)
            self.conditions.append(dsl.QueryString(query=filter, default_operator="and").to_dict())

    @abstractmethod
    def article(self, hit: Json) -> Article: ...

    @abstractmethod
    def summary(self) -> Summary: ...

    def fetching(self, source: Sequence[str] | None = None) -> Json:
        """The part of a search that says what a hit holds: by default, a whole article."""
        return {"_source": {"includes": list(source or self.source)}}

    def within(self, *queries: Json) -> Json:
        """The archive's documents that match all the queries."""
        return {"bool": {"filter": [*self.conditions, *queries]}}

    def scored_by(self, clauses: list[Json]) -> Json:
        """The archive's documents that match any of the clauses, each of which looks for terms."""
        return {"bool": {"should": clauses, "minimum_should_match": 1, "filter": self.conditions}}

    def aggregate(self, aggregations: Json, *queries: Json) -> tuple[int, Json]:
        """With the number of articles. The server caches the reply until the index changes."""
        body = {
            "size": 0,
            "track_total_hits": True,
            "query": self.within(*queries),
            "aggregations": aggregations,
        }
        reply = self.index.search(body)
        return reply["hits"]["total"]["value"], reply.get("aggregations", {})

    def count(self, *queries: Json) -> int:
        return self.aggregate({}, *queries)[0]

    def hits(self) -> Generator[list[Json], None, None]:
        """Pages of every document, for `article`."""
        return self.index.scan({"query": self.within(), **self.fetching()})

    def get(self, ids: Sequence[str]) -> dict[str, Stored]:
        """By a search, which obeys the filter and needs neither a document's index nor its routing."""
        return {found.article.id: found for found in self._find(ids)}

    def titles(self, ids: Sequence[str]) -> dict[str, str]:
        """The indices of an alias may reuse ids. Then no title is better than another article's."""
        titles: dict[str, str] = {}
        for article, _ in self._find(ids):
            if titles.setdefault(article.id, article.title) != article.title:
                titles[article.id] = ""
        return titles

    def _find(self, ids: Sequence[str]) -> Iterator[Stored]:
        options = {"size": _MOST_HITS, "seq_no_primary_term": True, **self.fetching()}
        for start in range(0, len(ids), _IDS_PER_REQUEST):
            query = self.within(self._having(list(ids[start : start + _IDS_PER_REQUEST])))
            for hit in self.index.search({"query": query, **options})["hits"]["hits"]:
                yield Stored(self.article(hit), (hit["_seq_no"], hit["_primary_term"]))

    def _having(self, ids: list[str]) -> Json:
        return {"ids": {"values": ids}}

    def _count_by_reading(self) -> Summary:
        articles, counts = 0, Counter[str]()
        body = {"query": self.within(), **self.fetching([self.paths["categories"]])}
        for hits in self.index.scan(body, 5000):
            articles += len(hits)
            counts.update(name for hit in hits for name in self.article(hit).categories)
        return Summary(articles, dict(sorted(counts.items())))
