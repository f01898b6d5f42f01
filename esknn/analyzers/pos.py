"""The `pos` analyzer: the parts of speech of a document's first words, for the genre methods."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress, count, takewhile

import numpy as np
from sudachipy import Morpheme

from esknn.analyzers.base import Analyzer
from esknn.analyzers.characters import fold
from esknn.analyzers.sudachi import dictionary, dictionary_version, tokenizer
from esknn.articles import Article
from esknn.compute import Integers
from esknn.corpus.terms import Terms, from_points
from esknn.errors import EsknnError

DEFAULT_SEGMENT = 2000
# Fewer words than this say little about a genre.
MIN_WORDS = 50
MAX_SEGMENT = 100_000
CLASSES = ("noun", "verb", "modifier", "connective")

# Kabashima's four classes. The longest prefix that matches a tag decides.
_CLASS_OF_PREFIX = {
    **dict.fromkeys(["名詞", "代名詞", "接尾辞-名詞的"], "noun"),
    **dict.fromkeys(["動詞", "接尾辞-動詞的"], "verb"),
    **dict.fromkeys(["形容詞", "形状詞", "副詞", "連体詞", "接尾辞-形容詞的", "接尾辞-形状詞的"], "modifier"),
    **dict.fromkeys(["接続詞", "感動詞"], "connective"),
    **dict.fromkeys(["名詞-助動詞語幹", "形状詞-助動詞語幹"]),
}
_NOT_WORDS = ("空白", "記号", "補助記号")
# Sudachi is quickest on pieces whose lattice fits the cache.
_PIECE_LENGTH = 600
# Bounds the work on a text that is nearly all spaces and symbols.
_MOST_CHARACTERS_PER_WORD = 20


@dataclass(frozen=True)
class TagSet:
    names: list[str]
    tags: Integers
    """For each of Sudachi's parts of speech: a position in `names`, or -1 if it is not a word."""
    classes: Integers
    """For each of Sudachi's parts of speech: a position in CLASSES, or -1."""


class Pos(Analyzer):
    """A term for the tag of each word, and one for its class unless the word occurs only once."""

    name = "pos"

    def __init__(self, segment: int = DEFAULT_SEGMENT) -> None:
        if not MIN_WORDS <= segment <= MAX_SEGMENT:
            raise EsknnError(f"segment must be at least {MIN_WORDS} and at most {MAX_SEGMENT:,} words.")
        self._segment = segment
        if segment != DEFAULT_SEGMENT:
            self.name = f"{Pos.name}:{segment}"

    def dictionary_version(self) -> str:
        return dictionary_version()

    def analyse(self, articles: Sequence[Article]) -> Terms:
        return Terms.from_lines(list(map(self._line, articles)))

    def _line(self, article: Article) -> str:
        known = tag_set()
        tag_counts = np.zeros(len(known.names), np.int64)
        forms: list[Counter[str]] = [Counter() for _ in CLASSES]
        for morphemes, parts in self._read(article):
            tags, classes = known.tags.take(parts), known.classes.take(parts)
            tag_counts += np.bincount(tags[tags >= 0], minlength=len(tag_counts))
            for position, counter in enumerate(forms):
                members = map(morphemes.__getitem__, np.flatnonzero(classes == position).tolist())
                counter.update(map(Morpheme.dictionary_form, members))
        class_counts = [counter.total() - list(counter.values()).count(1) for counter in forms]
        counts = [*tag_counts.tolist(), *class_counts]
        used = compress(zip([*known.names, *CLASSES], counts, strict=True), counts)
        return "".join([f"{term} " * times for term, times in used]).rstrip()

    def _read(self, article: Article) -> Iterator[tuple[list[Morpheme], Integers]]:
        """The morphemes of the segment, a piece at a time, and the parts of speech of those within it."""
        most = self._segment * _MOST_CHARACTERS_PER_WORD
        text = f"{article.title[:most]}\n{article.body[:most]}".strip()
        tokenize, tags = tokenizer("A", "pos", "dictionary_form").tokenize, tag_set().tags
        start, wanted = 0, self._segment
        while wanted and start < len(text):
            # A word has more than one character on average, so little is read in vain.
            stop = _end_of_sentence(text, start + min(wanted, _PIECE_LENGTH))
            morphemes = list(tokenize(from_points(fold([text[start:stop]]))))
            parts = np.fromiter(map(Morpheme.part_of_speech_id, morphemes), np.int64, len(morphemes))
            words = np.flatnonzero(tags.take(parts) >= 0)
            yield morphemes, parts[: words[wanted]] if len(words) > wanted else parts
            start, wanted = stop, max(wanted - len(words), 0)


def is_pos(analyzer: str) -> bool:
    return analyzer.partition(":")[0] == Pos.name


def with_segment(analyzer: str | None, segment: int | None) -> str | None:
    """The name under which a store keeps the analyzer and its segment."""
    if segment is None:
        return analyzer
    if analyzer != Pos.name:
        raise EsknnError("--segment belongs to the analyzer pos. Add --analyzer pos.")
    return Pos(segment).name


@cache
def tag_set() -> TagSet:
    parts = list(takewhile(bool, map(dictionary().pos_of, count())))
    tags = [None if part[0] in _NOT_WORDS else _tag(part) for part in parts]
    names = sorted(set(filter(None, tags)))
    classes = [_CLASS_OF_PREFIX.get("-".join(part[:2]), _CLASS_OF_PREFIX.get(part[0])) for part in parts]
    return TagSet(
        names,
        np.array([names.index(tag) if tag else -1 for tag in tags]),
        np.array([CLASSES.index(name) if name else -1 for name in classes]),
    )


def _tag(part: Sequence[str]) -> str:
    """Sudachi's four levels, which auxiliary it is, and the inflected form, as in 助動詞-マス-終止形."""
    *levels, conjugation, form = part
    auxiliary = conjugation.removeprefix("助動詞-") if levels[0] == "助動詞" else "*"
    return "-".join(level for level in (*levels, auxiliary, form.partition("-")[0]) if level != "*")


def _end_of_sentence(text: str, start: int) -> int:
    """The first place from `start` on where a cut splits no word, if there is one near."""
    limit = start + _PIECE_LENGTH
    for marks in ("。．\n", "、， "):
        if ends := [end for mark in marks if (end := text.find(mark, start, limit) + 1)]:
            return min(ends)
    return limit
