"""Someone else's index or alias, which is only ever read."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from esknn.articles import Article
from esknn.errors import InputError, StoreError
from esknn.inputs.records import confirmation_of, field_names, is_suggestion, value_at
from esknn.stores.base import Identity, Summary
from esknn.stores.elastic.connection import Json
from esknn.stores.elastic.index import Index
from esknn.stores.elastic.views.base import MOST_CATEGORIES, View


class ForeignView(View):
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
            values |= {
                "confirmed": confirmation_of(source),
                "suggested": "review" if is_suggestion(source) else None,
            }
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
        terms = {"all": {"terms": {"field": field, "size": MOST_CATEGORIES}, "aggregations": inner}}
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
        exists, nested = {"exists": {"field": field}}, self.fields.nested_path(field)
        return {"nested": {"path": nested, "query": exists}} if nested else exists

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
