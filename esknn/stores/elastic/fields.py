"""The fields of someone else's index, and messages for those that are mistyped."""

import re
from difflib import get_close_matches
from fnmatch import fnmatchcase

from esknn.errors import StoreError
from esknn.stores.elastic.connection import Json

_CONTAINERS = {"object", "nested"}
_MOST_LISTED = 80
# Phrases, ranges and patterns, in which a colon does not follow a field.
_LITERAL = re.compile(r'"(?:\\.|[^"\\])*"|[\[{][^\]}]*[\]}]|/(?:\\.|[^/\\])*/')
_NAMED = re.compile(r"_exists_\s*:\s*([^\s()]+)|(?<![^\s(])[-+!]?((?:\\.|[^\s():\\])+)\s*:")


class Fields:
    def __init__(self, location: str, capabilities: Json) -> None:
        self._location = location
        self._fields: dict[str, Json] = capabilities["fields"]

    def __contains__(self, name: str) -> bool:
        return bool(self.types(name) - _CONTAINERS)

    def types(self, name: str) -> set[str]:
        """More than one if the indices behind an alias disagree."""
        return set(self._fields.get(name, ()))

    def require(self, name: str, purpose: str) -> None:
        if name in self:
            return
        names = sorted(name for name in self._fields if name in self and not name.startswith("_"))
        close = [inner for inner in names if inner.startswith(f"{name}.")] or get_close_matches(
            name, names, 1
        )
        guess = f" Did you mean {close[0]}?" if close else ""
        listed = ", ".join(names[:_MOST_LISTED]) + (", …" if len(names) > _MOST_LISTED else "")
        raise StoreError(
            f"{self._location} has no field {name} {purpose}.{guess} Its fields are: {listed or 'none'}."
        )

    def check_query(self, query: str) -> None:
        """The server takes a mistyped field for an empty one, so `NOT embargod:true` would hide nothing."""
        unquoted = _LITERAL.sub(" ", query)
        if "：" in unquoted or "=" in re.sub("[<>]=", "", unquoted):
            raise StoreError(f"In the query {query!r}, write field:value with a plain colon, or use quotes.")
        if operator := re.search(r"(?<![^\s(])(and|or|not)\s", unquoted):
            raise StoreError(
                f"In the query {query!r}, write {operator[1].upper()} in capitals, or use quotes."
            )
        for names in _NAMED.findall(unquoted):
            name = "".join(names).replace("\\", "")
            if not any(fnmatchcase(known, name) for known in self._fields):
                self.require(name, f"for the query {query!r}")

    def source_path(self, name: str) -> str:
        """Where `_source` holds a field's value: for a multi-field such as body.ja, at its parent."""
        parent = name.rpartition(".")[0]
        return parent if parent in self else name

    def nested_path(self, name: str) -> str | None:
        parts = name.split(".")
        parents = (".".join(parts[:length]) for length in range(len(parts) - 1, 0, -1))
        return next((parent for parent in parents if "nested" in self.types(parent)), None)

    def exact(self, name: str) -> str | None:
        """The field, or a multi-field of it, that holds whole values and can be aggregated."""
        related = (other for other in self._fields if self.source_path(other) == self.source_path(name))
        for candidate in (name, *related):
            kinds = self._fields[candidate]
            if "text" not in kinds and all(kind["aggregatable"] for kind in kinds.values()):
                return candidate
        return None
