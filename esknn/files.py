"""Files that are written whole or not at all, and the array format of segments and models."""

import errno
import mmap
import os
import secrets
import struct
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
import orjson
from numpy.typing import NDArray
from xxhash import xxh3_64, xxh3_64_intdigest

from esknn.errors import DamagedError

Arrays: TypeAlias = Mapping[str, NDArray[Any]]

_MAGIC = b"esknn\0\0\0"
# The magic word, a checksum of all that follows, the file's modification time, the description's length.
_PREAMBLE = struct.Struct("<8sQqQ")
_ALIGNMENT = 64
# A second in the past, which no later change can be stamped with, however coarse the system's clock.
_STAMP_AGE = 10**9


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
        if error.errno in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT) or error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def save_arrays(path: Path, header: Mapping[str, Any], arrays: Arrays) -> None:
    """Write the preamble, a JSON description, then the raw arrays."""
    layout, position = {}, 0
    for name, array in arrays.items():
        layout[name] = {"dtype": array.dtype.str, "shape": array.shape, "offset": position}
        position = _aligned(position + array.nbytes)
    description = orjson.dumps({"header": header, "arrays": layout}, option=orjson.OPT_SERIALIZE_NUMPY)
    pieces: list[bytes | memoryview] = [description]
    position = _PREAMBLE.size + len(description)
    for array in arrays.values():
        pieces += [bytes(-position % _ALIGNMENT), np.ascontiguousarray(array).data]
        position = _aligned(position) + array.nbytes
    checksum = xxh3_64()
    for piece in pieces:
        checksum.update(piece)
    stamp = time.time_ns() - _STAMP_AGE
    with replacing(path) as stream:
        stream.write(_PREAMBLE.pack(_MAGIC, checksum.intdigest(), stamp, len(description)))
        stream.writelines(pieces)
    os.utime(path, ns=(stamp, stamp))


def load_arrays(path: Path) -> tuple[dict[str, Any], Arrays]:
    """The header and the memory-mapped arrays of a file from `save_arrays`."""
    try:
        with path.open("rb") as stream:
            # Copy-on-write, because numba compiles each kernel anew for read-only arrays.
            mapped = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY)
            modified = os.fstat(stream.fileno()).st_mtime_ns
        magic, checksum, stamp, length = _PREAMBLE.unpack_from(mapped)
        # Reading a gigabyte would slow every start, so only a file that was touched or copied is checked.
        if magic != _MAGIC or (
            modified != stamp and xxh3_64_intdigest(memoryview(mapped)[_PREAMBLE.size :]) != checksum
        ):
            raise ValueError("wrong checksum")
        end = _PREAMBLE.size + length
        description = orjson.loads(mapped[_PREAMBLE.size : end])
        arrays = {
            name: np.ndarray(entry["shape"], entry["dtype"], mapped, _aligned(end) + entry["offset"])
            for name, entry in description["arrays"].items()
        }
    except FileNotFoundError as error:
        raise DamagedError(f"{path} is missing.") from error
    except (ValueError, TypeError, KeyError, struct.error) as error:
        raise DamagedError(f"{path} is damaged, or was not written by esknn.") from error
    return description["header"], arrays


def _aligned(position: int) -> int:
    return position + -position % _ALIGNMENT
