"""What blend and linear promise beyond the method contract."""

import datetime
import logging
from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import LinearSVC

import esknn
from esknn.articles import day_number
from esknn.corpus import Labels
from esknn.methods.linear import grams, solver
from esknn.methods.linear.features import Vocabulary
from esknn.methods.precedents import weighted_votes
from esknn.methods.training import Training
from esknn.search import Queries


def invented(count, categories, seed=0, telling=0.25, meaning=lambda category, number: category):
    """Dated articles whose words hint at their category, and leave some doubt."""
    random = np.random.default_rng(seed)
    for number in range(count):
        category = int(random.integers(categories))
        own = (
            f"t{meaning(category, number)}x{random.integers(8)}" for _ in range(random.binomial(6, telling))
        )
        words = [*own, *(f"w{word}" for word in random.integers(400, size=12))]
        date = datetime.date(2020, 1, 1) + datetime.timedelta(number // 2)
        yield esknn.Article(f"{seed}-{number}", "", " ".join(words), f"c{category}", date)


def trained(articles, analyzer="whitespace", methods="blend"):
    archive = esknn.open("archive")
    archive.index(articles, analyzer=analyzer)
    archive.train(methods)
    return archive


def training_of(articles):
    with esknn.open("archive") as archive:
        archive.index(articles, analyzer="whitespace")
        return Training.gather(archive.store.scan(with_texts=True), len(articles), archive.progress)


def new_articles_of(count, categories, **options):
    return [replace(article, date=None) for article in invented(count, categories, seed=1, **options)]


def test_the_solver_finds_the_optimum_that_liblinear_finds():
    training = training_of(list(invented(300, 20)))
    vocabulary = Vocabulary.of(training.corpus.vectors, training.grams, 10**6)
    features, rows = vocabulary.features(training.corpus.vectors, training.grams), np.arange(300)
    costs = np.linspace(0.2, 2, 300, dtype=np.float32)
    weights = solver.fit(features, len(vocabulary), training.labels, rows, costs, passes=200)
    margins = solver.margins_of(features, rows, weights)

    dense = np.zeros((300, len(vocabulary)))
    for row, entries in enumerate(map(slice, features.starts, features.stops)):
        dense[row, features.columns[entries]] = features.values[entries]
    truth = training.labels.to_dense(training.labels.categories)
    for column in (0, 19):
        peer = LinearSVC(fit_intercept=False, dual=False, tol=1e-8).fit(dense, truth[:, column], costs)
        assert margins[:, column] == pytest.approx(peer.decision_function(dense), abs=2e-3)


def test_the_latest_articles_are_held_back_and_never_vote():
    training = training_of(list(invented(500, 5)))
    split, days = training.split, training.corpus.catalog.days
    assert len(split.held) == 100
    assert days[split.held].min() >= days[split.fitted].max()
    assert np.isin(split.neighbours.rows[split.neighbours.rows >= 0], split.fitted).all()


def test_editions_of_one_article_stay_on_one_side_of_the_split():
    morning = new_articles_of(300, 5)
    evening = [replace(article, id=f"e{article.id}", body=f"{article.body} late") for article in morning]
    training = training_of(morning + evening)
    split = training.split
    assert len(split.held) == 120
    assert not set(split.held % 300) & set(split.fitted % 300)
    assert np.isin(split.neighbours.rows[split.neighbours.rows >= 0], split.fitted).all()


def test_recent_articles_win_where_words_have_changed_their_meaning():
    def meaning(category, number):
        return category if number < 2000 else (category + 1) % 5

    archive = trained(invented(3600, 5, telling=0.5, meaning=meaning))
    assert archive.method().settings()["half_life_days"]
    new = new_articles_of(300, 5, telling=0.5, meaning=lambda category, _: (category + 1) % 5)
    assert archive.evaluate(new, "blend").methods["blend"].r_precision > 85


def test_scores_are_probabilities_and_a_promised_precision_is_kept():
    archive, new = trained(invented(5000, 8)), new_articles_of(3000, 8)
    suggestions = list(archive.classify(new, precision=0.95, neighbours=0))
    scores = np.array([suggestion.ranking[0].score for suggestion in suggestions])
    right = np.array([one.ranking[0].category in one.article.categories for one in suggestions])
    for among in (scores > 0, scores > 0.8):
        assert right[among].mean() == pytest.approx(scores[among].mean(), abs=0.05)
    accepted = np.array([suggestion.status == "accept" for suggestion in suggestions])
    assert 0.7 < accepted.mean() < 0.95
    assert right[accepted].mean() >= 0.94


def test_too_few_held_back_articles_promise_nothing(sample, new_articles, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("esknn"), "propagate", True)
    suggestions = trained(sample, "extended").classify(new_articles, precision=0.8)
    assert {suggestion.status for suggestion in suggestions} == {"review"}
    assert "too few to promise" in caplog.text


def test_precision_needs_a_calibrated_model(sample):
    archive = trained(sample, "bigram", "nb")
    for method in ("knn", "nb"):
        with pytest.raises(esknn.ModelError, match="calibrated"):
            archive.classify("地震", method=method, precision=0.9)


@pytest.mark.parametrize("categories", [("never seen",), ("c3", "never seen"), ("c3",)])
@pytest.mark.parametrize("id", ["added", "0-7"])
def test_a_near_copy_follows_an_article_indexed_since_training(categories, id):
    archive = trained(invented(1500, 4, telling=0.6))
    body = " ".join([*(f"t0x{word}" for word in range(8)), *(f"w{word}" for word in range(8))])
    near_copy = f"{body} w99"
    assert next(archive.classify(near_copy, precision=0.9)).status == "accept"

    archive.index([esknn.Article(id, "", body, categories)], replace=True)
    (suggestion,) = archive.classify(near_copy, precision=0.9, top=5)
    assert (suggestion.status, tuple(suggestion.categories)) == ("review", categories)
    ranked = [category for category, _ in suggestion.ranking]
    assert ranked[: len(categories) + 1] == [*categories, "c0"]
    assert len(set(ranked)) == len(ranked)


def test_a_new_category_is_suggested_through_its_articles_votes():
    archive = trained(invented(500, 4))
    archive.index(
        esknn.Article(number, "", f"volcano ash lava{number} w{number}", "eruptions") for number in range(5)
    )
    assert "eruptions" in next(archive.classify("volcano ash closes airport w300")).categories


def test_two_thousand_categories():
    archive = trained(invented(6000, 2000, telling=0.9))
    new = new_articles_of(200, 2000, telling=0.9)
    assert archive.evaluate(new, "blend").methods["blend"].r_precision > 80
    assert len(next(archive.classify(new[0], top=500)).ranking) == 500


def test_a_large_archive_is_read_only_as_far_as_the_budget_allows():
    texts = ["あ" * 50, "い" * 5000]
    assert grams.characters_to_read(texts, 1000) == grams.MAX_READ
    read = grams.characters_to_read(texts, 1_000_000)
    assert 0.9 * grams.CHARACTER_BUDGET < (50 + read) / 2 * 1_000_000 <= grams.CHARACTER_BUDGET


def test_line_ends_and_widths_make_no_difference_to_the_scores(sample):
    archive = trained(sample, "extended")
    clean, messy = archive.classify(
        [
            esknn.Article(1, "IT企業", "決算を発表。\nサービスは好調"),
            esknn.Article(2, "ＩＴ企業 ", "決算を発表。\r\n　ｻｰﾋﾞｽは好調\r\n"),
        ]
    )
    assert clean.ranking == messy.ranking


@pytest.mark.parametrize(
    ("name", "blend", "knn"), [("jser", 76.5, 65), ("livedoor", 96.2, 90), ("reuters", 93.5, 87)]
)
def test_accuracy_on_real_articles(data, name, blend, knn):
    archive = trained(esknn.read(data / name / "train.jsonl.gz"), "extended")
    scores = archive.evaluate(esknn.read(data / name / "test.jsonl.gz")).methods
    assert scores["blend"].r_precision >= blend
    assert scores["knn"].r_precision >= knn


def test_labels_can_drop_the_categories_that_no_row_has():
    labels = Labels.of([["a"], ["b", "c"], ["c"]]).take(np.array([0, 2])).trimmed()
    assert (labels.categories, labels.to_list()) == (("a", "c"), [("a",), ("c",)])


def test_a_date_in_the_far_future_does_not_take_over_the_vote():
    articles = list(invented(300, 5))
    wrong = replace(
        articles[0], id="wrong", body=f"{articles[0].body} x y z", categories=["wrong"], date="2201-12-01"
    )
    with esknn.open("archive") as archive:
        archive.index([*articles, wrong], analyzer="whitespace")
        query = [esknn.Article(body=articles[0].body)]
        neighbours = archive.store.neighbours(Queries(query, archive.store.analyse(query)), 50)
    votes = weighted_votes(neighbours, np.zeros(1, int), 365, day_number(articles[-1].date))
    assert neighbours.precedents.catalog.labels.categories[votes.argmax()] == articles[0].categories[0]


def test_a_category_that_the_model_has_never_seen_is_not_accepted_unseen():
    archive = trained(invented(1500, 4, telling=0.6))
    archive.index(
        esknn.Article(id, "", f"volcano ash lava{id} rock{id} w{id}", "eruptions") for id in range(60)
    )
    (suggestion,) = archive.classify("volcano ash closes the airport", precision=0.8)
    assert ("eruptions" in suggestion.categories, suggestion.status) == (True, "review")


def test_a_merge_drops_no_other_category(sample, new_articles):
    archive = trained(sample, "bigram", "linear")
    before = [set(one.categories) - {"政治", "経済", "科学"} for one in archive.classify(new_articles)]
    scored = archive.evaluate(new_articles, "linear")
    archive.merge_categories(["政治", "経済"], "科学")
    assert all(map(set.issubset, before, (one.categories for one in archive.classify(new_articles))))
    # The test articles' old names count as the new one.
    assert archive.evaluate(new_articles, "linear").unknown_categories == scored.unknown_categories == {}
