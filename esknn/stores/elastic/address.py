"""Where an index is, and what the environment says about who may use it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from elastic_transport import NodeConfig
from elastic_transport.client_utils import basic_auth_to_header, parse_cloud_id, url_to_node_config

from esknn.errors import StoreError

_FORM = "An index URL looks like http://localhost:9200/news or https://node1:9200,node2:9200/prefix/news."


@dataclass(frozen=True)
class Credentials:
    authorization: str | None = field(default=None, repr=False)
    """The value of the HTTP header."""
    ca_file: str | None = None
    prefix: str = "ESKNN_"
    """Of the variables that they came from, for messages."""

    @classmethod
    def from_environment(cls, prefixes: Sequence[str] = ("ESKNN_",)) -> Self:
        """API_KEY, or USER and PASSWORD, under the first prefix that has any; and likewise CA_FILE."""

        def first_with(*names: str) -> str:
            return next((p for p in prefixes if any(os.environ.get(p + n) for n in names)), prefixes[-1])

        ca_variable = first_with("CA_FILE") + "CA_FILE"
        ca_file = os.environ.get(ca_variable) and str(Path(os.environ[ca_variable]).expanduser())
        if ca_file and not Path(ca_file).is_file():
            raise StoreError(f"{ca_variable} names {ca_file}, which is not a file.")
        prefix = first_with("API_KEY", "USER", "PASSWORD")
        return cls(_authorization(prefix), ca_file or None, prefix)


@dataclass(frozen=True)
class Address:
    nodes: tuple[NodeConfig, ...] = field(repr=False)
    server: str
    """The URL up to the index, without credentials."""
    index: str
    authorization: str | None = field(repr=False)
    """From a user and password in the URL."""

    @classmethod
    def parse(cls, url: str) -> Self:
        """No message repeats the URL, which may hold a password."""
        scheme, _, rest = url.strip().partition("://")
        scheme, (login, _, rest) = scheme.lower(), rest.rpartition("@")
        if "/" in login:
            raise StoreError(f"Write / in a password as %2F, and @ in a path as %40. {_FORM}")
        if scheme == "cloud":
            scheme, rest = "https", f"{_cloud_host()}/{rest.lstrip('/')}"
        hosts, *path = rest.rstrip("/").split("/")
        if scheme not in ("http", "https") or "?" in rest or "#" in rest:
            raise StoreError(f"The URL is not that of an index. {_FORM}")
        if not path:
            raise StoreError(f"The URL names a server but no index. {_FORM}")
        prefix = "".join(f"/{part}" for part in path[:-1] if part)
        try:
            nodes = tuple(url_to_node_config(f"{scheme}://{host}{prefix}", True) for host in hosts.split(","))
        except ValueError:
            raise StoreError(f"The URL's host or port cannot be read. {_FORM}") from None
        user, _, password = login.partition(":")
        authorization = basic_auth_to_header((unquote(user), unquote(password))) if login else None
        return cls(nodes, f"{scheme}://{hosts}{prefix}", unquote(path[-1]), authorization)


def _authorization(prefix: str) -> str | None:
    user, password = os.environ.get(f"{prefix}USER"), os.environ.get(f"{prefix}PASSWORD")
    if key := os.environ.get(f"{prefix}API_KEY", "").strip():
        if not (key.isascii() and key.isprintable()):
            raise StoreError(f"{prefix}API_KEY must be the encoded key, on one line.")
        return f"ApiKey {key}"
    if bool(user) != bool(password):
        raise StoreError(f"Set both {prefix}USER and {prefix}PASSWORD, or neither.")
    return basic_auth_to_header((user, password)) if user and password else None


def _cloud_host() -> str:
    try:
        address = parse_cloud_id(os.environ.get("ESKNN_CLOUD_ID", "")).es_address
    except ValueError:
        address = None
    if address is None:
        raise StoreError("A cloud:// URL needs the deployment's Cloud ID in ESKNN_CLOUD_ID.")
    return "{}:{}".format(*address)
