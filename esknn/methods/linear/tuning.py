"""The linear model's settings, and their choice on held-back articles."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from esknn.compute import Floats, Integers
from esknn.corpus import Labels
from esknn.methods.linear.features import Features
from esknn.methods.linear.solver import fit, margins_of, passes_for, work_of
from esknn.methods.ranking import Ranking
from esknn.progress import Advance

_COSTS = (0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
# As shares of the time that the archive spans.
_HALF_LIVES = (1 / 4, 1 / 10, 1 / 25)
# However old, an article still teaches its rare words.
_LEAST_WEIGHT = 0.1
# Settings are tried on a sample that takes this many vector operations to read.
_SAMPLE_WORK = 40_000_000
# The best cost falls slowly as an archive grows: by this power of its size.
_COST_DECAY = 0.25
_DEPTH = 20
# By how many standard errors a change of recipe must win. A change of cost is harmless, and need only win.
_CLEAR_GAIN = 1.5


@dataclass(frozen=True)
class Settings:
    cost: float = 1.0
    """Of a mistake on one of the newest articles."""
    half_life: float | None = None
    """The age in days at which a mistake costs half as much."""
    grams: bool = True

    def costs(self, labels: Labels, days: Integers, rows: Integers) -> Floats:
        """Of a mistake on each article, when fitting on `rows`.

        Age counts within a category, whose total stays in proportion to its size. So a category that has
        been quiet for years is learnt as well as any, and how common each is today is left to calibration.
        """
        weights = np.maximum(recency(days, days[rows], self.half_life), _LEAST_WEIGHT)
        fitted, usual = labels.take(rows), weights[rows].mean()
        totals = np.bincount(fitted.columns, weights[rows][fitted.rows()], len(labels.categories))
        means = (totals + usual) / (fitted.counts() + 1)
        own = np.bincount(labels.rows(), means[labels.columns]) / labels.sizes()
        return np.asarray(self.cost * weights * usual / own, np.float32)

    def view(self, features: Features) -> Features:
        return features if self.grams else features.terms_only()


def recency(days: Integers, among: Integers, half_life: float | None) -> Floats:
    """1 for the newest of `among` and for articles with no date, halving with each half-life of age."""
    if half_life is None or not among.any():
        return np.ones(len(days))
    return np.where(days > 0, 0.5 ** (np.maximum(last_day_of(among) - days, 0) / half_life), 1)


def last_day_of(days: Integers) -> int:
    return int(_period(days)[1]) if days.any() else 0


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
    """Climb from the defaults, one setting at a time, while the held-back articles gain."""
    share = min(_SAMPLE_WORK / work_of(features, fitted, len(labels.categories)), 1)
    sample = np.random.default_rng(0).choice(fitted, max(int(len(fitted) * share), 1), replace=False)
    passes = passes_for(work_of(features, fitted, len(labels.categories)))
    truth = labels.take(held)

    @cache
    def quality(settings: Settings) -> Floats:
        seen = settings.view(features)
        weights = fit(seen, width, labels, sample, settings.costs(labels, days, sample), passes)
        margins = margins_of(seen, held, weights)
        advance(1)
        return _average_precision(Ranking.of(labels.categories, margins, _DEPTH), truth)

    best, span = Settings(), span_of(days)
    forgetful = [replace(best, half_life=span * part) for part in _HALF_LIVES if span]
    best = _climb(quality, best, forgetful, _CLEAR_GAIN)
    dearer = [replace(best, cost=cost) for cost in _COSTS if cost > best.cost]
    cheaper = [replace(best, cost=cost) for cost in reversed(_COSTS) if cost < best.cost]
    climbed = _climb(quality, best, dearer, 0)
    best = climbed if climbed != best else _climb(quality, best, cheaper, 0)
    best = _climb(quality, best, [replace(best, grams=False)], _CLEAR_GAIN)
    return replace(best, cost=best.cost * share**_COST_DECAY)


def _climb(
    quality: Callable[[Settings], Floats], best: Settings, ladder: list[Settings], standard_errors: float
) -> Settings:
    for candidate in ladder:
        gains = quality(candidate) - quality(best)
        if gains.mean() <= standard_errors * gains.std() / np.sqrt(len(gains)):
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
