"""What every method in METHODS must do."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import orjson
import pytest

import esknn
from esknn.methods import METHODS, method_named
from tests import genre_texts


@dataclass
class Case:
    name: str
    archive: esknn.Archive
    labelled: list
    new: list

    def train(self, articles=None):
        analyzer = "extended" if method_named(self.name).shows_neighbours else "pos"
        self.archive.index(self.labelled if articles is None else articles, analyzer=analyzer)
        return self.archive.train(self.name)[self.name]

    def classify(self, articles=None, **options):
        return list(self.archive.classify(articles or self.new, method=self.name, **options))


@pytest.fixture(params=METHODS)
def case(request, tmp_path, sample, new_articles):
    is_topical = method_named(request.param).shows_neighbours
    articles = (
        (sample, new_articles) if is_topical else (genre_texts.articles(60), genre_texts.articles(21, 1))
    )
    with esknn.open(tmp_path / "archive") as archive:
        yield Case(request.param, archive, *articles)


def answers(suggestions):
    return [(suggestion.categories, suggestion.ranking) for suggestion in suggestions]


def test_learns_and_ranks_shares_best_first(case):
    case.train()
    suggestions = case.classify(top=3)
    assert [suggestion.id for suggestion in suggestions] == [article.id for article in case.new]
    right = [each.categories[0] in each.article.categories for each in suggestions]
    assert sum(right) >= 0.7 * len(right)
    for suggestion in suggestions:
        names, scores = zip(*suggestion.ranking, strict=True)
        assert (suggestion.method, suggestion.status) == (case.name, "review")
        assert len(set(names)) == len(names) <= 3
        assert list(scores) == sorted(scores, reverse=True)
        assert 0 <= scores[-1] <= scores[0] <= 1
        assert suggestion.categories[:3] == list(names[: len(suggestion.categories)])


def test_top_does_not_change_what_is_assigned(case):
    case.train()
    assert [each.categories for each in case.classify(top=1)] == [each.categories for each in case.classify()]


def test_a_reloaded_model_predicts_the_same(case):
    fitted = case.train().method
    with esknn.open(case.archive.store.location) as reopened:
        reloaded = reopened.method(case.name)
        [(before, after)] = reopened.map_batches(
            "", lambda batch: (fitted.rank(batch, 5), reloaded.rank(batch, 5)), case.new
        )
    assert list(before.categories) == list(after.categories)
    for part in ("order", "scores", "assigned"):
        assert getattr(before, part).tolist() == getattr(after, part).tolist()
    assert orjson.loads(orjson.dumps(fitted.settings())) == reloaded.settings()


def test_training_is_repeatable(case):
    case.train()
    first = answers(case.classify())
    case.archive.train(case.name)
    assert answers(case.classify()) == first


def test_an_answer_does_not_depend_on_its_batch_or_thread(case):
    case.train()
    with ThreadPoolExecutor(4) as pool:
        singly = [suggestion for [suggestion] in pool.map(case.classify, case.new)]
    assert answers(singly) == answers(case.classify())


def test_twenty_articles_are_enough(case):
    case.train(case.labelled[:20])
    known = {category for article in case.labelled[:20] for category in article.categories}
    for suggestion in case.classify():
        assert suggestion.categories
        assert {category for category, _ in suggestion.ranking} <= known
        assert all(math.isfinite(score) for _, score in suggestion.ranking)


def test_one_category(case):
    case.train([replace(article, categories=("唯一",)) for article in case.labelled])
    assert {tuple(suggestion.categories) for suggestion in case.classify()} == {("唯一",)}


@pytest.mark.parametrize("text", ["", " \n", "zzyzx qwfp", "!?。"])
def test_abstains_on_unknown_text(case, text):
    case.train()
    [suggestion, known] = case.classify([esknn.Article("x", body=text), case.new[0]])
    assert (suggestion.status, suggestion.categories, suggestion.ranking) == ("abstain", [], [])
    assert suggestion.reason
    assert known.status == "review"


@pytest.mark.parametrize("retrains", [False, True])
def test_a_category_with_no_article_left_is_never_suggested(case, retrains):
    case.train()
    dead = case.classify()[0].categories[0]
    case.archive.delete([article.id for article in case.labelled if dead in article.categories])
    if retrains:
        case.archive.train(case.name)
    suggestions = case.classify(top=100)
    assert any(suggestion.categories for suggestion in suggestions)
    assert dead not in {category for suggestion in suggestions for category, _ in suggestion.ranking}


def test_new_terms_and_categories_do_not_shift_a_trained_model(case):
    case.train()
    before = [suggestion.categories[0] for suggestion in case.classify()]
    case.archive.index([esknn.Article("0", body="aardvark abacus", categories=["!first by name"])])
    assert [suggestion.categories[0] for suggestion in case.classify()] == before


def test_any_category_text_survives(case):
    def odd(category):
        return f'<b> "{category}", __label__\\ 🎌'

    case.train([replace(each, categories=tuple(map(odd, each.categories))) for each in case.labelled])
    known = {odd(category) for article in case.labelled for category in article.categories}
    assert {category for suggestion in case.classify() for category in suggestion.categories} <= known
