"""The `pos` analyzer: the parts of speech of a document's first words, for the genre methods."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count, takewhile

import numpy as np
from sudachipy import Morpheme

from esknn.analyzers.base import Analyzer
from esknn.analyzers.characters import fold
from esknn.analyzers.sudachi import dictionary, dictionary_version, tokenizer
from esknn.articles import Article
from esknn.compute import Flags, Integers, kernel
from esknn.corpus.terms import SPACE, Terms, from_points, mixed, to_points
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
# Sudachi is quickest on pieces whose lattice fits the cache. One ends with a sentence if it can.
_PIECE = re.compile(r".{1,100}(?:[^。\n]{0,300}[。\n]|[^、,]{0,300}[、,]|.{0,300})", re.DOTALL)
_FOLDED_AT_ONCE = 4000
_CLASS_COUNT = len(CLASSES)
# Bounds the work on a text that is nearly all spaces and symbols.
_MOST_CHARACTERS_PER_WORD = 20


@dataclass(frozen=True)
class TagSet:
    names: list[str]
    tags: Integers
    """For each of Sudachi's parts of speech: a position in `names`, or -1 if it is not a word."""
    classes: Integers
    """For each of Sudachi's parts of speech: a position in CLASSES, or -1."""
    inflected: Flags
    """For each of Sudachi's parts of speech: whether it has a class and inflects."""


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
        known, most = tag_set(), self._segment * _MOST_CHARACTERS_PER_WORD
        pieces = _pieces(f"{article.title[:most]}\n{article.body[:most]}".lstrip())
        morphemes, parts, surfaces = _read(pieces, self._segment)
        # Only an inflected word differs from its dictionary form, and asking Sudachi for one is slow.
        inflected = map(morphemes.__getitem__, np.flatnonzero(known.inflected.take(parts)).tolist())
        lemmas = " ".join([*map(Morpheme.dictionary_form, inflected), ""])
        counts = _count(
            parts, to_points(surfaces), to_points(lemmas), known.tags, known.classes, known.inflected
        )
        terms = (*CLASSES, *known.names)
        return "".join([f"{terms[term]} " * times for term, times in enumerate(counts.tolist()) if times])[
            :-1
        ]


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
        np.array([bool(name) and part[-1] != "*" for name, part in zip(classes, parts, strict=True)]),
    )


def _tag(part: Sequence[str]) -> str:
    """Sudachi's four levels, which auxiliary it is, and the inflected form, as in 助動詞-マス-終止形."""
    *levels, conjugation, form = part
    auxiliary = conjugation.removeprefix("助動詞-") if levels[0] == "助動詞" else "*"
    return "-".join(level for level in (*levels, auxiliary, form.partition("-")[0]) if level != "*")


def _pieces(text: str) -> Iterator[str]:
    """The folded text, a few sentences at a time. No piece has a space, so spaces can part its words."""
    rest = ""
    for start in range(0, len(text), _FOLDED_AT_ONCE):
        folded = from_points(fold([rest + text[start : start + _FOLDED_AT_ONCE]])[:-1])
        *whole, rest = _PIECE.findall(folded.replace(" ", "\n")) or [""]
        yield from whole
    yield rest


def _read(pieces: Iterator[str], wanted: int) -> tuple[list[Morpheme], Integers, str]:
    """Morphemes that hold the first words; the parts of speech up to the last of those; and the surfaces."""
    tokenize, tags = tokenizer("A", "pos", "dictionary_form").tokenize, tag_set().tags
    morphemes: list[Morpheme] = []
    parts, surfaces = np.zeros(0, np.int32), []
    # Symbols are morphemes but not words, so it takes a few rounds to read just enough.
    while (missing := wanted - len(words := np.flatnonzero(tags.take(parts) >= 0))) > 0:
        for piece in filter(None, pieces):
            morphemes += (found := tokenize(piece))
            surfaces.append(str(found))
            if len(morphemes) - len(parts) >= missing:
                break
        if not (new := morphemes[len(parts) :]):
            break
        parts = np.append(parts, np.fromiter(map(Morpheme.part_of_speech_id, new), np.int32, len(new)))
    return morphemes, parts[: words[wanted - 1] + 1] if missing <= 0 else parts, " ".join([*surfaces, ""])


@kernel
def _count(
    parts: Integers, surfaces: Integers, lemmas: Integers, tags: Integers, classes: Integers, inflected: Flags
) -> Integers:
    """The count of each class, without the words that occur once in it, and then of each tag."""
    counts = np.zeros(_CLASS_COUNT + tags.max() + 1, np.int64)
    # An open-addressed table of the words met. Its values are how often, up to 2.
    keys, times = np.zeros(2 * len(parts) + 1, np.uint64), np.zeros(2 * len(parts) + 1, np.uint8)
    surface = lemma = 0
    for part in parts:
        key, surface = _next_key(surfaces, surface)
        if inflected[part]:
            key, lemma = _next_key(lemmas, lemma)
        if tags[part] >= 0:
            counts[_CLASS_COUNT + tags[part]] += 1
        if classes[part] >= 0:
            key = mixed(key, np.uint64(classes[part]))
            slot = np.int64(key % np.uint64(len(keys)))
            while times[slot] and keys[slot] != key:
                slot = (slot + 1) % len(keys)
            # A word's second occurrence counts for its first too.
            counts[classes[part]] += (0, 2, 1)[times[slot]]
            keys[slot], times[slot] = key, min(times[slot] + 1, 2)
    return counts


@kernel
def _next_key(points: Integers, position: int) -> tuple[np.uint64, int]:
    key = np.uint64(1)
    while position < len(points) and points[position] != SPACE:
        key = mixed(key, np.uint64(points[position]))
        position += 1
    return key, position + 1
