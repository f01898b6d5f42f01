"""From what the user typed to the store that serves it."""

import os
from pathlib import Path
from typing import Any

from esknn.stores.base import Store
from esknn.stores.embedded import EmbeddedStore


def open_store(location: str | os.PathLike[str]) -> Store[Any]:
    return EmbeddedStore(Path(location).expanduser())
