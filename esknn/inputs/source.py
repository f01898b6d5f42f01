"""What every file and folder of articles shares: its options, its place, and what it does with a bad one."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from esknn.articles import Article
from esknn.dates import DATE_ORDERS
from esknn.errors import InputError
from esknn.inputs.records import field_names

log = logging.getLogger("esknn")

WHAT_IS_READ = "esknn reads JSON Lines, JSON, CSV, TSV, xlsx, text files and folders of text files"
_INVALID_SHOWN = 100


class FileError(InputError):
    """A fault of the whole file, such as unclear columns. Passing over one article would not help."""


@dataclass(frozen=True)
class Options:
    """See `read`."""

    fields: Mapping[str, str]
    encoding: str | None
    category_separator: str | None
    date_order: str | None
    sheet: str | None
    skip_invalid: bool

    def __post_init__(self) -> None:
        field_names(self.fields)
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f"The date order is one of {', '.join(DATE_ORDERS)}, not {self.date_order!r}.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(
                f"There is no encoding {self.encoding!r}. Usual ones are utf-8, cp932, euc-jp and utf-16."
            ) from None


class Source(ABC):
    """Articles that are read anew each time that they are iterated."""

    def __init__(self, name: str, options: Options) -> None:
        self.name = name
        self.options = options
        self.invalid = 0
        self.part = name
        """What is being read: the file, or one sheet or file in it."""
        self.unit = "line"
        self.position = 0
        """The line or row of the present article, or 0."""
        self.encoding = "utf_8"
        self._count = 0

    @abstractmethod
    def _articles(self) -> Iterator[Article]: ...

    @abstractmethod
    def _share_read(self) -> float:
        """Between 0 and 1, and 0 if it is not known."""

    def __iter__(self) -> Iterator[Article]:
        self.invalid = self.position = self._count = 0
        for article in self._articles():
            self._count += 1
            yield article
        if self.invalid:
            log.warning("Skipped %s invalid in %s.", f"{self.invalid:,}", self.name)
        elif not self._count:
            log.warning("%s holds no article.", self.name)

    def __length_hint__(self) -> int:
        share = self._share_read()
        return round(self._count / share) if share else 0

    def renames(self) -> list[tuple[str, str]]:
        """The renames of categories, if this is an archive: a copy of it should know them too."""
        return []

    def error(self, cause: object) -> InputError:
        """An error at the present place."""
        position = f", {self.unit} {self.position}" if self.position else ""
        return InputError(f"{self.part}{position}: {cause}.")

    def reject(self, cause: object) -> None:
        """Stop at a bad article, or count it and go on."""
        error = self.error(cause)
        if isinstance(cause, FileError):
            raise error from None
        if not self.options.skip_invalid:
            raise InputError(f"{error} --skip-invalid passes over such articles.") from None
        self.invalid += 1
        if self.invalid <= _INVALID_SHOWN:
            log.warning("%s", error)
