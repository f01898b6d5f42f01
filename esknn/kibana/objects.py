"""The saved objects: data views, searches and a dashboard, for Kibana or OpenSearch Dashboards.

Charts are classic visualisations, since OpenSearch Dashboards has no Lens.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import orjson
from xxhash import xxh3_64_hexdigest

from esknn.errors import EsknnError
from esknn.kibana.documents import DEFAULT_RESULTS
from esknn.kibana.results import index_of, results_name

if TYPE_CHECKING:
    from esknn.archive import Archive

SavedObject: TypeAlias = dict[str, Any]

NEIGHBOUR_COLUMNS = tuple(
    f"neighbour.{name}" for name in ("rank", "score", "id", "title", "categories", "terms")
)
_SUGGESTION_COLUMNS = ("id", "title", "status", "categories", "score", "recorded")
_VIEW_REFERENCE = "kibanaSavedObjectMeta.searchSourceJSON.index"

# A product refuses a stamp newer than itself, and runs every migration it ever had on an object with none.
_STAMPS = {
    "kibana": {"index-pattern": "8.0.0", "search": "8.0.0", "visualization": "8.5.0", "dashboard": "8.9.0"},
    "opensearch": {
        "index-pattern": "7.6.0",
        "search": "7.9.3",
        "visualization": "7.10.0",
        "dashboard": "7.9.3",
    },
}
_PANEL_VERSIONS = {"kibana": "8.9.0", "opensearch": "2.0.0"}


class _Panel(NamedTuple):
    """A place on the dashboard's grid, which is 48 wide."""

    shows: SavedObject
    x: int
    y: int
    w: int
    h: int


def saved_objects(
    archive: "Archive | None" = None, *, results: str | None = None, flavour: str = "kibana"
) -> list[SavedObject]:
    """The objects for a results index, given by name or URL, and a data view of an archive on a server."""
    if flavour not in _STAMPS:
        raise EsknnError(f"There is no flavour {flavour!r}. There are {' and '.join(_STAMPS)}.")
    results = results_name(results or DEFAULT_RESULTS)
    archived = archive and index_of(archive.store)
    by_category = _bars(
        results,
        "categories",
        "Suggestions by category and status",
        _aggregation("terms", "segment", field="categories", size=30, order="desc", orderBy="1"),
    )
    scores = _bars(
        results,
        "scores",
        "Scores of the best category",
        _aggregation("histogram", "segment", field="score", interval=0.05, min_doc_count=True),
    )
    suggestions = _search(results, "suggestion", _SUGGESTION_COLUMNS, [["recorded", "desc"]])
    neighbours = _search(
        results,
        "neighbour",
        ("id", *NEIGHBOUR_COLUMNS),
        [["recorded", "desc"], ["id", "asc"], ["neighbour.rank", "asc"]],
    )
    panels = [
        _Panel(by_category, 0, 0, 30, 14),
        _Panel(scores, 30, 0, 18, 14),
        _Panel(suggestions, 0, 14, 48, 16),
        _Panel(neighbours, 0, 30, 48, 18),
    ]
    objects = [
        _data_view(results),
        *([_data_view(archived.name)] if archived else []),
        *(panel.shows for panel in panels),
        _dashboard(results, panels, flavour),
    ]
    return [saved | _stamp(saved["type"], flavour) for saved in objects]


def to_ndjson(objects: Iterable[SavedObject]) -> bytes:
    return b"".join(orjson.dumps(saved, option=orjson.OPT_APPEND_NEWLINE) for saved in objects)


def object_id(index: str, role: str) -> str:
    """The same on every install, so that links last and installing again replaces."""
    name = index if re.fullmatch(r"[a-z0-9_-]{1,100}", index) else xxh3_64_hexdigest(index.encode())
    return f"esknn-{role}-{name}"


def _data_view(index: str) -> SavedObject:
    # With a time field, the time picker would hide all but the last 15 minutes.
    return _saved("index-pattern", object_id(index, "view"), {"title": index}, [])


