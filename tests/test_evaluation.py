"""`esknn evaluate`: its measures against plain references, and what it does with odd input."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

import esknn
from esknn.cli.demo import SAMPLE
from esknn.corpus import Labels
from esknn.evaluation import measures, running, tables
from esknn.evaluation.outcome import Outcome
from esknn.evaluation.significance import welch
from esknn.methods import Ranking
from scripts import paper
from tests import foreign

NEW = SAMPLE / "new.jsonl"


@pytest.fixture
def archive(sample):
    """The default archive, so that commands find it too."""
    with esknn.open() as opened:
        opened.index(sample)
        yield opened


@pytest.fixture
def harder(new_articles):
    """With mistakes that tell the measures apart, a category that the archive lacks, and an abstention."""
    shifted = zip(new_articles[:6], new_articles[3:], strict=False)
    return [
        *(replace(each, categories=(*each.categories, *other.categories)) for each, other in shifted),
        *(replace(each, categories=("未知",)) for each in new_articles[6:8]),
        *new_articles[8:],
        esknn.Article("unknown", body="zzyzx", categories=["政治"]),
    ]


@pytest.mark.parametrize("method", ["knn", "me"])
def test_the_measures_are_those_of_what_classify_suggests(archive, harder, method):
    archive.train(method)
    archive.store.queries_per_batch = 4
    scores = archive.evaluate(harder, method).methods[method]
    suggestions = list(archive.classify(harder, method=method))
    truths = [set(article.categories) for article in harder]
    rankings = [[category for category, _ in each.ranking] for each in suggestions]
    pairs = list(zip(truths, rankings, strict=True))

    def about(share):
        return pytest.approx(100 * share, abs=0.006)

    assert scores.r_precision == about(
        np.mean([len(true & {*best[: len(true)]}) / len(true) for true, best in pairs])
    )
    for k in (1, 3, 5):
        assert scores.precision_at[str(k)] == about(
            np.mean([len(true & {*best[:k]}) / k for true, best in pairs])
        )
    binarizer = MultiLabelBinarizer()
    true, assigned = np.split(binarizer.fit_transform(truths + [each.categories for each in suggestions]), 2)
    for average in ("micro", "macro"):
        expected = precision_recall_fscore_support(true, assigned, average=average, zero_division=0)
        for measure, share in zip(("precision", "recall", "f1"), expected, strict=False):
            assert getattr(scores, f"{average}_{measure}") == about(share)
    by_category = precision_recall_fscore_support(true, assigned, zero_division=0)
    for name, precision, recall, f1, articles in zip(binarizer.classes_, *by_category, strict=True):
        each = scores.categories[name]
        assert (each.precision, each.recall, each.f1) == (about(precision), about(recall), about(f1))
        assert each.articles == articles
    assert scores.abstained == 1


def test_a_category_that_the_archive_lacks_is_a_miss_and_is_named(archive, new_articles):
    evaluation = archive.evaluate([replace(each, categories=("未知",)) for each in new_articles])
    assert evaluation.methods["knn"].r_precision == 0
    assert evaluation.unknown_categories == {"未知": 20}
    assert evaluation.methods["knn"].confusions[0].missed == "未知"
    assert "未知 (20)" in tables.remarks(evaluation)[-1]


def test_the_curve_over_k_matches_runs_with_each_k(archive, harder):
    curve = archive.evaluate(harder).r_precision_by_k
    for k in (1, 7, 100):
        assert archive.evaluate(harder, k=k).methods["knn"].r_precision == curve[str(k)]


@pytest.mark.parametrize("pulled_per_query", [1, 200], ids=["few", "many"])
def test_archived_articles_are_scored_apart(location, sample, harder, monkeypatch, pulled_per_query, archive):
    monkeypatch.setattr(running, "ARTICLES_PULLED_PER_QUERY", pulled_per_query)
    copies = [*sample[:3], *(replace(each, id=f"other-{each.id}") for each in sample[3:5])]
    with esknn.open(location) as stored:
        stored.index(sample)
        mixed = stored.evaluate([*copies, *harder, esknn.Article(body="ラベルのない記事")])
    clean = archive.evaluate(harder)
    assert (mixed.articles, mixed.scored, mixed.already_in_archive.articles, mixed.unlabelled) == (
        26,
        21,
        5,
        1,
    )
    assert mixed.methods["knn"].categories == clean.methods["knn"].categories
    assert mixed.r_precision_by_k == clean.r_precision_by_k
    parts = 21 * mixed.methods["knn"].r_precision + 5 * mixed.already_in_archive.methods["knn"]["r_precision"]
    assert mixed.all_articles.methods["knn"]["r_precision"] == pytest.approx(parts / 26, abs=0.01)


def test_a_foreign_index_knows_its_own_articles(index_url, sample, new_articles):
    foreign.create_foreign_index(index_url, sample)
    with esknn.open(index_url, fields=foreign.FIELDS) as archive:
        evaluation = archive.evaluate([sample[0], replace(sample[1], id="other"), *new_articles])
    assert (evaluation.scored, evaluation.already_in_archive.articles) == (20, 2)
    assert evaluation.methods["knn"].r_precision > 70


def test_a_known_id_with_another_text_is_new(archive, sample, new_articles):
    assert archive.evaluate([replace(new_articles[0], id=sample[0].id)]).already_in_archive.articles == 0


def test_evaluating_on_the_archive_itself_warns(archive, cli):
    result = cli("evaluate", SAMPLE / "archive.jsonl")
    assert json.loads(result.stdout)["already_in_archive"]["articles"] == 140
    assert "flatter" in result.stderr


@given(st.integers(0, 1000), st.integers(2, 300), st.integers(2, 300), st.floats(0, 0.3))
def test_welch_agrees_with_scipy(seed, first_size, second_size, shift):
    random = np.random.default_rng(seed)
    first, second = random.random(first_size) + shift, 1.2 * random.random(second_size)
    greater = stats.ttest_ind(first, second, equal_var=False, alternative="greater").pvalue
    verdict = welch(first, second)
    assert verdict.p == pytest.approx(min(greater, 1 - greater), abs=1e-9)
    assert verdict.sign == (">" if greater < 0.01 else "<" if greater > 0.99 else "~")


@pytest.mark.parametrize(("size", "other", "sign"), [(1, 0, "~"), (2, 0, "~"), (30, 0, ">"), (30, 1, "~")])
def test_welch_on_constant_samples(size, other, sign):
    assert welch(np.ones(size), np.full(size, float(other))).sign == sign


def test_coverage_follows_confidence_and_never_parts_a_tie():
    scores = np.array([[1.0, 0.0]] * 4 + [[-np.inf, -np.inf]])
    ranking = replace(Ranking.of(["a", "b"], scores, 2), confidence=np.array([0.6, 0.9, 0.6, 0.3, 1.0]))
    outcome = Outcome.of(ranking, Labels.of([["a"], ["a"], ["b"], ["b"], ["a"]]))
    curve = [(point.coverage, point.precision) for point in measures.coverage_curve(outcome)]
    assert curve == [(20, 100), (60, 66.67), (80, 50)]
    assert measures.coverage_at(outcome) == {"80": 20, "90": 20, "95": 20}
    promises = measures.promises(outcome, {0.8: 0.0, 0.9: 0.6, 0.95: np.inf}.get)
    assert [(each.accepted, each.precision) for each in promises] == [(4, 50), (3, 66.67), (0, None)]


def test_json_has_every_trained_method_and_knn(archive, cli):
    archive.train(["me", "nb"])
    record = json.loads(cli("evaluate", NEW, "--format", "json").stdout)
    assert record["articles"] == 20
    assert set(record["methods"]) == {"knn", "me", "nb"}
    for scores in record["methods"].values():
        assert all(50 < scores[key] <= 100 for key in ("r_precision", "micro_f1", "macro_f1"))
        assert scores["milliseconds_per_article"] > 0
    assert len(record["comparisons"]) == 3 * len(record["articles_by_size"])


def test_the_table_is_laid_out_as_the_papers(archive, cli):
    archive.train("nb")
    shown = cli("evaluate", NEW, "--format", "table").stdout
    assert re.search(r"^ all +[\d.]+ +[>~] +[\d.]+ +20$", shown, re.MULTILINE)
    assert re.search(r"^ n=2 ", shown, re.MULTILINE)


@pytest.mark.parametrize(
    ("arguments", "line", "message"),
    [
        (["-"], '{"body": "分類のない記事"}', "No article has categories"),
        (["-"], "", "No article has categories"),
        ([NEW, "--method", "me"], None, "esknn train --method me"),
        ([NEW, "--method", "me", "-k", 3], None, "k belongs to the method knn"),
        ([NEW, "-k", 0], None, "at least 1"),
        ([NEW, "--adapt"], None, "cannot adapt"),
        ([NEW, "--report", "missing/report.html"], None, "missing/report.html"),
    ],
)
def test_mistakes_get_a_message(archive, cli, arguments, line, message):
    result = cli("evaluate", *arguments, input=line)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_the_output_of_classify_cannot_be_the_truth(archive, cli):
    result = cli("evaluate", "-", input=cli("classify", NEW).stdout)
    assert result.exit_code == 1
    assert "came from classify" in result.stderr


def test_the_paper_script_prints_every_table(capsys):
    paper.main([str(SAMPLE / "archive.jsonl"), str(NEW), "--small", "60"], standalone_mode=False)
    printed = capsys.readouterr().out
    assert len(re.findall(r"^\| all \|", printed, re.MULTILINE)) == 5
    assert re.findall(r"an archive of (\d+) \(analyzer (\w+)", printed) == [
        (size, analyzer) for size in ("60", "140") for analyzer in ("nouns", "extended")
    ]
