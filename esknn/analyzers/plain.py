"""The analyzers that need no dictionary."""

from collections.abc import Sequence

import numpy as np

from esknn.analyzers.base import WordAnalyzer
from esknn.analyzers.characters import JAPANESE, LATIN, NEWLINE, fold, kinds_of
from esknn.compute import Flags, Integers, kernel
from esknn.corpus.terms import SPACE, to_points


class Bigram(WordAnalyzer):
    """Character bigrams of Japanese runs, and whole words of Latin runs."""

    name = "bigram"

    def _segment(self, texts: Sequence[str]) -> tuple[Integers, Flags]:
        folded = fold(texts)
        points = _bigrams(folded, kinds_of(folded))
        return points, points > SPACE


class Whitespace(WordAnalyzer):
    """Text that is already segmented, taken as it is."""

    name = "whitespace"

    def _segment(self, texts: Sequence[str]) -> tuple[Integers, Flags]:
        points = to_points("".join([" ".join(text.split()) + "\n" for text in texts]))
        return points, np.ones(len(points), np.bool_)


@kernel
def _bigrams(points: Integers, kinds: Integers) -> Integers:
    words = np.empty(3 * len(points), np.uint32)
    size, previous = 0, -1
    for position, point in enumerate(points):
        kind = kinds[position]
        if point == NEWLINE:
            words[size] = NEWLINE
            size += 1
        elif kind == JAPANESE and kinds[position + 1] == JAPANESE:
            words[size], words[size + 1], words[size + 2] = point, points[position + 1], SPACE
            size += 3
        elif kind == LATIN or (kind == JAPANESE and previous != JAPANESE):
            words[size], words[size + 1] = point, SPACE
            size += 1 if kinds[position + 1] == kind else 2
        previous = kind
    return words[:size]
