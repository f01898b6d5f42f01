"""What the linear model reads from a text besides the archive's terms."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from esknn.analyzers.characters import NEWLINE, fold
from esknn.analyzers.plain import Bigram
from esknn.compute import Integers, Keys, kernel
from esknn.corpus import TermVectors
from esknn.corpus.terms import SPACE, mixed

# Training reads about this many characters at most, which bounds its memory and its time.
CHARACTER_BUDGET = 80_000_000
MAX_READ = 20_000


class Grams(NamedTuple):
    trigrams: TermVectors
    """Of any characters: punctuation and the joints between words tell much about who wrote a text."""
    title: TermVectors
    """Bigrams and Latin words."""

    @classmethod
    def of(cls, texts: Sequence[str], read: int) -> Self:
        """From the first `read` characters of each `Article.text`."""
        leads = [text[:read] for text in texts]
        titles = [""] * (2 * len(leads))
        titles[::2] = [lead.partition("\n")[0] for lead in leads]
        trigrams = TermVectors.count(*_trigrams(fold(leads), len(leads)))
        return cls(trigrams, Bigram().terms_of(titles).vectors)


def characters_to_read(sample: Sequence[str], articles: int) -> int:
    """The most of each text that keeps so many articles like these within the budget."""
    lengths = np.array([len(text) for text in sample])
    read = MAX_READ
    while read > 1 and len(sample) and np.minimum(lengths, read).mean() * articles > CHARACTER_BUDGET:
        read = read * 9 // 10
    return read


@kernel
def _trigrams(points: Integers, texts: int) -> tuple[Keys, Integers]:
    """Runs of whitespace count as one space, so that line ends and indents make no difference."""
    keys, offsets = np.empty(len(points), np.uint64), np.zeros(texts + 1, np.int64)
    count = text = 0
    first = second = np.uint64(SPACE)
    for point in points:
        third = np.uint64(SPACE if point == NEWLINE else point)
        if third != SPACE or second != SPACE:
            # A code point has 21 bits.
            keys[count] = mixed(mixed(first << np.uint64(42) | second << np.uint64(21), third), third)
            count += 1
            first, second = second, third
        if point == NEWLINE:
            text += 1
            offsets[text], first = count, np.uint64(SPACE)
    return keys[:count], offsets
