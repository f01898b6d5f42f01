"""Requests to a cluster, with back-off, and failures put in words.

The official client refuses OpenSearch, and its version 9 refuses Elasticsearch 8. Its transport serves all.
"""

import random
import time
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import elastic_transport
import orjson
from elastic_transport import JsonSerializer, TlsError, Transport, TransportError

from esknn.errors import StoreError
from esknn.stores.elastic.address import Address, Credentials

if TYPE_CHECKING:
    from elasticsearch import Elasticsearch

Json = dict[str, Any]

JSON, NDJSON = "application/json", "application/x-ndjson"
TIMEOUT_SECONDS = 300
BUSY = (429, 502, 503, 504)
# About a minute in all: long enough for a cluster to replace a lost node's shards.
PAUSES = (0.1, 0.2, 0.5, 1, 2, 4, 8, 15, 30)


class RequestError(StoreError):
    """The server answered, and refused."""

    def __init__(self, message: str, status: int, reply: object) -> None:
        super().__init__(message)
        self.status = status
        self.kind, self.reason = cause_of(reply)


def attempts() -> Iterator[bool]:
    """Pauses ever longer between its items, which say whether this attempt is the last."""
    for pause in PAUSES:
        yield False
        time.sleep(pause * random.uniform(0.75, 1.25))
    yield True


def cause_of(reply: object) -> tuple[str, str]:
    """The type and the most telling reason of an error. A proxy's own error page is left out."""
    error = reply.get("error") if isinstance(reply, dict) else None
    if not isinstance(error, dict):
        return "", error if isinstance(error, str) else ""
    root = (error.get("root_cause") or [error])[0]
    reasons = (root.get("reason"), (error.get("caused_by") or {}).get("reason"))
    return root.get("type", ""), ": ".join(dict.fromkeys(filter(None, reasons)))[:500]


class _Orjson(JsonSerializer):
    def json_loads(self, data: bytes) -> Any:
        return orjson.loads(data)


class Connection:
    """Safe to use from many threads."""

    server: str
    """For messages: never holds credentials."""
    _remedy = "Check the client's credentials."
    _has_answered = False

    def request(
        self,
        method: str,
        path: str,
        body: Mapping[str, Any] | bytes | None = None,
        params: Mapping[str, str] | None = None,
        *,
        patient: bool = True,
    ) -> Json:
        """The reply as JSON. A body of bytes is NDJSON. Raises RequestError if the server refuses."""
        headers = {"accept": JSON}
        if body is not None:
            headers["content-type"] = NDJSON if isinstance(body, bytes) else JSON
            body = body if isinstance(body, bytes) else orjson.dumps(body)
        target = f"{path}?{urlencode(params)}" if params else path
        for is_last in attempts() if patient else [True]:
            try:
                status, reply = self._send(method, target, headers, body)
            except TransportError as error:
                # A wrong address should fail at once, but a server that was there may be restarting.
                is_lost = self._has_answered and type(error) is elastic_transport.ConnectionError
                if is_last or not is_lost:
                    raise StoreError(self._describe(error)) from None
                continue
            if status not in BUSY:
                break
        if not 200 <= status < 300:
            raise self.refusal(status, reply)
        if not isinstance(reply, dict):
            raise StoreError(self._not_a_cluster())
        self._has_answered = True
        return reply

    def refusal(self, status: int, reply: object) -> RequestError:
        reason = cause_of(reply)[1] or "no reason given"
        if status == 401:
            message = f"{self.server} wants valid credentials. {self._remedy}"
        elif status == 403:
            message = f"{self.server} does not allow this: {reason}"
        elif status in BUSY:
            message = f"{self.server} is overloaded or lacks a node ({status}: {reason}). Try again later."
        elif not isinstance(reply, dict):
            message = f"{self._not_a_cluster()} Its status was {status}."
        else:
            message = f"{self.server} refused a request ({status}): {reason}"
        return RequestError(message, status, reply)

    def close(self) -> None:
        pass

    def _send(self, method: str, target: str, headers: dict[str, str], body: bytes | None) -> tuple[int, Any]:
        raise NotImplementedError

    def _not_a_cluster(self) -> str:
        return f"{self.server} does not answer as Elasticsearch does. Check the port and the path."

    def _describe(self, error: TransportError) -> str:
        if isinstance(error, elastic_transport.SerializationError):
            return self._not_a_cluster()
        if isinstance(error, elastic_transport.ConnectionTimeout):
            return f"{self.server} did not answer in time."
        cause = str(error.message)
        if isinstance(error, TlsError):
            if "certificate" in cause.lower() or "match" in cause:
                return (
                    f"The certificate of {self.server} cannot be verified: {cause}. "
                    "If your own authority signed it, name its PEM certificate in ESKNN_CA_FILE."
                )
            return f"No TLS connection to {self.server}: {cause}. Should the URL start with http://?"
        if "aborted" in cause and self.server.startswith("http:") and not self._has_answered:
            return f"{self.server} hung up. Should the URL start with https://?"
        return f"Cannot reach {self.server}. Is it running, and are the host and the port right?"


class DirectConnection(Connection):
    def __init__(self, address: Address, credentials: Credentials) -> None:
        self.server = address.server
        prefix = credentials.prefix
        self._remedy = f"Set {prefix}API_KEY, or {prefix}USER and {prefix}PASSWORD."
        authorization = address.authorization or credentials.authorization
        self._headers = {"authorization": authorization} if authorization else {}
        nodes = [
            node.replace(
                request_timeout=TIMEOUT_SECONDS,
                connections_per_node=32,
                ca_certs=credentials.ca_file if node.scheme == "https" else None,
            )
            for node in address.nodes
        ]
        # The transport's own retries do not wait, so they serve only to try each node once.
        self._transport = Transport(
            nodes, serializers={JSON: _Orjson()}, max_retries=len(nodes) - 1, retry_on_status=()
        )

    def close(self) -> None:
        self._transport.close()

    def _send(self, method: str, target: str, headers: dict[str, str], body: bytes | None) -> tuple[int, Any]:
        reply = self._transport.perform_request(method, target, headers=headers | self._headers, body=body)
        return reply.meta.status, reply.body


class ClientConnection(Connection):
    """Through a client that the user has set up, and will close."""

    def __init__(self, client: "Elasticsearch") -> None:
        self._client = client
        self.server = min(node.base_url for node in client.transport.node_pool.all())

    def _send(self, method: str, target: str, headers: dict[str, str], body: bytes | None) -> tuple[int, Any]:
        from elasticsearch import ApiError, UnsupportedProductError

        try:
            # Not through its transport, which does not know the client's credentials.
            reply = self._client.perform_request(method, target, headers=headers, body=body)
        except ApiError as error:
            if isinstance(error, UnsupportedProductError) or error.meta.status == 406:
                raise StoreError(f"This client refuses {self.server}. Give esknn the URL instead.") from None
            return error.meta.status, error.body
        return reply.meta.status, reply.body
