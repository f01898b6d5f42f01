"""The catalogs of all segments end to end, as search needs them, kept from one commit to the next."""

import threading
from collections.abc import Mapping

import numpy as np

from esknn.corpus import Catalog, Labels, Strings

_SPARE_ROWS = 50_000
_SPARE_ITEMS = 1_000_000


class Shelf:
    """Copying a million articles' catalog would cost more than a search, so new segments are appended.

    What is on the shelf never changes, and earlier snapshots keep reading it. The rows of segments that
    have gone stay unused, until the room runs out and the shelf is laid anew.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._room = Catalog.concatenate([])
        self._rows = 0
        self._first_rows: dict[str, int] = {}

    def place(self, catalogs: Mapping[str, Catalog]) -> tuple[Catalog, list[int]]:
        """A catalog that holds each of these, known by their files' names, and where each starts."""
        with self._lock:
            if not all(name in self._first_rows or self._append(name, new) for name, new in catalogs.items()):
                self._lay(catalogs)
            return self._room.first(self._rows), [self._first_rows[name] for name in catalogs]

    def _lay(self, catalogs: Mapping[str, Catalog]) -> None:
        categories = tuple(sorted({name for one in catalogs.values() for name in one.labels.categories}))
        offsets = np.full(_SPARE_ROWS + 1, _SPARE_ITEMS)
        spare = Catalog(
            Strings(np.zeros(_SPARE_ITEMS, np.uint8), offsets),
            Labels(categories, offsets, np.zeros(_SPARE_ITEMS, np.int32)),
            np.zeros(_SPARE_ROWS, np.int32),
            np.zeros(_SPARE_ROWS, np.uint64),
        )
        self._room = Catalog.concatenate([*catalogs.values(), spare])
        self._rows, self._first_rows = 0, {}
        for name, catalog in catalogs.items():
            self._first_rows[name] = self._rows
            self._rows += len(catalog)

    def _append(self, name: str, new: Catalog) -> bool:
        """False if there is no room, or no column for one of its categories."""
        room, start, stop = self._room, self._rows, self._rows + len(new)
        columns = new.labels.columns_in(room.labels.categories)
        packed = [
            (room.ids.data, room.ids.offsets, new.ids.data, new.ids.offsets),
            (room.labels.columns, room.labels.offsets, columns, new.labels.offsets),
        ]
        if stop > len(room) or (columns < 0).any():
            return False
        if any(offsets[start] + len(added) > len(items) for items, offsets, added, _ in packed):
            return False
        for items, offsets, added, added_offsets in packed:
            items[offsets[start] : offsets[start] + len(added)] = added
            offsets[start + 1 : stop + 1] = offsets[start] + added_offsets[1:]
        room.days[start:stop], room.fingerprints[start:stop] = new.days, new.fingerprints
        self._first_rows[name], self._rows = start, stop
        return True
