"""Input that arrives over time, such as a pipe from `tail -f`."""

import threading
from collections.abc import Iterable, Iterator
from queue import Queue
from typing import NamedTuple, TypeVar

Item = TypeVar("Item")

_MOST_WAITING = 8192


class _End(NamedTuple):
    error: BaseException | None


def in_bursts(items: Iterable[Item]) -> Iterator[list[Item]]:
    """All that has arrived each time that more is asked for: single items of a trickle, many of a flood."""
    arrived: Queue[Item | _End] = Queue(_MOST_WAITING)

    def receive() -> None:
        try:
            for item in items:
                arrived.put(item)
        except BaseException as error:
            arrived.put(_End(error))
        else:
            arrived.put(_End(None))

    threading.Thread(target=receive, name="esknn-reader", daemon=True).start()
    while True:
        taken = [arrived.get(), *(arrived.get() for _ in range(arrived.qsize()))]
        if burst := [item for item in taken if not isinstance(item, _End)]:
            yield burst
        if isinstance(end := taken[-1], _End):
            if end.error:
                raise end.error
            return
