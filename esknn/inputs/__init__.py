"""Where articles come from."""

import os
from collections.abc import Iterator, Mapping, Sequence
from operator import length_hint
from pathlib import Path

from esknn.articles import Article
from esknn.inputs.files import STANDARD_INPUT, File, Folder
from esknn.inputs.source import Options, Source

__all__ = ["Inputs", "read"]


class Inputs:
    """The articles of several sources, one after another. `length_hint` estimates their number."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.present: Source | None = None
        """The source of the latest article, which knows its line."""

    def __iter__(self) -> Iterator[Article]:
        for source in self.sources:
            self.present = source
            yield from source

    def __length_hint__(self) -> int:
        return sum(map(length_hint, self.sources))

    @property
    def is_live(self) -> bool:
        """Whether articles come from a pipe or a terminal, and so should be answered as they arrive."""
        return any(isinstance(source, File) and source.is_live for source in self.sources)

    @property
    def invalid(self) -> int:
        """How many bad articles have been passed over."""
        return sum(source.invalid for source in self.sources)


def read(
    *inputs: str | os.PathLike[str],
    fields: Mapping[str, str] | None = None,
    encoding: str | None = None,
    category_separator: str | None = None,
    date_order: str | None = None,
    sheet: str | None = None,
    query: str | None = None,
    skip_invalid: bool = False,
) -> Inputs:
    """Articles from JSON Lines, JSON, CSV, TSV, xlsx or text files, folders, index URLs, or `-`.

    `fields` gives the input's own names for id, title, body, categories and date.
    `encoding` is detected by default. `category_separator` is the only one at which a cell is split,
    and "" splits none. `date_order` is ymd, dmy or mdy. `sheet` is the one to read of a workbook.
    `query` is a query string that picks the documents of an index.
    A bad article raises InputError, unless `skip_invalid` has it logged and passed over.
    """
    options = Options(fields or {}, encoding, category_separator, date_order, sheet, skip_invalid)
    return Inputs([_source(os.fspath(location), options, query) for location in inputs])


def _source(location: str, options: Options, query: str | None) -> Source:
    if location.lower().startswith(("http://", "https://", "cloud://")):
        from esknn.inputs.index import IndexInput

        return IndexInput(location, options, query)
    is_folder = location not in ("", STANDARD_INPUT) and Path(location).expanduser().is_dir()
    return Folder(location, options) if is_folder else File(location, options)
