"""Where articles come from."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import length_hint

from esknn.articles import Article
from esknn.inputs.jsonl import JsonLines

__all__ = ["Inputs", "read"]


class Inputs:
    """The articles of several sources, one after another. `length_hint` estimates their number."""

    def __init__(self, sources: Sequence[Iterable[Article]]) -> None:
        self.sources = sources

    def __iter__(self) -> Iterator[Article]:
        return chain.from_iterable(self.sources)

    def __length_hint__(self) -> int:
        return sum(map(length_hint, self.sources))


def read(
    *inputs: str | os.PathLike[str], fields: Mapping[str, str] | None = None, skip_invalid: bool = False
) -> Inputs:
    """Articles from JSON Lines files, plain or gzipped, or from `-` for standard input.

    `fields` gives the input's own names for id, title, body, categories and date.
    A bad line raises InputError, unless `skip_invalid` has it logged and passed over.
    """
    return Inputs([JsonLines(os.fspath(source), fields, skip_invalid) for source in inputs])
