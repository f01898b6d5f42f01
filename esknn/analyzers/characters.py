"""Folding of width and case (NFKC, then lower case), and the kinds of character.

Both are table look-ups, many times faster than `unicodedata`. The tables fill as characters are met.
"""

import sys
import unicodedata
from collections.abc import Sequence

import numpy as np

from esknn.compute import Integers, offsets_of
from esknn.corpus.terms import SPACE, to_points

NEWLINE = ord("\n")
SYMBOL, LATIN, JAPANESE = 0, 1, 2

_UNSEEN, _DROPPED, _NEEDS_CONTEXT = 0, 1, 2
_FOLDED = np.zeros(sys.maxunicode + 1, np.uint32)
_KINDS = np.zeros(sys.maxunicode + 1, np.uint8)
_FOLDED[SPACE] = SPACE


def fold(texts: Sequence[str]) -> Integers:
    """The folded code points of the texts, with a newline after each and a space for any other whitespace."""
    folded, ends = _look_up(texts)
    in_need = np.unique(np.searchsorted(ends, np.flatnonzero(folded == _NEEDS_CONTEXT))).tolist()
    if in_need:
        texts = list(texts)
        for index in in_need:
            texts[index] = unicodedata.normalize("NFKC", texts[index])
        folded, ends = _look_up(texts)
    folded[ends] = NEWLINE
    return folded if folded.min(initial=SPACE) > _NEEDS_CONTEXT else folded[folded > _NEEDS_CONTEXT]


def kinds_of(folded: Integers) -> Integers:
    """SYMBOL, LATIN (any letter or digit outside Japanese) or JAPANESE, for points that came from `fold`."""
    return _KINDS.take(folded)


def _look_up(texts: Sequence[str]) -> tuple[Integers, Integers]:
    points = to_points(" ".join([*texts, ""]))
    folded = _FOLDED.take(points)
    if not folded.all():
        for point in np.unique(points[folded == _UNSEEN]).tolist():
            _learn(point)
        folded = _FOLDED.take(points)
    return folded, offsets_of(map(len, texts))[1:] + np.arange(len(texts))


def _learn(point: int) -> None:
    character = chr(point)
    normal = unicodedata.normalize("NFKC", character)
    category = unicodedata.category(normal[0])
    if character.isspace() or category in ("Cc", "Cs"):
        _FOLDED[point] = SPACE
    elif category == "Cf" or "\U0001f3fb" <= character <= "\U0001f3ff":
        # Joiners and skin tones are invisible, and Sudachi would glue them to the gap between two texts.
        _FOLDED[point] = _DROPPED
    elif category.startswith("M") or (len(normal) > 1 and any(map(str.isalnum, normal))):
        # Marks compose with what precedes them, and ㈱ becomes three characters.
        _FOLDED[point] = _NEEDS_CONTEXT
    else:
        target = normal.lower()[0]
        # The kind comes first: another thread may use the folding as soon as it is there.
        _KINDS[ord(target)] = _kind(target)
        _FOLDED[point] = ord(target)


def _kind(character: str) -> int:
    if not character.isalnum():
        return SYMBOL
    return JAPANESE if unicodedata.east_asian_width(character) == "W" else LATIN
