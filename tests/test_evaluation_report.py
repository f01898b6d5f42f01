"""The page that `evaluate --report` writes, in a real browser."""

from dataclasses import replace

import pytest

import esknn
from esknn.cli.demo import SAMPLE
from tests import genre_texts

MARKUP = '<img src=x onerror="document.title=1">{0}</td>'


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


def test_the_report_is_one_file_with_its_plots(cli, page, tmp_path):
    cli("index", SAMPLE / "archive.jsonl")
    cli("train", "--method", "blend", "--method", "nb")
    assert cli("evaluate", SAMPLE / "new.jsonl", "--report", "report.html").exit_code == 0
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(url := (tmp_path / "report.html").as_uri())
    assert requests == [url]
    assert sorted(page.locator(".card h2").all_inner_texts()) == ["blend", "knn", "nb"]
    assert page.get_by_role("img", name="R-precision against k").locator("circle").count() == 14
    assert page.get_by_role("img", name="against coverage").locator("polyline").count() == 3
    assert page.get_by_text("What classify --precision would accept").is_visible()
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_users_text_stays_text(page, sample, new_articles):
    with esknn.open() as archive:
        archive.index(sample)
        evaluation = archive.evaluate(
            replace(each, title=MARKUP, categories=(MARKUP,)) for each in new_articles
        )
    page.set_content(evaluation.to_html())
    assert page.locator("img").count() == 0
    missed, _, _, examples = page.locator(".confusions tbody tr").first.locator("td").all_inner_texts()
    assert missed == examples.splitlines()[0] == MARKUP


@pytest.mark.parametrize("analyzer", ["extended", "pos"])
def test_one_article_that_abstains_still_makes_a_page(page, analyzer):
    with esknn.open() as archive:
        archive.index(genre_texts.articles(9), analyzer=analyzer)
        archive.train()
        page.set_content(archive.evaluate([esknn.Article(body="zzyzx", categories="talk")]).to_html())
    assert set(page.locator(".card strong").all_inner_texts()) == {"0.0"}


@pytest.mark.parametrize("method", ["genre", "genre-regression"])
def test_genres_are_plotted_with_their_lines(page, method):
    with esknn.open() as archive:
        archive.index(genre_texts.articles(30), analyzer="pos")
        archive.train(method)
        page.set_content(archive.evaluate(genre_texts.articles(12, seed=1)).to_html())
    for name in ("verb", "modifier", "connective"):
        plot = page.get_by_role("img", name=f"{name} share")
        assert (plot.locator("circle").count(), plot.locator("polyline").count()) == (12, 3)
