"""What every analyzer does, and the last step that they share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from esknn.analyzers.characters import NEWLINE
from esknn.articles import Article
from esknn.compute import Flags, Integers, kernel
from esknn.corpus.terms import SPACE, TITLE_MARK, Terms

# Keeps every term within the 255 UTF-16 units at which Elasticsearch's tokenizer would split it.
MAX_TERM_LENGTH = 100

_MARK = ord(TITLE_MARK)


class Analyzer(ABC):
    name: str

    def dictionary_version(self) -> str | None:
        """The version of the dictionary that decides the terms, if there is one."""
        return None

    @abstractmethod
    def analyse(self, articles: Sequence[Article]) -> Terms: ...


class WordAnalyzer(Analyzer):
    """One whose terms are pieces of the text."""

    marks_titles: ClassVar[bool] = False

    def analyse(self, articles: Sequence[Article]) -> Terms:
        return self.terms_of([text for article in articles for text in (article.title, article.body)])

    def terms_of(self, texts: Sequence[str]) -> Terms:
        """`texts` holds a title and then a body for each article."""
        points, meaningful = self._segment(texts)
        return Terms(*_collect(points, meaningful, len(texts) // 2, self.marks_titles))

    @abstractmethod
    def _segment(self, texts: Sequence[str]) -> tuple[Integers, Flags]:
        """Code points with spaces between words and a newline after each text, and a flag for each point.

        A word with no flagged point is dropped.
        """


@kernel
def _collect(
    points: Integers, meaningful: Flags, articles: int, marks_titles: bool
) -> tuple[Integers, Integers]:
    """Gather the words of each title line and body line as one article's terms."""
    terms = np.empty(len(points) * (3 if marks_titles else 1) + 1, np.uint32)
    offsets = np.zeros(articles + 1, np.int64)
    position = size = 0
    for article in range(articles):
        title = position
        position, size = _copy_line(points, meaningful, title, terms, size, marks_titles)
        after_title = size
        position, size = _copy_line(points, meaningful, position, terms, size, False)
        if marks_titles and size == after_title:
            # With no body the title is the text, and must be able to match other bodies.
            _, size = _copy_line(points, meaningful, title, terms, size, False)
        offsets[article + 1] = size
    return terms[:size].copy(), offsets


@kernel
def _copy_line(
    points: Integers, meaningful: Flags, position: int, terms: Integers, size: int, marked: bool
) -> tuple[int, int]:
    while True:
        start, keep = position, False
        while points[position] != SPACE and points[position] != NEWLINE:
            keep |= meaningful[position]
            position += 1
        if keep:
            terms[size] = _MARK
            size += marked
            for source in range(start, min(position, start + MAX_TERM_LENGTH)):
                terms[size] = points[source]
                size += 1
            terms[size] = SPACE
            size += 1
        position += 1
        if points[position - 1] == NEWLINE:
            return position, size
