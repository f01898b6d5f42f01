"""What `evaluate` returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import combinations
from typing import Any, Self

import numpy as np

from esknn.compute import Floats
from esknn.evaluation import measures
from esknn.evaluation.measures import CategoryScores, Confusion, CoveragePoint, Promise, groups_of, percent
from esknn.evaluation.outcome import Outcome
from esknn.evaluation.significance import welch
from esknn.methods import Method


@dataclass(frozen=True)
class Scores:
    """One method's figures, in percent."""

    r_precision: float
    micro_f1: float
    macro_f1: float
    micro_precision: float
    micro_recall: float
    macro_precision: float
    macro_recall: float
    precision_at: dict[str, float]
    r_precision_by_size: dict[str, float]
    """By the number of true categories."""
    abstained: int
    milliseconds_per_article: float
    settings: dict[str, Any]
    promises: list[Promise]
    """Empty unless the method is calibrated."""
    coverage_at: dict[str, float]
    coverage: list[CoveragePoint]
    categories: dict[str, CategoryScores]
    confusions: list[Confusion]

    @classmethod
    def of(cls, method: Method, outcome: Outcome, headlines: Sequence[str], milliseconds: float) -> Self:
        groups = groups_of(outcome.truth.sizes())
        return cls(
            **measures.averages(outcome),
            precision_at=measures.precision_at(outcome),
            r_precision_by_size={
                group: percent(outcome.r_precision[rows].mean()) for group, rows in groups.items()
            },
            abstained=int(np.count_nonzero(outcome.assigned.sizes() == 0)),
            milliseconds_per_article=milliseconds,
            settings=method.settings(),
            promises=measures.promises(outcome, method.confidence_for) if outcome.is_calibrated else [],
            coverage_at=measures.coverage_at(outcome),
            coverage=measures.coverage_curve(outcome),
            categories=measures.by_category(outcome),
            confusions=measures.worst_confusions(outcome, headlines),
        )


@dataclass(frozen=True)
class Comparison:
    """A Welch test of two methods' R-precision, in one group of articles."""

    size: str
    first: str
    sign: str
    second: str
    p: float


@dataclass(frozen=True)
class Part:
    """The averages of each method over some of the articles."""

    articles: int
    methods: dict[str, dict[str, float]]


@dataclass(frozen=True)
class Evaluation:
    articles: int
    """The labelled articles that were read."""
    scored: int
    """Those behind `methods`: the ones that are not in the archive, or all if there is no such article."""
    methods: dict[str, Scores]
    """The best by R-precision first."""
    articles_by_size: dict[str, int]
    comparisons: list[Comparison]
    r_precision_by_k: dict[str, float]
    """Of knn, if it was evaluated."""
    already_in_archive: Part
    all_articles: Part
    adapting: bool
    unlabelled: int
    unknown_categories: dict[str, int]
    """True categories that the archive lacks, with their numbers of articles."""
    analysis_milliseconds_per_article: float
    archive: dict[str, Any]
    outcomes: dict[str, Outcome] = field(default_factory=dict, repr=False)
    """Article by article, for tests of one's own. This and the rest are not part of the record."""
    models: dict[str, Method] = field(default_factory=dict, repr=False)
    """The methods as they stood at the end."""
    shares: Floats | None = field(default=None, repr=False)
    """`[article, class]`, on a pos archive."""

    def to_record(self) -> dict[str, Any]:
        """What `evaluate --format json` writes."""
        record = asdict(replace(self, outcomes={}, models={}, shares=None))
        return {each.name: record[each.name] for each in fields(self) if each.repr}

    def to_html(self) -> str:
        """What `evaluate --report` writes: one self-contained page, with plots."""
        from esknn.evaluation.report import render

        return render(self)


def compare(outcomes: dict[str, Outcome]) -> list[Comparison]:
    """Every pair of methods, in every group."""
    sizes = next(iter(outcomes.values())).truth.sizes()
    samples = {name: outcome.r_precision for name, outcome in outcomes.items()}
    return [
        Comparison(group, first, verdict.sign, second, verdict.p)
        for group, rows in groups_of(sizes).items()
        for first, second in combinations(samples, 2)
        for verdict in [welch(samples[first][rows], samples[second][rows])]
    ]
