"""The similarity of Utiyama and Isahara, "Large-scale text categorization", section 4.

Over the distinct terms of the query: Σ saturation(tf, dl / avdl) · idf(n, N).
"""

import numpy as np

from esknn.compute import Floats, Integers, inner_kernel

SMALL_ARCHIVE = 100
SMALL_ARCHIVE_FLOOR = 0.01
SCORE_DECIMALS = 6


def idf(frequencies: Integers, articles: int) -> Floats:
    """ln((N - n + 0.5) / (n + 0.5)), floored.

    The floor is our one departure from the paper: without it, sharing a common word counts against a
    neighbour. In a small archive most shared words are common, so there the floor is a little above 0.
    """
    floor = SMALL_ARCHIVE_FLOOR if articles < SMALL_ARCHIVE else 0.0
    return np.maximum(np.log((articles - frequencies + 0.5) / (frequencies + 0.5)), floor)


@inner_kernel
def saturation(count: float, relative_length: float) -> float:
    """2·tf / (tf + dl/avdl), which stays below 2."""
    return 2.0 * count / (count + relative_length)


@inner_kernel
def rounded(score: float) -> float:
    """Scores that are equal after this are ties, whatever order their terms were added in."""
    return np.rint(score * 10.0**SCORE_DECIMALS) / 10.0**SCORE_DECIMALS  # type: ignore[no-any-return]


@inner_kernel
def similarity(columns: Integers, counts: Floats, relative_length: float, weights: Floats) -> float:
    """One article's score, given the idf of each of the query's terms in `weights` and 0 elsewhere."""
    score = 0.0
    for entry in range(len(columns)):
        score += weights[np.uint32(columns[entry])] * saturation(counts[entry], relative_length)
    return rounded(score)
