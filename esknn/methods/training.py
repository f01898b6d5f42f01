"""What methods learn from, and the held-back articles on which they choose their settings."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from esknn.compute import Flags, Floats, Integers, map_ahead
from esknn.corpus import Corpus, Labels
from esknn.methods.knn import CANDIDATE_KS
from esknn.methods.linear.grams import MAX_READ, Grams, characters_to_read
from esknn.methods.linear.model import LinearModel
from esknn.progress import Progress
from esknn.search import Neighbours, Searcher
from esknn.search.neighbours import Hits
from esknn.search.overlap import near_copies

HELD_SHARE = 0.2
MAX_HELD = 16_000
# With fewer held-back articles tuning would follow noise, so methods keep their defaults.
MIN_HELD = 20
_COPIES_CHECKED = 5
_TEXTS_AT_ONCE = 4096


@dataclass(frozen=True)
class Split:
    """Rows of the corpus. Those in neither part are near-copies that would have straddled the split."""

    fitted: Integers
    held: Integers
    """Empty if the archive is too small to tune on."""
    neighbours: Neighbours
    """Of the held-back articles, among the fitted ones alone."""


@dataclass
class Training:
    corpus: Corpus
    grams: list[Grams] = field(default_factory=list)
    """Of the corpus's texts, in parts, until `linear` has used them."""
    progress: Progress = field(default_factory=Progress)
    read: int = MAX_READ
    """How many characters of each text the grams come from."""

    @classmethod
    def gather(cls, pages: Iterable[tuple[Corpus, list[str]]], articles: int, progress: Progress) -> Self:
        """Texts are turned into grams page by page, so that they are never all in memory."""
        corpora, grams, read = [], list[Grams](), 0
        for corpus, texts in pages:
            corpora.append(corpus)
            read = read or (characters_to_read(texts, articles) if texts else 0)
            parts = (texts[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE))
            grams += map_ahead(partial(Grams.of, read=read), parts)
        return cls(Corpus.concatenate(corpora), grams, progress, read)

    @cached_property
    def labels(self) -> Labels:
        return self.corpus.catalog.labels.trimmed()

    @cached_property
    def linear(self) -> tuple[LinearModel, Floats]:
        """Shared by the methods that stand on it."""
        return LinearModel.fit(self)

    @cached_property
    def split(self) -> Split:
        held = _rows_to_hold(self.corpus.catalog.days)
        queries = self.corpus.take(held)
        fitted = np.ones(len(self.corpus), np.bool_)
        fitted[held] = False
        with self.progress.task("Finding held-back articles' neighbours"):
            neighbours = Searcher.over(self.corpus, fitted).search(queries, max(CANDIDATE_KS))
        nearest = neighbours.best(_COPIES_CHECKED)
        copies = near_copies(queries.vectors, nearest)
        # An article with more copies than were checked cannot be parted from them.
        apart = copies.sum(axis=1) < _COPIES_CHECKED
        fitted[nearest.rows[copies & apart[:, None]]] = False
        if min(apart.sum(), fitted.sum()) < MIN_HELD:
            apart[:], fitted[:] = False, True
        # Pointing at the corpus instead of the searcher frees the postings.
        neighbours = replace(neighbours, precedents=Hits(self.corpus))
        return Split(np.flatnonzero(fitted), held[apart], _without_copies(neighbours, apart, fitted))


def _without_copies(neighbours: Neighbours, queries: Flags, fitted: Flags) -> Neighbours:
    rows, scores = neighbours.rows[queries], neighbours.scores[queries]
    kept = (rows >= 0) & fitted[rows]
    order = np.argsort(~kept, axis=1, kind="stable")
    rows, scores = np.where(kept, rows, -1), np.where(kept, scores, 0)
    return replace(
        neighbours, rows=np.take_along_axis(rows, order, 1), scores=np.take_along_axis(scores, order, 1)
    )


def _rows_to_hold(days: Integers) -> Integers:
    """The latest articles if most have a date, else a seeded sample. The seed also parts those of one day."""
    count = min(int(len(days) * HELD_SHARE), MAX_HELD)
    shuffled = np.random.default_rng(0).permutation(len(days))
    if np.count_nonzero(days) > len(days) / 2:
        shuffled = shuffled[np.argsort(days[shuffled], kind="stable")]
    return np.sort(shuffled[len(days) - count :])
