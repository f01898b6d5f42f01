"""The review screen, in a real Chromium against a real server."""

import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import esknn
from esknn import Article
from esknn.cli.demo import SAMPLE
from scripts.browser import press, serving, settle
from tests import foreign

CURLING = Article("q1", "カーリング教室", "リンクでカーリングのストーンとブラシ、スイープのハック")
CURLING_AGAIN = Article("q2", "カーリング", "カーリングのストーン、ブラシ、スイープ、ハック")
MARKUP = "<script>document.title='run'</script><img src=x>"
TOKEN = "0123456789abcdef"


@pytest.fixture
def visit(browser):
    """Opens a page. An error in its scripts, or a request to another site, fails the test."""
    faults, pages = [], []

    def open_page(url, *, settled=True, **options):
        page = browser.new_page(**{"locale": "en"} | options)
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        page.goto(url)
        if settled:
            settle(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def write_queue(path, articles):
    path.write_text("\n".join(json.dumps(article.to_record()) for article in articles))
    return path


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """One server for many tests, because starting one takes seconds."""
    folder = tmp_path_factory.mktemp("screen")
    with esknn.open(folder / "news") as archive:
        archive.index(esknn.read(SAMPLE / "archive.jsonl"))
        queue = [*esknn.read(SAMPLE / "new.jsonl"), Article("odd", MARKUP, "zzz", [MARKUP])]
        with serving(folder / "news", write_queue(folder / "queue.jsonl", queue)) as url:
            yield archive, url


@pytest.fixture
def archive(shared, sample):
    """The shared server's archive, put back as it was after the test."""
    archive, _ = shared
    yield archive
    archive.delete({article.id for article in archive.export()} - {article.id for article in sample})
    archive.index(sample, replace=True)


@pytest.fixture
def page(shared, archive, visit):
    return visit(shared[1])


def categories_of(archive, id):
    return next((revision.article.categories for revision in archive.get(id).values()), None)


def test_review_by_keyboard_then_undo_and_restart(location, sample, visit, tmp_path):
    queue = write_queue(tmp_path / "queue.jsonl", [CURLING, CURLING_AGAIN])
    with esknn.open(location) as archive:
        archive.index(sample)
    with serving(location, queue) as url:
        page = visit(url)
        chosen, heading = page.locator("#chosen"), page.locator("#article h3")
        press(page, "j")
        expect(chosen).to_have_text("Choose a category")
        press(page, "k")
        for digit in range(chosen.locator(".chip").count()):
            press(page, str(digit + 1))
        press(page, "/")
        page.keyboard.insert_text("氷上競技")
        press(page, "Enter", "Enter")
        expect(heading).to_have_text(CURLING_AGAIN.title)
        expect(chosen).to_have_text("氷上競技")
        expect(page.locator("#precedent h3")).to_have_text(CURLING.title)

        press(page, "u")
        expect(heading).to_have_text(CURLING.title)
        expect(page.locator("#queue-count")).to_have_text("0 / 2")
        press(page, "j")
        expect(chosen).to_have_text("Choose a category")
        press(page, "k", "Enter")
    with serving(location, queue) as url:
        page = visit(url)
        expect(page.locator("#queue-count")).to_have_text("1 / 2")
        expect(page.locator("#article h3")).to_have_text(CURLING_AGAIN.title)
        press(page, "k", "u")
        expect(page.locator("#queue-count")).to_have_text("0 / 2")


def test_enter_does_nothing_during_ime_composition(page, archive):
    session = page.context.new_cdp_session(page)

    def compose_and_press_enter(modifiers):
        session.send("Input.imeSetComposition", {"text": "すぽ", "selectionStart": 2, "selectionEnd": 2})
        enter = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13, "modifiers": modifiers}
        session.send("Input.dispatchKeyEvent", enter)
        session.send("Input.insertText", {"text": "すぽ"})
        settle(page)

    press(page, "e")
    compose_and_press_enter(modifiers=2)
    press(page, "Escape", "/")
    expect(page.locator("#find")).to_be_focused()
    compose_and_press_enter(modifiers=0)
    page.locator("#find").dispatch_event("keydown", {"key": "Enter", "keyCode": 229})  # As Safari ends one.
    expect(page.locator("#chosen")).to_have_text("政治")
    assert categories_of(archive, "n01") is None

    press(page, "Enter", "Enter")
    assert categories_of(archive, "n01") == ("政治", "スポーツ")
    assert "すぽ" in archive.get("n01")["n01"].article.body


def test_markup_stays_text(page, archive):
    archive.confirm(Article("marked", MARKUP, f"{MARKUP} zzz", [MARKUP]))
    archive.confirm(Article(MARKUP, MARKUP, f"{MARKUP} zzz", ["constructor"]))
    press(page, "k", *"j" * 20)
    for part in ("#queue [aria-current=true] .heading", "#article h3", "#precedent h3", "#chosen"):
        expect(page.locator(part)).to_have_text(MARKUP)
    press(page, "a", "n")
    expect(page.locator("#pair h3")).to_have_text([MARKUP, MARKUP])
    assert (page.title(), page.locator("main script, main img").count()) == ("esknn", 0)


