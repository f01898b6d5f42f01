"""The probability of each category, from the linear model's margins and the neighbours' votes."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from esknn.compute import Flags, Floats, Integers
from esknn.corpus import Labels
from esknn.methods.linear.calibration import VOTES, Calibration, Signals
from esknn.methods.linear.tuning import recency, span_of

# Calibration is learnt on each article's best few categories, and applied to its best many.
_LEARNT_CANDIDATES, _SCORED_CANDIDATES = 20, 128
# What "lately" means, as a share of the time that the archive spans.
_TREND_HALF_LIFE = 1 / 25
_LOG_SCALE = 5


@dataclass(frozen=True)
class HeldBack:
    """Articles as a model that never saw them scored them. The arrays are `[article, category]`."""

    margins: Floats
    votes: Floats
    days: Integers
    truth: Flags
    priors: Floats
    """Of the articles that this model did see."""

    @cached_property
    def is_later(self) -> Flags:
        """Equal or missing dates are parted at random, since the rows may be sorted by category."""
        order = np.lexsort((np.random.default_rng(0).random(len(self.days)), self.days))
        return np.argsort(order) >= len(order) // 2

    def calibration(self, *, follows_trends: bool) -> Calibration:
        columns = _candidates(self.margins, self.votes, _LEARNT_CANDIDATES)
        signals = Signals.of(columns, self.margins, self.votes, self.priors)
        truth = np.take_along_axis(self.truth, columns, axis=1)
        return Calibration.fit(signals, truth, len(self.priors), follows_trends=follows_trends)

    def cross_fitted(self, depth: int) -> Floats:
        """Probabilities of the earlier half as the later half calibrates them, and the other way round.

        Like those of future articles, they then suffer from the calibration's noise and from time passing.
        """
        halves = (self.is_later, ~self.is_later)
        probabilities = np.empty(self.margins.shape, np.float32)
        for rows, others in (halves, halves[::-1]):
            scorer = Scorer.fit(self._take(others), self.priors, 0)
            own = self._take(rows)
            probabilities[rows] = scorer.probabilities(own.margins, own.votes, own.days, depth)
        return probabilities

    def _take(self, rows: Flags) -> "HeldBack":
        return HeldBack(self.margins[rows], self.votes[rows], self.days[rows], self.truth[rows], self.priors)


@dataclass(frozen=True)
class Scorer:
    """Held-back articles are the latest, so what they say of each category holds only from their day on."""

    priors: Floats
    timeless: Calibration
    current: Calibration
    current_from: int

    @classmethod
    def untuned(cls, priors: Floats) -> Self:
        usual = Calibration.usual(len(priors))
        return cls(priors, usual, usual, 0)

    @classmethod
    def fit(cls, held: HeldBack, priors: Floats, first_day: int) -> Self:
        current = held.calibration(follows_trends=True)
        return cls(
            priors, held.calibration(follows_trends=False) if first_day else current, current, first_day
        )

    @property
    def vote_weight(self) -> float:
        return float(self.current.shared[VOTES])

    def probabilities(self, margins: Floats, votes: Floats, days: Integers, depth: int) -> Floats:
        """`[article, category]`, and -inf for those that are not among its candidates."""
        columns = _candidates(margins, votes, max(depth, _SCORED_CANDIDATES))
        signals = Signals.of(columns, margins, votes, self.priors)
        found = self.current.probabilities(signals)
        if (earlier := (days > 0) & (days < self.current_from)).any():
            found[earlier] = self.timeless.probabilities(Signals(columns[earlier], signals.values[earlier]))
        if columns.shape == margins.shape:
            return found
        probabilities = np.full(margins.shape, -np.inf, np.float32)
        np.put_along_axis(probabilities, columns, found, axis=1)
        return probabilities

    def to_record(self) -> dict[str, Any]:
        return {
            "priors": self.priors.tolist(),
            "timeless": self.timeless.to_record(),
            "current": self.current.to_record(),
            "current_from": self.current_from,
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> Self:
        timeless, current = (Calibration.from_record(record[name]) for name in ("timeless", "current"))
        return cls(np.array(record["priors"]), timeless, current, record["current_from"])


def priors_of(labels: Labels, days: Integers) -> Floats:
    """`[category, 2]`: the logarithm of its share of the articles, and of how much that has grown lately."""
    weights = recency(days, days, span_of(days) * _TREND_HALF_LIFE or None)
    lately = np.bincount(labels.columns, weights[labels.rows()] / weights.mean(), len(labels.categories))
    counts = labels.counts() + 1
    return np.log(np.stack([counts / counts.mean(), (lately + 1) / counts], axis=1)) / _LOG_SCALE


def _candidates(margins: Floats, votes: Floats, count: int) -> Integers:
    articles, categories = margins.shape
    if count >= categories:
        return np.tile(np.arange(categories), (articles, 1))
    return np.argpartition(-(margins + np.sqrt(votes)), count, axis=1)[:, :count].copy()
