"""Compiled loops, and the threads that run them on every core."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice, pairwise
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Keys: TypeAlias = NDArray[np.uint64]
Flags: TypeAlias = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKER = "esknn-worker"


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """numba's own cache sets up the whole compiler before it loads anything, which doubles start-up time."""

    def load_overload(self, sig: object, target_context: object) -> object:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: Function, **options: object) -> Function:
    """Compile a loop. It releases the GIL, so plain threads run it in parallel."""
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # With nowhere to write, as in a locked-down container, each process compiles for itself.
    with suppress(RuntimeError):
        compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


def vector_kernel(function: Function) -> Function:
    """A kernel that may reorder floating-point sums, which lets them vectorise."""
    return kernel(function, fastmath={"reassoc", "contract", "nsz"})


def inner_kernel(function: Function) -> Function:
    """A kernel that allocates nothing and that only kernels call.

    It counts no references, over which threads would contend, and compiles faster for having no wrapper.
    """
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


def thread_count() -> int:
    """The cores that this process may use, or NUMBA_NUM_THREADS."""
    return int(numba.config.NUMBA_NUM_THREADS)


def map_ahead(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` on every core, in order, reading only a few items ahead so that memory stays flat."""
    remaining = iter(items)
    first = list(islice(remaining, 2))
    if len(first) < 2 or threading.current_thread().name.startswith(_WORKER):
        # One item needs no thread, and a worker's fellows already keep the other cores busy.
        yield from map(function, chain(first, remaining))
        return
    items, threads = chain(first, remaining), thread_count()
    del first
    pool = ThreadPoolExecutor(threads, _WORKER)
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_ranges(function: Callable[[int, int], Result], count: int, *, at_least: int = 1) -> list[Result]:
    """Call `function(start, stop)` on one share of `range(count)` a core, each of `at_least` items."""
    shares = min(thread_count(), count // at_least)
    if shares <= 1:
        return [function(0, count)]
    bounds = [count * share // shares for share in range(shares + 1)]
    return list(map_ahead(lambda span: function(*span), pairwise(bounds)))


def offsets_of(sizes: Iterable[int] | Integers) -> Integers:
    """Where each of a series of packed items starts, and where the last one ends."""
    counted = sizes if isinstance(sizes, np.ndarray) else np.fromiter(sizes, np.int64)
    offsets = np.zeros(len(counted) + 1, np.int64)
    np.cumsum(counted, out=offsets[1:])
    return offsets


@kernel
def gather(offsets: Integers, rows: Integers) -> tuple[Integers, Integers]:
    """For some rows of a packed array: their new offsets, and the old position of each of their items."""
    gathered = np.zeros(len(rows) + 1, np.int64)
    for index, row in enumerate(rows):
        gathered[index + 1] = gathered[index] + offsets[row + 1] - offsets[row]
    positions = np.empty(gathered[-1], np.int64)
    for index, row in enumerate(rows):
        for step in range(gathered[index + 1] - gathered[index]):
            positions[gathered[index] + step] = offsets[row] + step
    return gathered, positions


def join_offsets(parts: Iterable[Integers]) -> Integers:
    """The offsets of packed arrays laid end to end."""
    listed = list(parts)
    joined = np.empty(sum(len(part) - 1 for part in listed) + 1, np.int64)
    joined[0] = row = 0
    for part in listed:
        np.add(part[1:], joined[row], out=joined[row + 1 : row + len(part)])
        row += len(part) - 1
    return joined
