"""An index that esknn created."""

from esknn.articles import Article
from esknn.inputs.records import confirmation_of
from esknn.stores.base import Identity, Summary, check_format
from esknn.stores.elastic.connection import Json
from esknn.stores.elastic.index import Index
from esknn.stores.elastic.mappings import FORMAT, REVISION, identity_meta
from esknn.stores.elastic.views.base import MOST_CATEGORIES, View


class OwnView(View):
    def __init__(self, index: Index, capabilities: Json, filter: str | None) -> None:
        super().__init__(index, capabilities, filter)
        meta = identity_meta(capabilities)
        check_format(index.location, int(meta["esknn"]), FORMAT)
        self.identity = Identity(meta["archive"], meta["analyzer"], meta.get("dictionary"), filter=filter)
        self.paths = {name: name for name in ("title", "body", "categories", "date")}
        self.text_fields = {"title": "title", "body": "body"}
        self.source = [*self.paths, "confirmed", "added"]
        # Leaves out the log of renames.
        self.conditions.append({"exists": {"field": REVISION}})

    def article(self, hit: Json) -> Article:
        source = hit["_source"]
        title, body, categories, date = map(source.get, self.paths)
        return Article(hit["_id"], title, body, categories, date, confirmation_of(source))

    def scored_by(self, clauses: list[Json]) -> Json:
        # Only articles have terms, and any condition would halve the engine's speed.
        return super().scored_by(clauses) if self.identity.filter else {"bool": {"should": clauses}}

    def summary(self) -> Summary:
        articles, found = self.aggregate({"all": {"terms": {"field": "categories", "size": MOST_CATEGORIES}}})
        if found["all"]["sum_other_doc_count"]:
            return self._count_by_reading()
        return Summary(articles, dict(sorted((b["key"], b["doc_count"]) for b in found["all"]["buckets"])))
