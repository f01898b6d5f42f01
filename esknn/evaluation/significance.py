"""The one-sided Welch test at 1%, by which the paper compares methods (its section 5)."""

import math
from dataclasses import dataclass
from typing import Literal

from scipy.special import stdtr

from esknn.compute import Floats

LEVEL = 0.01


@dataclass(frozen=True)
class Verdict:
    sign: Literal[">", "~", "<"]
    p: float
    """One-sided, in the direction of the difference that was seen."""


def welch(first: Floats, second: Floats) -> Verdict:
    """Whether one mean exceeds the other, with no assumption that the variances are equal."""
    difference = float(first.mean() - second.mean())
    if not difference or min(len(first), len(second)) < 2:
        return Verdict("~", 0.5)
    errors = [(float(sample.var(ddof=1)) / len(sample), len(sample)) for sample in (first, second)]
    variance = sum(error for error, _ in errors)
    if variance:
        freedom = variance**2 / sum(error**2 / (size - 1) for error, size in errors)
        p = float(stdtr(freedom, -abs(difference) / math.sqrt(variance)))
    else:
        # Each sample repeats one value, so t is undefined. This is the chance of so clean a division.
        p = 1 / math.comb(len(first) + len(second), len(first))
    return Verdict("~" if p >= LEVEL else ">" if difference > 0 else "<", p)
