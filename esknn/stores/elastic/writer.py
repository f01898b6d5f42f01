"""Creating and changing an index of esknn's own."""

import logging
import secrets
import threading
import time
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from xxhash import xxh32_intdigest

from esknn.analyzers import Analyzer
from esknn.articles import Article
from esknn.errors import ConflictError, StoreError
from esknn.stores.base import Identity, choose_analyzer
from esknn.stores.elastic.connection import Json, RequestError
from esknn.stores.elastic.index import Action, Index
from esknn.stores.elastic.mappings import (
    PLUGINS,
    REVISION,
    SERVER_ANALYSES,
    TERMS,
    identity_mapping,
    index_body,
)
from esknn.stores.elastic.more_like_this import TEMPLATE_ID, search_template

log = logging.getLogger("esknn")

CONFLICT = 409
# No article can have this id, because ids are stripped.
_RENAMES_ID = " renames"


class Version(NamedTuple):
    if_seq_no: int
    if_primary_term: int
    added: int
    """The revision at which the article first came, which a replacement keeps."""

    @classmethod
    def of(cls, document: Json) -> "Version":
        return cls(document["_seq_no"], document["_primary_term"], document["_source"].get("added", 0))

    @property
    def conditions(self) -> dict[str, int]:
        return {"if_seq_no": self.if_seq_no, "if_primary_term": self.if_primary_term}


def create_index(index: Index, analyzer: str | None, shards: int | None, replicas: int | None) -> None:
    if analyzer in SERVER_ANALYSES:
        identity = Identity(secrets.token_hex(16), analyzer)
    else:
        own = choose_analyzer(index.location, None, analyzer)
        identity = Identity(secrets.token_hex(16), own.name, own.dictionary_version())
    body = index_body(identity.analyzer)
    body["mappings"]["properties"] |= identity_mapping(identity)
    sizes = {"number_of_shards": shards, "number_of_replicas": replicas}
    body["settings"] |= {name: size for name, size in sizes.items() if size is not None}
    try:
        index.create(body)
    except RequestError as error:
        if analyzer in PLUGINS and any(word in error.reason for word in ("kuromoji", "icu_", "sudachi")):
            raise StoreError(
                f"{analyzer} needs {PLUGINS[analyzer]} on every node of {index.connection.server}, "
                f"which says: {error.reason}. The analyzers server:cjk and extended need no plugin."
            ) from None
        raise
    if analyzer in SERVER_ANALYSES:
        try:
            index.connection.request("PUT", f"/_scripts/{TEMPLATE_ID}", search_template())
        except RequestError as error:
            log.warning("The search template for other clients was not stored. %s", error)


def to_documents(articles: Sequence[Article], analyzer: Analyzer | None) -> dict[str, Json]:
    """Each article's `_source` by its id, but for the revisions. With no analyzer, the server analyses."""
    documents = {article.id: article.to_record() for article in articles}
    lines = analyzer.analyse(articles).lines() if analyzer else []
    for number, article in enumerate(articles):
        document = documents[article.id]
        del document["id"]
        if analyzer is None:
            document["vote"] = 1 / max(len(article.categories), 1)
            continue
        line = document[TERMS] = lines[number]
        document["length"] = line.count(" ") + bool(line)
        # Summed over the index, it tells whether counts of terms still hold.
        document["checksum"] = xxh32_intdigest(line.encode()) >> 1
        document["fingerprint"] = f"{article.fingerprint:x}"
    return documents


def stored_documents(index: Index, ids: Sequence[str], fields: Sequence[str]) -> list[Json]:
    possible = [id for id in dict.fromkeys(ids) if id and id != _RENAMES_ID]
    return index.get(possible, _source_includes=",".join(fields))


def read_renames(index: Index) -> list[tuple[str, str]]:
    return [(old, new) for found in index.get([_RENAMES_ID]) for old, new in found["_source"]["renames"]]


class Writer:
    """Safe to use from many threads, and beside writers on other machines."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._revision = 0
        self._lock = threading.Lock()

    def follow(self, revision: int) -> None:
        """Revisions are microseconds, but never go back, whatever another machine's clock has said."""
        with self._lock:
            self._revision = max(self._revision, revision)

    def put(self, documents: Mapping[str, Json], expected: Mapping[str, Hashable | None]) -> None:
        with self._lock:
            revision = self._revision = max(self._revision + 1, time.time_ns() // 1000)
        unconditional = stored_documents(
            self._index, [id for id in documents if id not in expected], ["added"]
        )
        added = {found["_id"]: Version.of(found).added for found in unconditional}
        actions = []
        for id, document in documents.items():
            version = expected.get(id)
            stamped = document | {REVISION: revision, "added": added.get(id, revision)}
            if isinstance(version, Version):
                actions.append(
                    Action.of("index", id, stamped | {"added": version.added}, **version.conditions)
                )
            else:
                actions.append(Action.of("create" if id in expected else "index", id, stamped))
        statuses = self._index.bulk(actions, tolerate=[CONFLICT])
        refused = [id for id, status in zip(documents, statuses, strict=True) if status == CONFLICT]
        # When a reply is lost, the request goes again and meets its own first write.
        stored = stored_documents(self._index, refused, [REVISION])
        if [found["_source"].get(REVISION) for found in stored] != [revision] * len(refused):
            raise ConflictError(
                f"An article in {self._index.location} was changed by someone else meanwhile."
            )

    def delete(self, ids: Sequence[str]) -> list[str]:
        present = [found["_id"] for found in stored_documents(self._index, ids, ["added"])]
        self._index.bulk(Action.of("delete", id) for id in present)
        return present

    def record_rename(self, old: str, new: str) -> None:
        status = CONFLICT
        while status == CONFLICT:
            action = Action.of("create", _RENAMES_ID, {"renames": [[old, new]]})
            for found in self._index.get([_RENAMES_ID]):
                renames = {"renames": [*found["_source"]["renames"], [old, new]]}
                action = Action.of("index", _RENAMES_ID, renames, **Version.of(found).conditions)
            [status] = self._index.bulk([action], tolerate=[CONFLICT])