def test_picking_a_category_shows_its_voters_and_shared_words_are_marked(page):
    rows = page.locator("#neighbours li")
    expect(rows).to_have_count(19)
    assert set(page.locator("#article mark.heavy").all_inner_texts()) & set(
        page.locator("#precedent mark").all_inner_texts()
    )
    second = page.locator("#ranking li").nth(1)
    name, votes = second.locator(".name").inner_text(), int(second.locator(".votes").inner_text().split()[0])
    press(page, "2")
    assert rows.count() == votes == rows.filter(has=page.locator(".chip", has_text=name)).count()
    press(page, "Shift+Digit3")
    expect(page.locator("#chosen")).to_have_text(page.locator("#ranking .name").nth(2).inner_text())
    press(page, "Escape", "ArrowRight")
    expect(rows).to_have_count(19)
    expect(page.locator("#precedent h3")).to_have_text(
        rows.locator("[aria-current=true] .heading").inner_text()
    )


def test_a_typed_article_is_classified_and_confirmed(page, archive, new_articles):
    press(page, "n")
    page.keyboard.insert_text(new_articles[1].body)
    expect(page.locator("#chosen")).to_contain_text("経済")
    press(page, "Control+Enter")
    [stored] = [article for article in archive.export() if article.confirmed]
    assert (stored.body, stored.categories[0]) == (new_articles[1].body, "経済")
    press(page, "u")
    assert archive.get(stored.id) == {}
    expect(page.locator("#article .body")).to_have_text(stored.body)


def test_a_colleagues_decision_is_replaced_only_on_request(page, archive, new_articles):
    archive.confirm(replace(new_articles[0], categories=["地域"]))
    archive.confirm(new_articles[1])
    page.keyboard.press("Enter")
    expect(page.locator("dialog")).to_contain_text("地域")
    assert categories_of(archive, "n01") == ("地域",)
    page.get_by_text("Save mine instead").click()
    settle(page)
    assert categories_of(archive, "n01") == ("政治",)
    expect(page.locator("#article h3")).to_have_text(new_articles[2].title)

    archive.confirm(Article("n01", categories=["社会"]), version=archive.get("n01")["n01"].version)
    press(page, "u")
    expect(page.locator("#toast")).to_contain_text("Someone else")
    assert categories_of(archive, "n01") == ("社会",)


def test_a_bouncing_enter_confirms_one_article(page, archive):
    enter = "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter', bubbles: true}))"
    page.evaluate(f"{enter}; {enter}")
    settle(page)
    assert list(archive.get(["n01", "n02"])) == ["n01"]


def test_the_queue_can_be_ordered_least_sure_first(page):
    press(page, "o")
    expect(page.locator("#queue .heading").first).to_have_text(MARKUP)
    expect(page.locator("#article h3")).to_have_text(MARKUP)


def test_an_audited_pair_is_fixed_and_the_fix_undone(page, archive, sample):
    archive.index([replace(sample[0], id="zz", body=f"{sample[0].body}続報あり", categories=["誤り"])])
    press(page, "a", "n")
    expect(page.locator("#pair mark").last).to_contain_text("続報あり")
    expect(page.locator("#mix-ups")).to_contain_text("誤り")
    press(page, "v")
    expect(page.locator("#mix-ups [aria-pressed=true]")).to_have_count(1)
    press(page, "1")
    expect(page.locator("#pair h2")).to_have_text("These two now agree")
    assert categories_of(archive, "zz") == sample[0].categories
    press(page, "u", "4")
    assert categories_of(archive, "zz") == ("誤り",)
    expect(page.locator("#chosen")).to_have_text("誤り")


@pytest.mark.parametrize(("locale", "label"), [("ja-JP", "確定"), ("en-GB", "Confirm"), ("fr", "Confirm")])
def test_the_language_follows_the_browser_and_a_phone_needs_no_sideways_scrolling(
    shared, visit, locale, label
):
    page = visit(shared[1], locale=locale, viewport={"width": 360, "height": 700})
    expect(page.locator("#confirm")).to_contain_text(label)
    expect(page.locator("#confirm")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_foreign_index_is_shown_read_only(index_url, sample, visit):
    foreign.create_foreign_index(index_url, sample)
    with serving(index_url, SAMPLE / "new.jsonl", "--archive-fields", foreign.OPTION) as url:
        page = visit(url)
        expect(page.locator("#read-only")).to_be_visible()
        expect(page.locator("#confirm")).to_be_disabled()
        expect(page.locator("#precedent mark").first).to_be_visible()
        press(page, "Enter")
        expect(page.locator("#toast")).to_contain_text("read-only")
        assert page.request.post(f"{url}/api/confirm", data=CURLING.to_record()).status == 403


def test_pasting_anywhere_starts_an_article(shared, archive, visit, new_articles):
    page = visit(shared[1], permissions=["clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", new_articles[1].text)
    press(page, "Control+v")
    expect(page.locator("#article h3")).to_have_text(new_articles[1].title)
    expect(page.locator("#chosen")).to_contain_text("経済")


def test_the_page_asks_for_the_token(archive, visit):
    with serving(archive.store.location, "--allowed-host", "news.example", ESKNN_TOKEN=TOKEN) as url:
        page = visit(url, settled=False)
        for token, heard in (("mistyped", "Enter the server’s token"), (TOKEN, "refused")):
            expect(page.locator("dialog[open]")).to_contain_text(heard)
            page.keyboard.insert_text(token)
            page.keyboard.press("Enter")
        expect(page.locator("#about")).to_contain_text("140 articles")
