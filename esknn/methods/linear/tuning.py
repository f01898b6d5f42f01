"""The linear model's settings, and their choice on held-back articles."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from esknn.compute import Floats, Integers
from esknn.corpus import Labels
from esknn.methods.linear.features import Features
from esknn.methods.linear.solver import Stage, fit, passes_for, work_of
from esknn.methods.ranking import Ranking
from esknn.progress import Advance

_COSTS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
# As shares of the time that the archive spans.
_HALF_LIVES = (1 / 4, 1 / 10, 1 / 25)
# No article is forgotten wholly, so that a category which has been quiet for years can still be suggested.
_LEAST_WEIGHT = 0.02
# Settings are tried on a sample that takes this many vector operations to read.
_SAMPLE_WORK = 40_000_000
# The best cost falls slowly as an archive grows: by this power of its size.
_COST_DECAY = 0.25
_DEPTH = 20


@dataclass(frozen=True)
class Settings:
    cost: float = 1.0
    """Of a mistake on one of the newest articles."""
    half_life: float | None = None
    """The age in days at which a mistake costs half as much."""
    grams: bool = True

    def stage(self, rows: Integers, days: Integers, passes: int, scored: Integers) -> Stage:
        weights = np.maximum(recency(days, days[rows], self.half_life), _LEAST_WEIGHT)
        return Stage(rows, (self.cost * weights).astype(np.float32), passes, scored)

    def view(self, features: Features) -> Features:
        return features if self.grams else features.terms_only()


def recency(days: Integers, among: Integers, half_life: float | None) -> Floats:
    """1 for the newest of `among` and for articles with no date, halving with each half-life of age."""
    if half_life is None or not among.any():
        return np.ones(len(days))
    return np.where(days > 0, 0.5 ** (np.maximum(_period(among)[1] - days, 0) / half_life), 1)


def span_of(days: Integers) -> float:
    """The days that an archive covers, or 0 if most of its articles have no date."""
    if np.count_nonzero(days) <= len(days) / 2:
        return 0
    first, last = _period(days)
    return last - first


def tune(
    features: Features,
    width: int,
    labels: Labels,
    days: Integers,
    fitted: Integers,
    held: Integers,
    advance: Advance,
) -> Settings:
    """Climb from the defaults, one setting at a time, while the held-back articles clearly gain."""
    share = min(_SAMPLE_WORK / work_of(features, fitted, len(labels.categories)), 1)
    sample = np.random.default_rng(0).choice(fitted, max(int(len(fitted) * share), 1), replace=False)
    passes = passes_for(work_of(features, fitted, len(labels.categories)))
    truth = labels.take(held)

    @cache
    def quality(settings: Settings) -> Floats:
        stage = settings.stage(sample, days, passes, held)
        (margins,) = fit(
            settings.view(features), width, labels, [stage], lambda done, total=None: None
        ).margins
        advance(1)
        return _average_precision(Ranking.of(labels.categories, margins, _DEPTH), truth)

    best, span = Settings(), span_of(days)
    best = _climb(quality, best, (replace(best, half_life=span * part) for part in _HALF_LIVES if span))
    dearer = _climb(quality, best, (replace(best, cost=cost) for cost in _COSTS if cost > best.cost))
    cheaper = [replace(best, cost=cost) for cost in reversed(_COSTS) if cost < best.cost]
    best = dearer if dearer != best else _climb(quality, best, cheaper)
    best = _climb(quality, best, [replace(best, grams=False)])
    return replace(best, cost=best.cost * share**_COST_DECAY)


def _climb(quality: Callable[[Settings], Floats], best: Settings, ladder: Iterable[Settings]) -> Settings:
    for candidate in list(ladder):
        gains = quality(candidate) - quality(best)
        if gains.mean() <= gains.std() / np.sqrt(len(gains)):
            break
        best = candidate
    return best


def _average_precision(ranking: Ranking, truth: Labels) -> Floats:
    """Of each article. It follows R-precision, with less noise."""
    hits = ranking.hits(truth)
    precisions = hits.cumsum(axis=1) / np.arange(1, hits.shape[1] + 1)
    return np.asarray((precisions * hits).sum(axis=1) / truth.sizes())


def _period(days: Integers) -> tuple[float, float]:
    """The first and the last day, but for the few dates that any archive has wrong."""
    first, last = np.quantile(days[days > 0], (0.005, 0.995))
    return float(first), float(last)
