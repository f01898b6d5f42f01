"""An index seen as articles: which documents count, and where their fields are."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from elasticsearch.dsl import query as dsl

from esknn.articles import Article
from esknn.errors import InputError, StoreError
from esknn.inputs.records import confirmation_of, field_names, is_suggestion, value_at
from esknn.stores.base import Identity, Stored, Summary, check_format
from esknn.stores.elastic.connection import Json
from esknn.stores.elastic.fields import Fields
from esknn.stores.elastic.index import Index
from esknn.stores.elastic.mappings import FORMAT, REVISION, identity_meta

# Below the server's limits on buckets and on hits.
_MOST_CATEGORIES = 60_000
_IDS_PER_REQUEST = 5000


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
        found = {}
        for start in range(0, len(ids), _IDS_PER_REQUEST):
            some = list(ids[start : start + _IDS_PER_REQUEST])
            body = {"query": self.within(self._having(some)), "size": 2 * len(some), **self.fetching()}
            for hit in self.index.search(body | {"seq_no_primary_term": True})["hits"]["hits"]:
                article = self.article(hit)
                found[article.id] = Stored(article, (hit["_seq_no"], hit["_primary_term"]))
        return found

    def _having(self, ids: list[str]) -> Json:
        return dsl.Ids(values=ids).to_dict()

    def _count_by_reading(self) -> Summary:
        articles, counts = 0, Counter[str]()
        for hits in self.index.scan(
            {"query": self.within(), **self.fetching([self.paths["categories"]])}, 5000
        ):
            articles += len(hits)
            counts.update(name for hit in hits for name in self.article(hit).categories)
        return Summary(articles, dict(sorted(counts.items())))


class OwnView(View):
    """An index that esknn created."""

    def __init__(self, index: Index, capabilities: Json, filter: str | None) -> None:
        super().__init__(index, capabilities, filter)
        meta = identity_meta(capabilities)
        check_format(index.location, int(meta["esknn"]), FORMAT)
        self.identity = Identity(meta["archive"], meta["analyzer"], meta.get("dictionary"), filter=filter)
        self.paths = {name: name for name in ("title", "body", "categories", "date")}
        self.text_fields = {"title": "title", "body": "body"}
        self.source = [*self.paths, "confirmed", "added"]
        # Leaves out the log of renames.
        self.conditions.append(dsl.Exists(field=REVISION).to_dict())

    def article(self, hit: Json) -> Article:
        source = hit["_source"]
        title, body, categories, date = map(source.get, self.paths)
        return Article(hit["_id"], title, body, categories, date, confirmation_of(source))

    def summary(self) -> Summary:
        articles, found = self.aggregate(
            {"all": {"terms": {"field": "categories", "size": _MOST_CATEGORIES}}}
        )
        if found["all"]["sum_other_doc_count"]:
            return self._count_by_reading()
        return Summary(articles, dict(sorted((b["key"], b["doc_count"]) for b in found["all"]["buckets"])))


class ForeignView(View):
    """Someone else's index or alias, which is only ever read."""

    def __init__(
        self,
        index: Index,
        capabilities: Json,
        filter: str | None,
        renamed: Mapping[str, str],
        labelled_only: bool,
    ) -> None:
        super().__init__(index, capabilities, filter)
        self._is_archive = labelled_only
        names = self._names = self._choose_fields(renamed)
        self.identity = Identity(index.name, "server", fields=names, filter=filter)
        self.paths = {part: self.fields.source_path(name) for part, name in names.items()}
        self.text_fields = {part: names[part] for part in ("title", "body") if part in names}
        self.source = [*self.paths.values(), "confirmed.*", "method", "status"]
        if labelled_only:
            self._check_searchable()
            self.conditions.append(self._with_value(names["categories"]))
        self._check_sources()
        self._counted_by_reading: tuple[object, Summary] | None = None

    def fetching(self, source: Sequence[str] | None = None) -> Json:
        date = self._names.get("date")
        if date and self.fields.types(date) <= {"date", "date_nanos"}:
            return super().fetching(source) | {"fields": [{"field": date, "format": "strict_date"}]}
        return super().fetching(source)

    def article(self, hit: Json) -> Article:
        source = hit.get("_source", {})
        values: Json = {part: value_at(source, path) for part, path in self.paths.items()}
        if values.get("id") is None:
            values["id"] = hit["_id"]
        try:
            values |= {"confirmed": confirmation_of(source), "suggested": is_suggestion(source)}
            if values["suggested"] and self._is_archive:
                raise InputError(
                    "it is output of `esknn classify`, and machine labels must not vote or train"
                )
            with suppress(InputError):
                return Article(**values)
            # The server can read its own date formats, but gives the day in UTC, so it comes second.
            return Article(**values | {"date": hit.get("fields", {}).get(self._names.get("date"), [None])[0]})
        except InputError as error:
            if self._is_archive:
                raise StoreError(f"Document {hit['_id']} of {self.index.location}: {error}.") from None
            raise

    def summary(self) -> Summary:
        """By an aggregation where that spells categories as the documents do, else by reading them all."""
        name = self._names["categories"]
        field, nested = self.fields.exact(name), self.fields.nested_path(name)
        if field is None:
            return self._remembered_count(self.count())
        example = {"example": {"top_hits": {"size": 1, "_source": {"includes": [self.paths["categories"]]}}}}
        inner = {"whole": {"reverse_nested": {}, "aggregations": example}} if nested else example
        terms = {"all": {"terms": {"field": field, "size": _MOST_CATEGORIES}, "aggregations": inner}}
        articles, found = self.aggregate(
            {"in": {"nested": {"path": nested}, "aggregations": terms}} if nested else terms
        )
        found = found.get("in", found)["all"]
        counts = {str(b["key"]): b.get("whole", b) for b in found["buckets"] if b["key"] != ""}
        summary = Summary(articles, {name: counts[name]["doc_count"] for name in sorted(counts)})
        is_faithful = all(
            name in self.article(bucket["example"]["hits"]["hits"][0]).categories
            for name, bucket in counts.items()
        )
        return (
            summary if is_faithful and not found["sum_other_doc_count"] else self._remembered_count(summary)
        )

    def _remembered_count(self, state: object) -> Summary:
        if self._counted_by_reading is None or self._counted_by_reading[0] != state:
            self._counted_by_reading = state, self._count_by_reading()
        return self._counted_by_reading[1]

    def _having(self, ids: list[str]) -> Json:
        if "id" not in self._names:
            return super()._having(ids)
        field = self.fields.exact(self._names["id"]) or self._names["id"]
        if self.fields.types(field) & {"long", "integer", "short", "unsigned_long"}:
            # Any other value would fail the whole search.
            ids = [id for id in ids if id.isascii() and id.isdigit() and int(id) < 2**63]
        return {"terms": {field: ids}}

    def _choose_fields(self, renamed: Mapping[str, str]) -> dict[str, str]:
        """A field that was not named is used if it is there, but for `id`, which is `_id`."""
        option = "--archive-fields" if self._is_archive else "--fields"
        essential = {"body", "categories"} if self._is_archive else {"body"} - set(renamed)
        names = {}
        for part, name in field_names(renamed).items():
            if part in essential or (part in renamed and name not in ("-", "_id")):
                self.fields.require(name, f"for the {part} (name it with {option} {part}=FIELD)")
                names[part] = name
            elif part not in ("id", *renamed) and name in self.fields and name not in renamed.values():
                names[part] = name
        return names

    def _check_searchable(self) -> None:
        for name in self.text_fields.values():
            if self.fields.nested_path(name):
                raise StoreError(f"{name} is inside a nested field, where neighbours cannot be found.")
        if "text" not in (types := self.fields.types(self._names["body"])):
            raise StoreError(
                f"The field {self._names['body']} of {self.index.location} is {' or '.join(sorted(types))}. "
                "Name a text field with --archive-fields body=FIELD."
            )

    def _with_value(self, field: str) -> Json:
        exists, nested = dsl.Exists(field=field), self.fields.nested_path(field)
        return (dsl.Nested(path=nested, query=exists) if nested else exists).to_dict()

    def _check_sources(self) -> None:
        """The server gives no error for a field that is indexed but not in `_source`: just no text."""
        bodies: list[Mapping[str, Any]] = [
            {"query": self.within(self._with_value(name)), "terminate_after": 10, **self.fetching()}
            for name in self._names.values()
        ]
        for (part, name), reply in zip(self._names.items(), self.index.search_many(bodies), strict=True):
            values = [value_at(hit.get("_source"), self.paths[part]) for hit in reply["hits"]["hits"]]
            if values and all(value is None for value in values):
                raise StoreError(
                    f"The documents of {self.index.location} do not hold {name}: it is an alias, the target "
                    f"of a copy_to or left out of _source. For the {part}, name a field that they hold."
                )


def open_view(
    index: Index,
    fields: Mapping[str, str] | None = None,
    filter: str | None = None,
    labelled_only: bool = False,
) -> View:
    capabilities = index.fields()
    if not capabilities or not capabilities["indices"]:
        raise StoreError(f"There is no index at {index.location}.")
    if not identity_meta(capabilities):
        return ForeignView(index, capabilities, filter or None, fields or {}, labelled_only)
    if labelled_only and any(part != name for part, name in (fields or {}).items()):
        raise StoreError(f"esknn created {index.location} and knows its fields. Leave out --archive-fields.")
    return OwnView(index, capabilities, filter or None)
