"""The documents of an index or alias as articles: an archive of esknn's, or anyone's."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cached_property

from esknn.articles import Article
from esknn.errors import InputError
from esknn.inputs.source import Options, Source
from esknn.stores.elastic.address import Address
from esknn.stores.elastic.index import Index
from esknn.stores.elastic.views import OwnView, View, open_view
from esknn.stores.elastic.writer import read_renames

_PREFIX = "ESKNN_INPUT_"


class IndexInput(Source):
    """Read as of one moment, a page at a time. Nothing is ever written."""

    def __init__(self, url: str, options: Options, query: str | None) -> None:
        address = Address.parse(url)
        super().__init__(f"{address.server}/{address.index}", options)
        self.server = address.server
        self.prefixes: tuple[str, ...] = (_PREFIX, "ESKNN_")
        """Of the variables that may hold its credentials."""
        self._url = url
        self._query = query
        self._total = 0

    @cached_property
    def index(self) -> Index:
        return Index.at(self._url, prefixes=self.prefixes)

    def renames(self) -> list[tuple[str, str]]:
        return read_renames(self.index) if isinstance(self._view(), OwnView) else []

    def _view(self) -> View:
        return open_view(self.index, self.options.fields, self._query)

    def _articles(self) -> Iterator[Article]:
        view = self._view()
        self._total = view.count()
        with closing(view.hits()) as pages:
            for page in pages:
                for hit in page:
                    self.part = f"{self.name}, document {hit['_id']}"
                    try:
                        article = view.article(hit)
                    except InputError as error:
                        self.reject(error)
                    else:
                        yield article

    def _share_read(self) -> float:
        return (self._count + self.invalid) / self._total if self._total else 0


def relate_to_archive(sources: Iterable[object], archive: str, fields: Mapping[str, str] | None) -> None:
    """An input on another server must not get the archive's credentials. Its own index has its fields."""
    address = Address.parse(archive)
    for source in (source for source in sources if isinstance(source, IndexInput)):
        if source.server != address.server:
            source.prefixes = (_PREFIX,)
        elif source.name == f"{address.server}/{address.index}" and fields and not source.options.fields:
            source.options = replace(source.options, fields=fields)
