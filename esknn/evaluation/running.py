"""An evaluation from start to finish."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice
from operator import length_hint
from typing import TYPE_CHECKING

import numpy as np

from esknn.articles import Article
from esknn.errors import InputError, ModelError
from esknn.evaluation.measures import averages, groups_of, percent
from esknn.evaluation.reference import ARTICLES_PULLED_PER_QUERY, reference_for
from esknn.evaluation.results import Evaluation, Part, Scores, compare
from esknn.evaluation.scoring import Scored
from esknn.evaluation.timing import ARTICLES_TIMED, time_methods
from esknn.methods import Method
from esknn.methods.adaptive import adaptive_in, in_place_of
from esknn.methods.knn import Knn
from esknn.renames import retired_names, with_names

if TYPE_CHECKING:
    from esknn.archive import Archive

log = logging.getLogger("esknn")


class _Labelled:
    """The articles that have true categories. The others are counted."""

    def __init__(self, articles: Iterable[Article], new_names: Mapping[str, str]) -> None:
        self._articles = articles
        self._remaining = (with_names(one, new_names) for one in articles if self._is_labelled(one))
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
    trained = _load(archive, list(dict.fromkeys(names)), k)
    methods = trained | _learners(trained) if adapt else trained
    summary, labelled = archive.store.summary(), _Labelled(articles, retired_names(archive.store))
    if not labelled.peek(1):
        raise InputError("No article has categories to score. Do the fields need naming with --fields?")
    large = summary.articles // ARTICLES_PULLED_PER_QUERY
    reference = reference_for(archive, is_large=len(labelled.peek(large)) == large)
    score = partial(Scored.of, methods, reference)
    whole = Scored.concatenate(
        list(archive.map_batches("Evaluating", score, labelled, reference.find, in_turn=adapt))
    )
    if whole.is_archived.all():
        log.warning("Every article is already in the archive, so the figures flatter any trained model.")
    scored = whole if whole.is_archived.all() else whole.take(np.flatnonzero(~whole.is_archived))
    outcomes = dict(sorted(scored.outcomes.items(), key=lambda item: -item[1].r_precision.mean()))
    truth = next(iter(outcomes.values())).truth
    analysis, times = time_methods(archive.store, trained, labelled.peek(ARTICLES_TIMED))
    return Evaluation(
        articles=len(whole),
        scored=len(scored),
        methods={
            name: Scores.of(methods[name], outcome, scored.headlines, times[name])
            for name, outcome in outcomes.items()
        },
        articles_by_size={group: int(flags.sum()) for group, flags in groups_of(truth.sizes()).items()},
        comparisons=compare(outcomes),
        r_precision_by_k={str(k): percent(figures.mean()) for k, figures in scored.by_k.items()},
        already_in_archive=_part(whole.take(np.flatnonzero(whole.is_archived))),
        all_articles=_part(whole),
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
        models=methods,
        shares=scored.shares if scored.shares.size else None,
    )


def _load(archive: "Archive", names: Sequence[str], k: int | None) -> dict[str, Method]:
    if k is not None and Knn.name not in names:
        raise ModelError(f"k belongs to the method knn, not to {' or '.join(names)}.")
    return {name: archive.method(name, k if name == Knn.name else None) for name in names}


def _learners(methods: dict[str, Method]) -> dict[str, Method]:
    learners = {
        name: in_place_of(method, adaptive.learner())
        for name, method in methods.items()
        if (adaptive := adaptive_in(method))
    }
    if not learners:
        raise ModelError(f"{' and '.join(methods)} cannot adapt. --adapt belongs to the genre methods.")
    return learners


def _part(scored: Scored) -> Part:
    return Part(len(scored), {name: averages(each) for name, each in scored.outcomes.items() if len(each)})
