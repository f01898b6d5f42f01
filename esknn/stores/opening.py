"""From what the user typed to the store that serves it."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from esknn.errors import StoreError
from esknn.stores.base import Store

if TYPE_CHECKING:
    from elasticsearch import Elasticsearch


def is_url(location: object) -> bool:
    return isinstance(location, str) and "://" in location


def open_store(
    location: str | os.PathLike[str],
    *,
    fields: Mapping[str, str] | None = None,
    filter: str | None = None,
    retrieval: str | None = None,
    shards: int | None = None,
    replicas: int | None = None,
    client: "Elasticsearch | None" = None,
) -> Store[Any]:
    """Each kind of store is imported only when it is wanted."""
    if client is not None or is_url(location):
        from esknn.stores.elastic.index import Index
        from esknn.stores.elastic.store import ElasticStore

        index = Index.at(str(location), client)
        return ElasticStore(
            index, fields=fields, filter=filter, retrieval=retrieval, shards=shards, replicas=replicas
        )
    if re.match(r"https?:|[^/\\]{2,}:\d+/|[^/\\]+:.*@", str(location)):
        raise StoreError("An index URL starts with http:// or https://, as in http://localhost:9200/news.")
    for_indices = {
        "--archive-fields": bool(fields),
        "--filter": bool(filter),
        "--retrieval": retrieval not in (None, "exact"),
        "--shards": shards is not None,
        "--replicas": replicas is not None,
    }
    if given := [name for name, is_given in for_indices.items() if is_given]:
        raise StoreError(f"{given[0]} is for an archive at an index URL, and {location} is a folder.")
    from esknn.stores.embedded import EmbeddedStore

    return EmbeddedStore(Path(location).expanduser())
