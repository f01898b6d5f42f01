"""What methods learn from, and the held-back articles on which they choose their settings."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from esknn.compute import Integers
from esknn.corpus import Corpus, TermVectors
from esknn.methods.knn import CANDIDATE_KS
from esknn.progress import Progress
from esknn.search import Neighbours, Searcher
from esknn.search.neighbours import Hits
from esknn.search.overlap import near_copies

HELD_SHARE = 0.2
MAX_HELD = 20_000
# With fewer held-back articles tuning would follow noise, so methods keep their defaults.
MIN_HELD = 20
_COPIES_CHECKED = 5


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
    grams: list[TermVectors] = field(default_factory=list)
    """Character n-grams of the corpus's texts, page by page, if a method needs them."""
    progress: Progress = field(default_factory=Progress)

    @classmethod
    def gather(cls, pages: Iterable[tuple[Corpus, list[str]]], progress: Progress) -> Self:
        return cls(Corpus.concatenate([corpus for corpus, _ in pages]), [], progress)

    @cached_property
    def split(self) -> Split:
        held = _rows_to_hold(self.corpus.catalog.days)
        queries = self.corpus.take(held)
        fitted = np.ones(len(self.corpus), np.bool_)
        fitted[held] = False
        with self.progress.task("Finding held-back articles' neighbours"):
            searcher = Searcher.over(self.corpus, fitted)
            nearest = searcher.search(queries, _COPIES_CHECKED)
            fitted[nearest.rows[near_copies(queries.vectors, nearest)]] = False
            neighbours = searcher.among(fitted).search(queries, max(CANDIDATE_KS))
        # An article with more copies than were checked cannot be parted from them.
        apart = near_copies(queries.vectors, neighbours.best(_COPIES_CHECKED)).sum(axis=1) == 0
        if min(apart.sum(), fitted.sum()) < MIN_HELD:
            apart[:], fitted[:] = False, True
        # Pointing at the corpus instead of the searcher frees the postings.
        kept = replace(
            neighbours,
            rows=neighbours.rows[apart],
            scores=neighbours.scores[apart],
            precedents=Hits(self.corpus),
        )
        return Split(np.flatnonzero(fitted), held[apart], kept)


def _rows_to_hold(days: Integers) -> Integers:
    """The latest articles if most have a date, else a seeded sample. The seed also parts those of one day."""
    count = min(int(len(days) * HELD_SHARE), MAX_HELD)
    shuffled = np.random.default_rng(0).permutation(len(days))
    if np.count_nonzero(days) > len(days) / 2:
        shuffled = shuffled[np.argsort(days[shuffled], kind="stable")]
    return np.sort(shuffled[len(days) - count :])
