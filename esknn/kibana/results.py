"""Writing to a results index, and reading back what is there."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from esknn.errors import StoreError
from esknn.kibana.documents import (
    MARK,
    RESULTS_FORMAT,
    neighbour_documents,
    neighbour_key,
    results_index,
)
from esknn.stores.base import Store, check_format
from esknn.stores.elastic.address import Address
from esknn.stores.elastic.connection import Json, RequestError
from esknn.stores.elastic.index import Action, Index


def index_of(store: Store[Any]) -> Index | None:
    """None for an archive in a folder."""
    return getattr(store, "index", None)


def results_name(results: str) -> str:
    """`results` is the name or the URL of an index."""
    return Address.parse(results).index if "://" in results else results


class Results:
    def __init__(self, results: str, archive: Index | None, inputs: Sequence[Index]) -> None:
        """A bare name is an index beside the archive, or else beside the first input. Sends nothing yet."""
        known = [archive, *inputs] if archive else list(inputs)
        if "://" in results:
            server = Address.parse(results).server
            known = [index for index in known if index.connection.server == server]
        elif not known:
            raise StoreError(
                "The archive is a folder, so --record needs a server: "
                f"add --results http://localhost:9200/{results}."
            )
        name = results_name(results)
        for index in known:
            if any(fnmatchcase(name, pattern) for pattern in index.name.split(",")):
                raise StoreError(
                    f"Results in {name} would be read back from {index.location}. Use --results."
                )
        self._owns_connection = not known or "@" in results
        # The archive's credentials go to the archive's server alone.
        prefixes = ("ESKNN_RESULTS_",) if archive else ("ESKNN_RESULTS_", "ESKNN_")
        self.index = (
            Index.at(results, prefixes=prefixes)
            if self._owns_connection
            else Index(known[0].connection, name)
        )

    def prepare(self) -> None:
        """Create the index, or make sure that the one of this name holds results."""
        if self.index.fields("kind") is None:
            self.index.create(results_index())
        for described in self.index.request("GET", "_mapping").values():
            found = described["mappings"].get("_meta", {}).get(MARK)
            if found is None:
                raise StoreError(
                    f"{self.index.location} is not a results index, so esknn will not write to it. "
                    "Name another with --results."
                )
            check_format(self.index.location, found["format"], RESULTS_FORMAT)

    def suggestions(self, ids: Iterable[str]) -> dict[str, Json]:
        """Those that are recorded. They come whole, since the server is slower to leave a field out."""
        return {document["_id"]: document["_source"] for document in self.index.get(list(ids))}

    def write(self, suggestions: Mapping[str, Mapping[str, Any]]) -> None:
        """Neighbours go first, so that a suggestion in the index vouches for all of its own."""
        neighbours = [
            Action.of("index", neighbour_key(id, document["neighbour"]["rank"]), document)
            for id, suggestion in suggestions.items()
            for document in neighbour_documents(suggestion)
        ]
        surplus = [
            Action.of("delete", neighbour_key(id, rank + 1))
            for id, earlier in self.suggestions(suggestions).items()
            for rank in range(len(suggestions[id]["neighbours"]), len(earlier.get("neighbours", ())))
        ]
        self.index.bulk(neighbours + surplus)
        self.index.bulk(Action.of("index", id, document) for id, document in suggestions.items())

    def show(self) -> None:
        """Let searches see it all now. Without the privilege for that, they will in a second."""
        try:
            self.index.refresh()
        except RequestError as error:
            if error.status != 403:
                raise

    def close(self) -> None:
        if self._owns_connection:
            self.index.close()
