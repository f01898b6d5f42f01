"""Files that are written whole or not at all, and the array format of segments and models."""

import mmap
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray

from esknn.errors import StoreError

Arrays: TypeAlias = Mapping[str, NDArray[Any]]

_MAGIC = b"esknn\0\0\0"
_ALIGNMENT = 64


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a draft that takes the place of `path` only if the block ends without an error."""
    if path.exists() and not path.is_file():
        # A pipe or /dev/null cannot be swapped for a draft.
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    draft = path.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def save_arrays(path: Path, header: Mapping[str, Any], arrays: Arrays) -> None:
    """Write a magic word, the length of a JSON description, the description, then the raw arrays."""
    layout, position = {}, 0
    for name, array in arrays.items():
        layout[name] = {"dtype": array.dtype.str, "shape": array.shape, "offset": position}
        position = _aligned(position + array.nbytes)
    description = orjson.dumps({"header": header, "arrays": layout}, option=orjson.OPT_SERIALIZE_NUMPY)
    with replacing(path) as stream:
        stream.write(_MAGIC + len(description).to_bytes(8, "little") + description)
        for array in arrays.values():
            stream.write(bytes(-stream.tell() % _ALIGNMENT))
            stream.write(np.ascontiguousarray(array).data)


def load_arrays(path: Path) -> tuple[dict[str, Any], Arrays]:
    """The header and the memory-mapped arrays of a file from `save_arrays`."""
    try:
        with path.open("rb") as stream:
            # Copy-on-write, because numba compiles each kernel anew for read-only arrays.
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY)
        end = 16 + int.from_bytes(mapped[8:16], "little")
        description = orjson.loads(mapped[16:end])
        arrays = {
            name: np.ndarray(entry["shape"], entry["dtype"], mapped, _aligned(end) + entry["offset"])
            for name, entry in description["arrays"].items()
        }
    except (ValueError, TypeError, KeyError) as error:
        raise StoreError(f"{path} is damaged, or was not written by esknn.") from error
    return description["header"], arrays


def _aligned(position: int) -> int:
    return position + -position % _ALIGNMENT
