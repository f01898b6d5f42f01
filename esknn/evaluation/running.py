"""Runs methods over labelled articles."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from operator import length_hint
from typing import TYPE_CHECKING

import numpy as np

from esknn.articles import Article
from esknn.compute import Flags, Floats, Integers
from esknn.corpus import Labels
from esknn.errors import InputError, ModelError
from esknn.evaluation.measures import averages, groups_of, percent
from esknn.evaluation.outcome import CUTOFFS, Outcome
from esknn.evaluation.reference import ARTICLES_PULLED_PER_QUERY, Reference, reference_for
from esknn.evaluation.results import Evaluation, Part, Scores, compare
from esknn.methods import Batch, Method, Ranking
from esknn.methods.adaptive import Adaptive
from esknn.methods.knn import CANDIDATE_KS, Knn, r_precision_by_k
from esknn.search import Queries

if TYPE_CHECKING:
    from esknn.archive import Archive

log = logging.getLogger("esknn")

ARTICLES_TIMED = 200
_HEADLINE_LENGTH = 80


@dataclass(frozen=True)
class _Scored:
    """One batch."""

    outcomes: dict[str, Outcome]
    by_k: dict[int, Floats]
    is_archived: Flags
    headlines: list[str]


class _Labelled:
    """The articles that have true categories. The others are counted."""

    def __init__(self, articles: Iterable[Article]) -> None:
        self._articles = articles
        self._remaining = filter(self._is_labelled, articles)
        self._first: list[Article] = []
        self.skipped = 0

    def __iter__(self) -> Iterator[Article]:
        return chain(self._first, self._remaining)

    def __length_hint__(self) -> int:
        return length_hint(self._articles)

    def peek(self, count: int) -> list[Article]:
        self._first += islice(self._remaining, max(count - len(self._first), 0))
        return self._first[:count]

    def _is_labelled(self, article: Article) -> bool:
        if article.suggested:
            raise InputError(
                f"The categories of {article.id} came from classify, so they cannot judge a method. "
                "Evaluate on articles that people have categorised."
            )
        self.skipped += not article.categories
        return bool(article.categories)


def evaluate(
    archive: "Archive",
    articles: Iterable[Article],
    names: Sequence[str],
    k: int | None = None,
    adapt: bool = False,
) -> Evaluation:
    """Score the named methods on labelled articles. `k` overrides that of knn."""
    if k is not None and Knn.name not in names:
        raise ModelError(f"k belongs to the method knn, not to {' or '.join(names)}.")
    methods = {name: archive.method(name, k if name == Knn.name else None) for name in dict.fromkeys(names)}
    if adapt and not any(isinstance(method, Adaptive) for method in methods.values()):
        raise ModelError(f"{' and '.join(methods)} cannot adapt. --adapt belongs to the genre methods.")
    rankers = {
        name: method.copy().adapt if adapt and isinstance(method, Adaptive) else method.rank
        for name, method in methods.items()
    }
    summary, labelled = archive.store.summary(), _Labelled(articles)
    if not labelled.peek(1):
        raise InputError("No article has categories to score. Do the fields need naming with --fields?")
    large = summary.articles // ARTICLES_PULLED_PER_QUERY
    reference = reference_for(archive, is_large=len(labelled.peek(large)) == large)
    most = max(CANDIDATE_KS) if Knn.name in methods else 0
    score = partial(_score, rankers, max(most, *(method.k for method in methods.values())), reference)
    batches = list(archive.map_batches("Evaluating", score, labelled, reference.find, in_turn=adapt))

    whole = {name: Outcome.concatenate([batch.outcomes[name] for batch in batches]) for name in methods}
    is_archived = np.concatenate([batch.is_archived for batch in batches])
    rows = np.flatnonzero(~is_archived | is_archived.all())
    if is_archived.all():
        log.warning("Every article is already in the archive, so the figures flatter any trained model.")
    best_first = sorted(methods, key=lambda name: -whole[name].r_precision[rows].mean())
    outcomes = {name: whole[name].take(rows) for name in best_first}
    truth = outcomes[best_first[0]].truth
    all_headlines = [headline for batch in batches for headline in batch.headlines]
    headlines = [all_headlines[row] for row in rows.tolist()]
    analysis, times = _time(archive, methods, labelled.peek(ARTICLES_TIMED))
    return Evaluation(
        articles=len(is_archived),
        scored=len(rows),
        methods={
            name: Scores.of(methods[name], outcome, headlines, times[name])
            for name, outcome in outcomes.items()
        },
        articles_by_size={group: int(flags.sum()) for group, flags in groups_of(truth.sizes()).items()},
        comparisons=compare(outcomes),
        r_precision_by_k={
            str(k): percent(np.concatenate([batch.by_k[k] for batch in batches])[rows].mean())
            for k in batches[0].by_k
        },
        already_in_archive=_part(whole, np.flatnonzero(is_archived)),
        all_articles=_part(whole, np.arange(len(is_archived))),
        adapting=adapt,
        unlabelled=labelled.skipped,
        unknown_categories={
            name: count
            for name, count in zip(truth.categories, truth.counts().tolist(), strict=True)
            if count and name not in summary.categories
        },
        analysis_milliseconds_per_article=analysis,
        archive={
            "location": archive.store.location,
            "articles": summary.articles,
            "categories": len(summary.categories),
            "analyzer": archive.store.identity().analyzer,
        },
        outcomes=outcomes,
    )


def _score(
    rankers: Mapping[str, Callable[[Batch, int], Ranking]], k: int, reference: Reference, batch: Batch
) -> _Scored:
    articles = batch.queries.articles
    truth = Labels.of([article.categories for article in articles])
    depth = max(*CUTOFFS, int(truth.sizes().max()))
    if k:
        batch.neighbours(k)  # One search serves every method.
    return _Scored(
        {name: Outcome.of(rank(batch, depth), truth) for name, rank in rankers.items()},
        r_precision_by_k(batch.neighbours(k), truth) if Knn.name in rankers else {},
        reference.holds(batch),
        [(article.title or article.body)[:_HEADLINE_LENGTH] for article in articles],
    )


def _part(outcomes: Mapping[str, Outcome], rows: Integers) -> Part:
    return Part(len(rows), {name: averages(each.take(rows)) for name, each in outcomes.items() if len(rows)})


def _time(
    archive: "Archive", methods: Mapping[str, Method], articles: Sequence[Article]
) -> tuple[float, dict[str, float]]:
    """Milliseconds an article for analysis, and for each method with a search of its own in the store.

    Timed apart from the scoring, where methods share one search and the first batch waits for start-up.
    """
    store = archive.store
    live, articles = store.summary().categories, articles[: store.queries_per_batch]

    def since(start: float) -> float:
        return round((time.perf_counter() - start) * 1000 / len(articles), 4)

    first = Queries(articles[:1], store.analyse(articles[:1]))
    start = time.perf_counter()
    queries = Queries(articles, store.analyse(articles))
    analysis, times = since(start), {}
    for name, method in methods.items():
        method.rank(Batch(first, live, store.neighbours), max(CUTOFFS))
        start = time.perf_counter()
        method.rank(Batch(queries, live, store.neighbours), max(CUTOFFS))
        times[name] = since(start)
    return analysis, times
