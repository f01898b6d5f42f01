"""Runs methods over one batch of labelled articles."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np

from esknn.articles import Article
from esknn.compute import Flags, Floats, Integers
from esknn.corpus import Labels
from esknn.evaluation.outcome import CUTOFFS, Outcome
from esknn.evaluation.reference import Reference
from esknn.methods import Batch, Method
from esknn.methods.genre.profiles import Profiles
from esknn.methods.knn import CANDIDATE_KS, Knn, r_precision_by_k

_HEADLINE_LENGTH = 100


@dataclass(frozen=True)
class Scored:
    """All that is kept of the articles: a row for each."""

    outcomes: dict[str, Outcome]
    by_k: dict[int, Floats]
    is_archived: Flags
    headlines: Sequence[str]
    shares: Floats
    """`[article, class]`, with no columns unless a genre method is among the methods."""

    @classmethod
    def of(cls, methods: Mapping[str, Method], reference: Reference, batch: Batch) -> Self:
        articles = batch.queries.articles
        truth = Labels.of([article.categories for article in articles])
        depth = max(*CUTOFFS, int(truth.sizes().max()))
        curve_k = max(CANDIDATE_KS) if Knn.name in methods else 0
        if k := max(curve_k, *(method.k for method in methods.values())):
            batch.neighbours(k)  # One search serves every method.
        rankings = {name: method.rank(batch, depth) for name, method in methods.items()}
        is_of_genres = any(ranking.evidence for ranking in rankings.values())
        return cls(
            {name: Outcome.of(ranking, truth) for name, ranking in rankings.items()},
            r_precision_by_k(batch.neighbours(curve_k), truth) if curve_k else {},
            reference.holds(batch),
            list(map(_headline, articles)),
            Profiles.of(batch.vectors).classes if is_of_genres else np.zeros((len(batch), 0)),
        )

    @classmethod
    def concatenate(cls, parts: Sequence["Scored"]) -> Self:
        return cls(
            {
                name: Outcome.concatenate([part.outcomes[name] for part in parts])
                for name in parts[0].outcomes
            },
            {k: np.concatenate([part.by_k[k] for part in parts]) for k in parts[0].by_k},
            np.concatenate([part.is_archived for part in parts]),
            list(chain.from_iterable(part.headlines for part in parts)),
            np.concatenate([part.shares for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.is_archived)

    def take(self, rows: Integers) -> "Scored":
        return Scored(
            {name: outcome.take(rows) for name, outcome in self.outcomes.items()},
            {k: figures[rows] for k, figures in self.by_k.items()},
            self.is_archived[rows],
            [self.headlines[row] for row in rows.tolist()],
            self.shares[rows],
        )


def _headline(article: Article) -> str:
    text = " ".join((article.title.strip() or article.body)[: 4 * _HEADLINE_LENGTH].split())
    return text if len(text) <= _HEADLINE_LENGTH else f"{text[: _HEADLINE_LENGTH - 1]}…"
