"""The analyzers that take their words from Sudachi."""

import re
import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from sudachipy import Dictionary, Morpheme

from esknn.analyzers.base import WordAnalyzer
from esknn.analyzers.characters import SYMBOL, fold, kinds_of
from esknn.compute import Flags, Integers
from esknn.corpus.terms import from_points, to_points

# Sudachi takes 49,149 bytes at most, and a character has up to four.
_MAX_PIECE = 12_000
# Short texts are joined up to this length, where the lattice still fits the cache.
_BEST_PIECE = 500
_HIRAGANA_WORD = re.compile(r"(?<![^ \n])[ぁ-ゟ][ぁ-ゟー]*(?![^ \n])")

_local = threading.local()
_loading = threading.Lock()


class _Sudachi(WordAnalyzer):
    def dictionary_version(self) -> str:
        return dictionary_version()

    def _segment(self, texts: Sequence[str]) -> tuple[Integers, Flags]:
        tokenize, lines = tokenizer("C", "pos").tokenize, []
        for piece, is_cut in _pieces(from_points(fold(texts))):
            # One call covers many texts, so threads seldom meet at the GIL. Every text has a newline on
            # both sides, so its words do not depend on which texts it travels with.
            words = self._words(tokenize(f"\n{piece}\n" if is_cut else f"\n{piece}"))
            words = words.partition("\n")[2]
            lines.append(words.rpartition("\n")[0] if is_cut else words)
        points = to_points(" ".join(lines))
        return points, kinds_of(points) != SYMBOL

    @abstractmethod
    def _words(self, morphemes: Any) -> str:
        """The wanted words and all the newlines, separated by spaces."""


class Extended(_Sudachi):
    """All words, hiragana included, with those of the title marked apart (the paper's table 3)."""

    name = "extended"
    marks_titles = True

    def _words(self, morphemes: Any) -> str:
        return str(morphemes)


class Nouns(_Sudachi):
    """Nouns that are not written in hiragana (the paper's tables 1 and 2)."""

    name = "nouns"

    def _words(self, morphemes: Any) -> str:
        return _HIRAGANA_WORD.sub("", " ".join(map(Morpheme.surface, filter(_is_noun_or_gap(), morphemes))))


def dictionary_version() -> str:
    from importlib.metadata import version

    return version("sudachidict-core")


def tokenizer(mode: str, *fields: str) -> Any:
    """This thread's own, because Sudachi's cannot be shared."""
    made = vars(_local).setdefault("tokenizers", {})
    if (mode, fields) not in made:
        with _loading:
            made[mode, fields] = dictionary().tokenizer(mode=mode, fields=set(fields))
    return made[mode, fields]


@cache
def dictionary() -> Any:
    return Dictionary(dict="core")


@cache
def _is_noun_or_gap() -> Any:
    return dictionary().pos_matcher([("名詞",), ("空白",)])


def _pieces(lines: str) -> Iterator[tuple[str, bool]]:
    """Runs of whole lines that Sudachi can take, and whether one had to be cut out of a longer line."""
    start = 0
    while start < len(lines):
        limit = start + _MAX_PIECE
        stop = lines.rfind("\n", start, start + _BEST_PIECE) + 1 or lines.find("\n", start, limit) + 1
        is_cut = not stop
        if is_cut:
            stop = lines.rfind("。", start, limit) + 1 or lines.rfind(" ", start, limit) + 1 or limit
        yield lines[start:stop], is_cut
        start = stop
