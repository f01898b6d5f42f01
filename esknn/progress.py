"""How long work reports its progress. The library is silent; the command line draws bars."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol


class Advance(Protocol):
    def __call__(self, done: int, total: int | None = None) -> None:
        """Count `done` more units, with a better estimate of the total if there is one."""


def ignore(done: int, total: int | None = None) -> None:
    pass


class Progress:
    """Subclass this and override `task` to follow along."""

    @contextmanager
    def task(self, description: str, total: int | None = None, unit: str = "articles") -> Iterator[Advance]:
        yield ignore
