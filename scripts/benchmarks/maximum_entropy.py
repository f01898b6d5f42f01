"""One fit of `me` against scikit-learn's solvers to the same objective."""

import warnings
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logsumexp
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import esknn
from esknn.compute import Floats
from esknn.methods.dual_ascent import Solver
from esknn.methods.maximum_entropy import LEVELS, TOLERANCE, MaximumEntropy
from esknn.methods.training import Training
from esknn.methods.word_model import Features
from scripts.benchmarks.harness import archive_of, corpus_file, print_table, timed

CORPORA = ("jser", "livedoor")
SOLVERS = ("lbfgs", "newton-cg", "sag", "saga")
SAME_OBJECTIVE = 1.001
# A solver is given up once a fit that falls short has taken this many times as long as esknn's.
PATIENCE = 20


class Problem:
    """A corpus's features, with the variance that `train` chooses."""

    def __init__(self, name: str) -> None:
        with esknn.open(archive_of(corpus_file(name, "train"))) as archive:
            training = Training(archive.term_vectors())
        self.variance = MaximumEntropy.fit(training).settings()["variance"]
        self.labels, vectors = training.labels, training.corpus.vectors
        features = Features.of(vectors, LEVELS, len(self.labels.categories))
        self.offsets, self.columns = features.encode(vectors)
        parts = (np.ones(len(self.columns), np.float32), self.columns.copy(), self.offsets.astype(np.int32))
        self.matrix = csr_array(parts, shape=(len(vectors), len(features)))
        # scikit-learn takes an article with m categories as m rows of weight 1/m.
        self._rows = self.matrix[self.labels.rows()]

    def objective(self, weights: Floats) -> float:
        labels, weights = self.labels, weights.astype(np.float64)
        logits = self.matrix @ weights
        loss = logsumexp(logits, axis=1).sum() - logits[labels.rows(), labels.columns] @ labels.weights()
        return float(loss + np.square(weights).sum() / (2 * self.variance))

    def fit(self) -> Floats:
        solver = Solver(self.offsets, self.columns, self.matrix.shape[1], self.labels, lambda done: None)
        solver.solve(self.variance, TOLERANCE)
        return solver.weights()

    def fit_peer(self, solver: str, iterations: int) -> Floats:
        peer = LogisticRegression(
            C=self.variance, fit_intercept=False, solver=solver, tol=0, max_iter=iterations, random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return peer.fit(self._rows, self.labels.columns, self.labels.weights()).coef_.T


def run() -> None:
    # esknn's solver has one thread, so scikit-learn's get one too.
    with threadpool_limits(1):
        print_table(
            "One fit of me to within 0.1% of the optimum, in seconds",
            ["corpus", "esknn", *SOLVERS, "fastest peer / esknn"],
            map(_race, CORPORA),
        )


def _race(name: str) -> list[object]:
    problem = Problem(name)
    seconds, weights = timed(problem.fit, 3)
    target = problem.objective(weights) * SAME_OBJECTIVE
    peers = [_time_peer(problem, solver, target, PATIENCE * seconds) for solver in SOLVERS]
    cells = [taken if arrived else f"over {taken:.1f}" for taken, arrived in peers]
    fastest, arrived = min(peers)
    return [name, seconds, *cells, f"{'' if arrived else 'over '}{fastest / seconds:.1f}x"]


def _time_peer(problem: Problem, solver: str, target: float, patience: float) -> tuple[float, bool]:
    """The time of the fewest iterations that reach the target, which only hindsight could know."""
    short, enough, best = 0, None, 0.0
    while enough is None or enough - short > max(enough // 8, 1):
        iterations = max(2 * short, 1) if enough is None else (short + enough) // 2
        seconds, weights = timed(partial(problem.fit_peer, solver, iterations))
        if problem.objective(weights) <= target:
            enough, best = iterations, seconds
        elif enough is None and seconds > patience:
            return seconds, False
        else:
            short = iterations
    return best, True