def _search(index: str, kind: str, columns: Sequence[str], sort: list[list[str]]) -> SavedObject:
    attributes = {"title": f"{kind.capitalize()}s ({index})", "columns": list(columns), "sort": sort}
    return _on_documents("search", index, f"{kind}s", kind, attributes)


def _aggregation(type: str, schema: str, **params: Any) -> dict[str, Any]:
    return {"enabled": True, "type": type, "schema": schema, "params": params}


def _bars(index: str, role: str, title: str, buckets: Mapping[str, Any]) -> SavedObject:
    """A count of suggestions, stacked by status. Both products fill in the parameters that are left out."""
    aggregations = [
        _aggregation("count", "metric"),
        buckets,
        _aggregation("terms", "group", field="status", size=3, order="asc", orderBy="_key"),
    ]
    axis = {
        "id": "CategoryAxis-1",
        "type": "category",
        "position": "bottom",
        "show": True,
        "style": {},
        "scale": {"type": "linear"},
        "title": {},
        # By default, labels that would overlap are dropped.
        "labels": {"show": True, "filter": False, "rotate": 75, "truncate": 100},
    }
    state = {
        "title": f"{title} ({index})",
        "type": "histogram",
        "aggs": [{"id": str(number), **entry} for number, entry in enumerate(aggregations, 1)],
        "params": {"type": "histogram", "categoryAxes": [axis]},
    }
    attributes = {"title": state["title"], "visState": _json(state), "uiStateJSON": "{}"}
    return _on_documents("visualization", index, role, "suggestion", attributes)


def _on_documents(type: str, index: str, role: str, kind: str, attributes: dict[str, Any]) -> SavedObject:
    source = _source(f'kind:"{kind}"', indexRefName=_VIEW_REFERENCE)
    view = {"name": _VIEW_REFERENCE, "type": "index-pattern", "id": object_id(index, "view")}
    return _saved(type, object_id(index, role), {**attributes, "description": "", **source}, [view])


def _dashboard(index: str, panels: Sequence[_Panel], flavour: str) -> SavedObject:
    layout, references = [], []
    for number, (shows, *place) in enumerate(panels):
        key, name = str(number), f"panel_{number}"
        layout.append(
            {
                "version": _PANEL_VERSIONS[flavour],
                "type": shows["type"],
                "gridData": {**dict(zip("xywh", place, strict=True)), "i": key},
                "panelIndex": key,
                "embeddableConfig": {},
                "panelRefName": name,
            }
        )
        # Kibana looks a panel's reference up behind its key, and OpenSearch Dashboards by the bare name.
        reference = f"{key}:{name}" if flavour == "kibana" else name
        references.append({"name": reference, "type": shows["type"], "id": shows["id"]})
    attributes = {
        "title": f"esknn ({index})",
        "description": 'Suggested categories and their precedents. For one article, search for id:"ITS ID".',
        "panelsJSON": _json(layout),
        "optionsJSON": _json({"useMargins": True, "hidePanelTitles": False}),
        "timeRestore": False,
        **_source(""),
    }
    return _saved("dashboard", object_id(index, "dashboard"), attributes, references)


def _source(query: str, **more: str) -> dict[str, Any]:
    source = {"query": {"query": query, "language": "kuery"}, "filter": [], **more}
    return {"kibanaSavedObjectMeta": {"searchSourceJSON": _json(source)}}


def _saved(type: str, id: str, attributes: dict[str, Any], references: list[dict[str, str]]) -> SavedObject:
    return {"type": type, "id": id, "attributes": attributes, "references": references}


def _stamp(type: str, flavour: str) -> dict[str, Any]:
    version = _STAMPS[flavour][type]
    if flavour == "kibana":
        return {"coreMigrationVersion": "8.8.0", "typeMigrationVersion": version}
    return {"migrationVersion": {type: version}}


def _json(value: object) -> str:
    return orjson.dumps(value).decode()
