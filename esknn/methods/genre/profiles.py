"""The term vectors of the `pos` analyzer, as the counts that the genre methods work on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from esknn.analyzers.pos import CLASSES, MIN_WORDS, tag_set
from esknn.compute import Floats, Integers, Keys
from esknn.corpus import Terms, TermVectors
from esknn.corpus.vectors import find_keys

_CASE_PARTICLE = "助詞-格助詞"


@dataclass(frozen=True)
class Profiles:
    words: Integers
    tags: Floats
    """`[article, tag]`: shares of the words read."""
    classes: Floats
    """`[article, class]`: the paper's x, v, a and c. They sum to 1, or to 0 if no word is repeated."""
    reasons: list[str | None]
    """Why an article cannot be judged, if it cannot."""

    @classmethod
    def of(cls, vectors: TermVectors, tags: Sequence[str] = ()) -> Self:
        counts = _counts(vectors, (*CLASSES, _CASE_PARTICLE, *tags))
        classes, particles, tagged = np.split(counts, [len(CLASSES), len(CLASSES) + 1], axis=1)
        classed = classes.sum(axis=1, keepdims=True)
        words = (vectors.lengths() - classed[:, 0]).astype(np.int64)
        reasons = list(map(_reason, words.tolist(), particles[:, 0].tolist(), classed[:, 0].tolist()))
        return cls(words, tagged / np.maximum(words[:, None], 1), classes / np.maximum(classed, 1), reasons)

    def judged(self) -> Integers:
        return np.flatnonzero([reason is None for reason in self.reasons])


def tags_in(vectors: TermVectors) -> list[str]:
    names = tag_set().names
    return [
        name for name, at in zip(names, find_keys(vectors.keys, _keys(tuple(names))), strict=True) if at >= 0
    ]


def _reason(words: int, particles: float, classed: float) -> str | None:
    if words < MIN_WORDS:
        return f"the text is too short to judge: a genre needs {MIN_WORDS} words, and it has {words}"
    if not particles:
        return "the text has no particle, so it is not Japanese prose"
    return None if classed else "the text is too short to judge: no word in it is repeated"


@cache
def _keys(terms: tuple[str, ...]) -> Keys:
    vectors = Terms.from_lines(terms).vectors
    return vectors.keys[vectors.columns]


def _counts(vectors: TermVectors, terms: tuple[str, ...]) -> Floats:
    """`[article, term]`"""
    keys, columns = np.unique(_keys(terms), return_inverse=True)
    kept = vectors.over(keys)
    counts = np.zeros((len(kept), len(keys)))
    counts[np.repeat(np.arange(len(kept)), np.diff(kept.offsets)), kept.columns] = kept.counts
    return counts.take(columns, axis=1)
