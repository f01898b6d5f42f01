"""Requests to one index or alias. None of them passes off a partial answer as whole."""

import sys
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from urllib.parse import quote

import orjson

from esknn.errors import StoreError
from esknn.stores.elastic.address import Address, Credentials
from esknn.stores.elastic.connection import (
    BUSY,
    ClientConnection,
    Connection,
    DirectConnection,
    Json,
    RequestError,
    attempts,
    cause_of,
)

if TYPE_CHECKING:
    from elasticsearch import Elasticsearch

# Far below the server's limit of 100 MB, and that of most proxies.
BULK_BYTES = 5_000_000
SCROLL_LIFE = "10m"

_WHOLE = {"allow_partial_search_results": "false"}


class Action(NamedTuple):
    """One item of a bulk request, ready to send."""

    id: str
    lines: bytes

    @classmethod
    def of(
        cls, operation: str, id: str, source: Mapping[str, Any] | None = None, **conditions: object
    ) -> Self:
        """`operation` is index, create or delete; `conditions` are such as if_seq_no."""
        header = {operation: {"_id": id, **conditions}}
        return cls(id, _ndjson([header] if source is None else [header, source]))


class Index:
    def __init__(self, connection: Connection, name: str) -> None:
        self.connection = connection
        self.name = name
        self.location = f"{connection.server}/{name}"
        self._path = f"/{quote(name, safe=',*')}"

    @classmethod
    def at(
        cls, url: str, client: "Elasticsearch | None" = None, prefixes: Sequence[str] = ("ESKNN_",)
    ) -> Self:
        """Sends nothing yet. With a client, `url` is just the index's name."""
        if client is not None:
            if "/" in url:
                raise StoreError('With a client, name only the index: esknn.open("news", client=client).')
            return cls(ClientConnection(client), url)
        address = Address.parse(url)
        return cls(DirectConnection(address, Credentials.from_environment(prefixes)), address.index)

    def request(
        self, method: str, endpoint: str = "", body: Mapping[str, Any] | bytes | None = None, **params: str
    ) -> Json:
        try:
            return self.connection.request(method, f"{self._path}/{endpoint}".rstrip("/"), body, params)
        except RequestError as error:
            if error.kind == "index_not_found_exception":
                error.args = (f"There is no index at {self.location}.",)
            raise

    def fields(self, patterns: str = "*") -> Json | None:
        """The reply of `_field_caps`, which needs only the read privilege, or None if there is no index."""
        try:
            reply = self.request("GET", "_field_caps", fields=patterns)
        except RequestError as error:
            if error.kind != "index_not_found_exception":
                raise
            return None
        if "fields" not in reply:
            raise self.connection.refusal(200, None)
        return reply

    def create(self, body: Mapping[str, Any]) -> bool:
        """Whether it was this call that created the index."""
        try:
            self.request("PUT", body=body)
        except RequestError as error:
            if error.kind != "resource_already_exists_exception":
                raise
            return False
        return True

    def refresh(self, *, patient: bool = True) -> None:
        """Let searches see what was written."""
        self.connection.request("POST", f"{self._path}/_refresh", patient=patient)

    def search(self, body: Mapping[str, Any], **params: str) -> Json:
        return self._whole(self.request("POST", "_search", body, **_WHOLE, **params))

    def search_many(self, bodies: Sequence[Mapping[str, Any]], **header: str) -> list[Json]:
        """One reply for each body, from one request."""
        options = {"allow_partial_search_results": False, **header}
        items = [_ndjson([options, body]) for body in bodies]
        return [self._whole(reply) for reply in self._each("_msearch", items, "responses")]

    def scan(
        self, body: Mapping[str, Any], size: int = 1000, **params: str
    ) -> Generator[list[Json], None, None]:
        """Pages of all the hits as of one moment. Closing the iterator releases the server's cursor."""
        reply = self.request(
            "POST",
            "_search",
            {"sort": ["_doc"], **body, "size": size},
            scroll=SCROLL_LIFE,
            **_WHOLE,
            **params,
        )
        cursor = reply.get("_scroll_id")
        try:
            # Counted, because a page whose reply was lost on the way is not sent again.
            left = self._whole(reply)["hits"]["total"]["value"]
            while hits := self._whole(reply)["hits"]["hits"]:
                yield hits
                left -= len(hits)
                if not left:
                    break
                next_page = {"scroll": SCROLL_LIFE, "scroll_id": cursor}
                reply = self.connection.request("POST", "/_search/scroll", next_page)
                cursor = reply.get("_scroll_id", cursor)
            if left:
                raise StoreError(f"Reading {self.location} was cut short by {left:,} documents. Try again.")
        finally:
            # At exit the connection pool is empty, and would wait for ever. The cursor expires anyway.
            if not sys.is_finalizing():
                with suppress(StoreError):
                    release = {"scroll_id": [cursor]}
                    self.connection.request("DELETE", "/_search/scroll", release, patient=False)

    def get(self, ids: Sequence[str], **params: str) -> list[Json]:
        """Those of the documents that exist, even if written since the last refresh."""
        documents = self.documents("_mget", [{"_id": id} for id in ids], **params)
        return [document for document in documents if document["found"]]

    def documents(self, endpoint: str, wanted: Sequence[Json], **params: str) -> list[Json]:
        """`_mget` or `_mtermvectors`, whose failures come one document at a time and without a status."""
        for is_last in attempts() if wanted else ():
            documents: list[Json] = self.request("POST", endpoint, {"docs": wanted}, **params)["docs"]
            failed = next((document for document in documents if "error" in document), None)
            if failed is None:
                return documents
            kind, reason = cause_of(failed)
            if is_last or not any(word in kind for word in ("shard", "node", "rejected", "circuit")):
                raise StoreError(f"Cannot read from {self.location}: {reason or kind}")
        return []

    def bulk(self, actions: Iterable[Action], tolerate: Collection[int] = ()) -> list[int]:
        """The status of each action. Any failure whose status is not tolerated raises StoreError."""
        statuses = []
        for chunk in _chunks(actions):
            results = self._each("_bulk", [action.lines for action in chunk], "items")
            failed = [
                (action.id, result)
                for action, result in zip(chunk, results, strict=True)
                if "error" in result and result["status"] not in tolerate
            ]
            if failed:
                id, result = failed[0]
                raise StoreError(
                    f"{self.location} did not take {len(failed):,} of {len(chunk):,} documents. "
                    f"The first was {id}: {cause_of(result)[1]}"
                )
            statuses += [result["status"] for result in results]
        return statuses

    def close(self) -> None:
        self.connection.close()

    def _each(self, endpoint: str, items: Sequence[bytes], key: str) -> list[Json]:
        """Send NDJSON items, and again those that the server was too busy for."""
        params = {"filter_path": "items.*.status,items.*.error"} if endpoint == "_bulk" else {}
        results: list[Json] = [{}] * len(items)
        pending = list(range(len(items)))
        for _ in attempts() if items else ():
            replies = self.request("POST", endpoint, b"".join(items[at] for at in pending), **params)[key]
            for at, reply in zip(pending, replies, strict=True):
                results[at] = reply.popitem()[1] if endpoint == "_bulk" else reply
            if not (pending := [at for at in pending if results[at].get("status") in BUSY]):
                break
        return results

    def _whole(self, reply: Json) -> Json:
        if "error" in reply:
            raise self.connection.refusal(reply.get("status", 500), reply)
        shards = reply["_shards"]
        if reply["timed_out"] or shards["failed"] or shards["successful"] < shards["total"]:
            raise StoreError(
                f"Only part of {self.location} answered ({shards['successful']} of {shards['total']} shards"
                f"{', timed out' if reply['timed_out'] else ''}). Try again when the cluster is healthy."
            )
        return reply


def _ndjson(lines: Iterable[Mapping[str, Any]]) -> bytes:
    return b"".join([orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines])


def _chunks(actions: Iterable[Action]) -> Iterator[list[Action]]:
    chunk: list[Action] = []
    size = 0
    for action in actions:
        if chunk and size + len(action.lines) > BULK_BYTES:
            yield chunk
            chunk, size = [], 0
        chunk.append(action)
        size += len(action.lines)
    if chunk:
        yield chunk
