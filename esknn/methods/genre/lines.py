"""One genre in the paper's model: a Gaussian of the noun share x, and three lines over x.

A profile is (x, v, a, c): the shares of nouns, verbs, modifiers and connectives.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from esknn.compute import Flags, Floats

EPSILON = 0.1
MIN_VARIANCE = 1e-6
MIN_ERROR = 1e-12


def sums_of(profiles: Floats) -> Floats:
    """The running sums of `[article, class]`: Σ of (1, x, v, a, c), and under it Σ of x times those."""
    terms = np.column_stack([np.ones(len(profiles)), profiles])
    return terms[:, :2].T @ terms


@dataclass(frozen=True)
class Lines:
    mean: float
    variance: float
    slopes: Floats
    """The paper's w0 of v, a and c."""
    intercepts: Floats
    """Its w1."""

    @classmethod
    def from_sums(cls, sums: Floats) -> Self:
        """Least squares (the paper, section 2.1)."""
        (_, mean, *_), (_, mean_square, *_) = (moments := sums / sums[0, 0]).tolist()
        variance = mean_square - mean**2
        covariances = moments[1, 2:] - mean * moments[0, 2:]
        slopes = covariances / variance if variance > MIN_ERROR else np.zeros(3)
        return cls(mean, max(variance, MIN_VARIANCE), slopes, moments[0, 2:] - slopes * mean)

    def expected(self, profiles: Floats) -> Floats:
        """The theoretical v, a and c at each profile's x."""
        return profiles[..., :1] * self.slopes + self.intercepts

    def residuals(self, profiles: Floats) -> Floats:
        return profiles[..., 1:] - self.expected(profiles)

    def cost(self, profile: Floats) -> float:
        """ln(V / N): the squared error over the density of x. The paper prints V × N but says 'inverse'."""
        error = max(float(np.square(self.residuals(profile)).sum()), MIN_ERROR)
        surprise = math.log(2 * math.pi * self.variance) + (profile[0] - self.mean) ** 2 / self.variance
        return math.log(error) + float(surprise) / 2

    def fits(self, profiles: Floats) -> Flags:
        """Whether every share is within ε of its theoretical value."""
        return np.asarray((np.abs(self.residuals(profiles)) <= EPSILON).all(axis=-1))

    def f_value(self, samples: Floats) -> float:
        """V_F / V_C of section 2.2, with 1 and n - 2 degrees of freedom, pooled over the three lines."""
        expected = self.expected(samples)
        explained = np.square(expected - expected.mean(axis=0)).sum()
        unexplained = max(np.square(self.residuals(samples)).sum(), MIN_ERROR)
        return float(explained / (unexplained / (len(samples) - 2)))
