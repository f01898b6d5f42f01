"""An index seen as articles: which documents count, and where their fields are."""

from collections.abc import Mapping

from esknn.errors import StoreError
from esknn.stores.elastic.index import Index
from esknn.stores.elastic.mappings import identity_meta
from esknn.stores.elastic.views.base import View
from esknn.stores.elastic.views.foreign import ForeignView
from esknn.stores.elastic.views.own import OwnView

__all__ = ["OwnView", "View", "open_view"]


def open_view(
    index: Index,
    fields: Mapping[str, str] | None = None,
    filter: str | None = None,
    labelled_only: bool = False,
) -> View:
    """`labelled_only` opens it as an archive. Otherwise it is an input, which needs no categories."""
    capabilities = index.fields()
    if not capabilities or not capabilities["indices"]:
        raise StoreError(f"There is no index at {index.location}.")
    if not identity_meta(capabilities):
        return ForeignView(index, capabilities, filter or None, fields or {}, labelled_only)
    if labelled_only and any(part != name for part, name in (fields or {}).items()):
        raise StoreError(f"esknn created {index.location} and knows its fields. Leave out --archive-fields.")
    return OwnView(index, capabilities, filter or None)
