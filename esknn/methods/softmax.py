"""Rankings from log-likelihoods."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from esknn.compute import Floats
from esknn.methods.ranking import Ranking


def rank_by_softmax(categories: Sequence[str], logits: Floats, depth: int) -> Ranking:
    """Scores that sum to 1 over each article's candidates. A logit of -inf is no candidate."""
    # The logits decide the order, because probabilities can be too small for a float.
    ranking = Ranking.of(categories, logits, depth)
    best = np.where(ranking.assigned[:, None], ranking.scores[:, :1], 0)
    totals = np.maximum(np.exp(logits - best).sum(axis=1, keepdims=True), 1)
    return replace(ranking, scores=np.exp(ranking.scores - best) / totals)
