"""Maximum entropy with a Gaussian prior, as in section 4 of the paper."""

from typing import TYPE_CHECKING, Self

from esknn.compute import Floats, Integers
from esknn.corpus import TermVectors
from esknn.methods.word_model import Features, WordModel, sum_weights

if TYPE_CHECKING:
    from esknn.methods.dual_ascent import Solver
    from esknn.methods.training import Training

# word:1, word:2 and word:3.
LEVELS = 3
UNTUNED_VARIANCE = 1.0
# The variances tried are powers of 2 between these.
MAX_VARIANCE = 64.0
MIN_VARIANCE = 2.0**-12
# The duality gap, as a share of the objective, at which a fit ends.
TOLERANCE = 2e-4
TUNING_TOLERANCE = 2e-3


class MaximumEntropy(WordModel):
    name = "me"

    @classmethod
    def fit(cls, training: "Training") -> Self:
        from esknn.methods.dual_ascent import Solver

        split, vectors = training.split, training.corpus.vectors
        labels = training.labels
        features = Features.of(vectors, LEVELS, len(labels.categories))
        with training.progress.task("Fitting me", unit="passes") as advance:
            solver = Solver(*features.encode(vectors), len(features), labels, advance)
            variance = _tune(solver, split.fitted, split.held) if len(split.held) else UNTUNED_VARIANCE
            solver.solve(variance, TOLERANCE)
        weights = solver.weights()
        return cls(labels.categories, features, weights, int(labels.sizes().max()), {"variance": variance})

    def logits(self, vectors: TermVectors) -> Floats:
        return sum_weights(*self.features.encode(vectors), None, self.weights)


def _tune(solver: "Solver", fitted: Integers, held: Integers) -> float:
    """The variance at which the held-back articles' cross-entropy is least."""

    def cross_entropy(variance: float) -> float:
        solver.solve(variance, TUNING_TOLERANCE, fitted)
        return solver.cross_entropy(held)

    # One article can move its own logits by up to 8 here. Fits are still quick, and the best is seldom below.
    best = max(8 / 2 ** round(solver.features_per_article()).bit_length(), MIN_VARIANCE)
    start, least = best, cross_entropy(best)
    for factor in (2.0, 0.5):
        while (
            MIN_VARIANCE <= best * factor <= MAX_VARIANCE and (next_ := cross_entropy(best * factor)) < least
        ):
            best, least = best * factor, next_
        if best != start:
            break
    return best
