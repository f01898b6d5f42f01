"""From margins and votes to probabilities: a logistic regression on pairs of an article and a category."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from esknn.compute import Flags, Floats, Integers, kernel

SIGNALS = ("one", "margin", "rival", "above -0.8", "above -0.3", "above 0.3", "votes", "size", "trend")
VOTES, TREND = SIGNALS.index("votes"), SIGNALS.index("trend")
# What an archive too small to learn them from gets, and what a larger one is drawn towards.
_USUAL = np.array([0.5, 4.0, -1.0, 0.0, 0.0, 0.0, 1.5, 0.0, 0.0])
_PULL = 0.5
_PULL_ON_A_CATEGORY = 10.0
# Near the margin of most candidates, so that a category's slope is independent of its offset.
_PIVOT = -0.6
_NEWTON_STEPS = 25


class Signals(NamedTuple):
    """What is known of each article's candidate categories."""

    columns: Integers
    """`[article, candidate]`"""
    values: Floats
    """`[article, candidate, signal]`"""

    @classmethod
    def of(cls, columns: Integers, margins: Floats, votes: Floats, priors: Floats) -> Self:
        """`priors[category]` holds its size and its trend."""
        return cls(columns, _signals(columns, margins, votes, priors))


@dataclass(frozen=True)
class Calibration:
    shared: Floats
    """A coefficient for each of SIGNALS."""
    own: Floats
    """`[category, 2]`: its own offset, and its own slope in the margin."""

    @classmethod
    def usual(cls, categories: int) -> Self:
        return cls(_USUAL, np.zeros((categories, 2)))

    @classmethod
    def fit(cls, signals: Signals, truth: Flags, categories: int, *, follows_trends: bool) -> Self:
        """With `follows_trends` it also learns how each category has fared lately."""
        free = np.ones(len(SIGNALS), np.bool_)
        free[TREND] = follows_trends
        fitted = cls._fit(signals, truth, categories, free, follows_trends)
        if fitted.shared[VOTES] >= 0:
            return fitted
        # A precedent must never count against its own categories.
        free[VOTES] = False
        return cls._fit(signals, truth, categories, free, follows_trends)

    @property
    def has_votes(self) -> bool:
        return bool(self.shared[VOTES] > 0)

    def probabilities(self, signals: Signals) -> Floats:
        """`[article, candidate]`"""
        own = self.own.astype(np.float32)
        logits = signals.values @ self.shared.astype(np.float32) + own[:, 0].take(signals.columns)
        logits += own[:, 1].take(signals.columns) * (signals.values[:, :, 1] - np.float32(_PIVOT))
        return np.asarray(1 / (1 + np.exp(-logits.clip(-30, 30))))

    @classmethod
    def _fit(cls, signals: Signals, truth: Flags, categories: int, free: Flags, has_own: bool) -> Self:
        """Newton's method. Each category's two coefficients are eliminated first, so its cost is linear."""
        shared, own = _USUAL * free, np.zeros((categories, 2))
        for _ in range(_NEWTON_STEPS):
            gradients, hessians = _derivatives(
                signals, truth, cls(shared, own).probabilities(signals), categories
            )
            count = len(SIGNALS)
            gradient = gradients[:, :count].sum(axis=0) + _PULL * (shared - _USUAL)
            hessian = hessians[:, :count, :count].sum(axis=0) + _PULL * np.eye(count)
            own_gradients = gradients[:, count:] + _PULL_ON_A_CATEGORY * own
            inverses = np.linalg.inv(hessians[:, count:, count:] + _PULL_ON_A_CATEGORY * np.eye(2)) * has_own
            links = hessians[:, count:, :count]
            hessian -= np.einsum("cis,cij,cjt->st", links, inverses, links)
            gradient -= np.einsum("cis,cij,cj->s", links, inverses, own_gradients)
            step = np.zeros(count)
            step[free] = np.linalg.solve(hessian[np.ix_(free, free)], gradient[free])
            own_step = np.einsum("cij,cj->ci", inverses, own_gradients - links @ step)
            longest = max(np.abs(step).max(), np.abs(own_step).max())
            # Far from the optimum a full step overshoots.
            damping = min(2 / max(longest, 1e-9), 1)
            shared, own = shared - damping * step, own - damping * own_step
            if longest < 1e-2:
                break
        return cls(shared, own)

    def to_record(self) -> dict[str, Any]:
        return {"shared": self.shared.tolist(), "own": self.own.tolist()}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Self:
        return cls(np.array(record["shared"]), np.array(record["own"]))


@kernel
def _signals(columns: Integers, margins: Floats, votes: Floats, priors: Floats) -> Floats:
    values = np.empty((*columns.shape, len(SIGNALS)), np.float32)
    for article in range(len(columns)):
        best = second = np.float32(-1)
        for column in columns[article]:
            second = max(second, min(best, margins[article, column]))
            best = max(best, margins[article, column])
        for candidate, column in enumerate(columns[article]):
            margin, signal = margins[article, column], values[article, candidate]
            signal[0], signal[1], signal[2] = 1, margin, second if margin == best else best
            signal[3], signal[4], signal[5] = max(margin + 0.8, 0), max(margin + 0.3, 0), max(margin - 0.3, 0)
            signal[6], signal[7], signal[8] = (
                np.sqrt(votes[article, column]),
                priors[column, 0],
                priors[column, 1],
            )
    return values


@kernel
def _derivatives(
    signals: Signals, truth: Flags, probabilities: Floats, categories: int
) -> tuple[Floats, Floats]:
    """Of the log loss, for each category apart: by the shared coefficients, then by its own two."""
    size = len(SIGNALS) + 2
    gradients, hessians = np.zeros((categories, size)), np.zeros((categories, size, size))
    pair = np.ones(size)
    for article in range(len(truth)):
        for candidate, column in enumerate(signals.columns[article]):
            for index in range(len(SIGNALS)):
                pair[index] = signals.values[article, candidate, index]
            pair[-1] = pair[1] - _PIVOT
            probability = probabilities[article, candidate]
            for one in range(size):
                gradients[column, one] += (probability - truth[article, candidate]) * pair[one]
                curvature = probability * (1 - probability) * pair[one]
                for other in range(size):
                    hessians[column, one, other] += curvature * pair[other]
    return gradients, hessians
