"""`me` and `nb` against scikit-learn, on features that are built here in the plainest way."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax, softmax
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB

import esknn
from esknn.corpus import Labels
from esknn.methods import word_model
from esknn.methods.dual_ascent import Solver
from esknn.methods.training import Training


@pytest.fixture
def archive(tmp_path, sample):
    with esknn.open(tmp_path / "archive") as opened:
        opened.index(sample, analyzer="bigram")
        yield opened


def counts(archive, articles):
    return [Counter(line.split()) for line in archive.store.analyse(articles).lines()]


def levels(archive, articles):
    return [
        {f"{word}:{level}": 1 for word, count in counted.items() for level in (1, 2, 3) if count >= level}
        for counted in counts(archive, articles)
    ]


def fit_peer(peer, matrix, articles):
    """An article with m categories is m rows of weight 1/m."""
    entries = [
        (row, name, 1 / len(each.categories)) for row, each in enumerate(articles) for name in each.categories
    ]
    rows, names, weights = map(list, zip(*entries, strict=True))
    assert min(weights) < 1
    return peer.fit(matrix[rows], names, sample_weight=weights)


def logits(archive, method, articles):
    return method.logits(archive.store.analyse(articles).vectors)


def targets(articles, categories):
    return np.array(
        [[(name in each.categories) / len(each.categories) for name in categories] for each in articles]
    )


def objective(logits, targets, weights, variance):
    return -(targets * log_softmax(logits, axis=1)).sum() + np.square(weights).sum() / (2 * variance)


def test_nb_agrees_with_multinomial_nb(archive, sample, new_articles):
    method, vectorizer = archive.train("nb")["nb"].method, DictVectorizer(sparse=False)
    peer = fit_peer(MultinomialNB(), vectorizer.fit_transform(counts(archive, sample)), sample)
    expected = peer.predict_log_proba(vectorizer.transform(counts(archive, new_articles)))
    assert list(method.categories) == list(peer.classes_)
    assert log_softmax(logits(archive, method, new_articles), axis=1) == pytest.approx(expected, abs=1e-3)


def test_me_reaches_the_optimum_of_logistic_regression(archive, sample, new_articles):
    method, vectorizer = archive.train("me")["me"].method, DictVectorizer(sparse=False)
    variance, matrix = method.settings()["variance"], vectorizer.fit_transform(levels(archive, sample))
    peer = fit_peer(
        LogisticRegression(C=variance, fit_intercept=False, tol=1e-8, max_iter=5000), matrix, sample
    )
    wanted = targets(sample, method.categories)
    assert method.settings()["features"] == matrix.shape[1]
    assert objective(logits(archive, method, sample), wanted, method.weights, variance) == pytest.approx(
        objective(peer.decision_function(matrix), wanted, peer.coef_, variance), rel=1e-3
    )
    expected = peer.predict_proba(vectorizer.transform(levels(archive, new_articles)))
    assert softmax(logits(archive, method, new_articles), axis=1) == pytest.approx(expected, abs=0.02)


def test_me_chooses_the_variance_by_held_back_cross_entropy(archive, sample):
    # Some wrong labels, because with none the least cautious prior is the best.
    sample[::4] = [replace(each, categories=sample[0].categories) for each in sample[::4]]
    archive.index(sample)
    chosen = archive.train("me")["me"].method.settings()["variance"]
    corpus = archive.term_vectors()
    by_id, split = {article.id: article for article in sample}, Training(corpus).split
    fitted, held = (
        [by_id[id] for id in corpus.catalog.ids.take(rows).to_list()] for rows in (split.fitted, split.held)
    )
    vectorizer = DictVectorizer(sparse=False)
    matrix, unseen = (
        vectorizer.fit_transform(levels(archive, fitted)),
        vectorizer.transform(levels(archive, held)),
    )

    def cross_entropy(variance):
        peer = fit_peer(
            LogisticRegression(C=variance, fit_intercept=False, solver="newton-cg", tol=1e-6), matrix, fitted
        )
        return -(targets(held, peer.classes_) * peer.predict_log_proba(unseen)).sum()

    assert cross_entropy(chosen) <= 1.005 * min(map(cross_entropy, (0.01, 0.1, 1, 4, 16, 64)))


@given(
    st.integers(0, 1000),
    st.integers(1, 40),
    st.sampled_from([0.001, 0.1, 2.0]),
    st.sampled_from([0.02, 0.3, 1.0]),
)
def test_the_solver_ends_where_the_gradient_vanishes(seed, categories, variance, density):
    random = np.random.default_rng(seed)
    matrix = random.random((30, 25)) < density
    labels = Labels.of([sorted({f"c{n}" for n in random.integers(categories, size=3)}) for _ in matrix])
    offsets = np.append(0, matrix.sum(axis=1).cumsum())
    solver = Solver(offsets, np.nonzero(matrix)[1].astype(np.int32), 25, labels, lambda done: None)
    solver.solve(variance, 1e-5)
    weights, wanted = solver.weights(), labels.to_dense(labels.categories) / labels.sizes()[:, None]
    gradient = matrix.T @ (softmax(matrix @ weights, axis=1) - wanted) + weights / variance
    # The objective is (1/σ²)-strongly convex, so this bounds its distance from the optimum.
    excess = variance * np.square(gradient).sum() / 2
    assert excess <= 0.02 * objective(matrix @ weights, wanted, weights, variance) + 1e-6


@pytest.mark.parametrize("name", ["me", "nb"])
def test_the_rarest_features_are_pruned_to_fit_the_budget(archive, new_articles, monkeypatch, name):
    categories = archive.info()["categories"]
    monkeypatch.setattr(word_model, "MAX_WEIGHTS", 1500 * categories)
    settings = archive.train(name)[name].method.settings()
    assert 0 < settings["features"] <= 1500
    assert settings["min_articles"] > 1
    assert archive.evaluate(new_articles, name).methods[name].r_precision > 70


def test_deleted_articles_leave_no_trace_in_nb(archive, sample, new_articles, tmp_path):
    archive.delete([article.id for article in sample[100:]])
    with esknn.open(tmp_path / "fresh") as fresh:
        fresh.index(sample[:100], analyzer="bigram")
        after, expected = (
            logits(each, each.train("nb")["nb"].method, new_articles) for each in (archive, fresh)
        )
    assert after == pytest.approx(expected)
