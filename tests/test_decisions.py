"""Confirming and undoing, on every store."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import esknn
from esknn import Article

CURLING = Article(
    "new", "カーリング教室", "町営リンクでカーリングの体験教室が開かれ、親子がストーンを投げた。", ["余暇"]
)


@pytest.fixture
def archive(location, sample):
    with esknn.open(location) as archive:
        archive.index(sample[:30])
        yield archive


def confirm_anew(archive, article):
    return archive.confirm(article, version=archive.get(article.id)[article.id].version)


def test_a_confirmed_article_is_a_precedent_until_it_is_undone(archive):
    similar = "カーリングの体験教室で親子がストーンを投げた。"
    revision = archive.confirm(CURLING)
    [suggestion] = archive.classify(similar, k=1)
    assert (suggestion.categories, suggestion.neighbours[0].id) == (["余暇"], "new")
    assert archive.get("new") == {"new": revision}

    assert archive.undo("new", version=revision.version) is None
    [suggestion] = archive.classify(similar)
    assert "余暇" not in [category for category, _ in suggestion.ranking]
    assert archive.get("new") == {}


@pytest.mark.parametrize("methods", [[], ["blend"]])
def test_a_near_copy_follows_the_editor_against_the_other_votes(archive, new_articles, methods):
    if methods:
        archive.train(methods)
    article = new_articles[0]
    archive.confirm(replace(article, categories=["地方選挙"]))
    [suggestion] = archive.classify(Article(title=article.title, body=f"{article.body}続報。"))
    assert suggestion.categories == ["地方選挙"]


def test_undoing_brings_back_each_earlier_state_after_a_restart(archive, location, sample):
    original = sample[0]
    states = [archive.get(original.id)[original.id]]
    for change in (
        Article(original.id, categories=["甲"]),
        replace(original, body=original.body + "追記。", date="2030-01-01", categories=["乙"]),
        Article(original.id, "新しい見出し", original.body, ["乙", "丙"]),
    ):
        states.append(confirm_anew(archive, change))
    assert states[1].article.body == original.body
    with esknn.open(location) as restarted:
        while len(states) > 1:
            assert restarted.undo(original.id, version=states.pop().version) == states[-1]
        with pytest.raises(esknn.InputError, match="no confirmation"):
            restarted.undo(original.id, version=states[0].version)


def test_a_decision_survives_the_next_import_and_an_export(archive, sample, tmp_path):
    revision = confirm_anew(archive, Article(sample[0].id, categories=["甲"]))
    assert archive.index(sample[:30]).kept == [sample[0].id]
    with esknn.open(tmp_path / "copy") as copy:
        copy.index(archive.export())
        assert copy.undo(sample[0].id, version=revision.version).article == sample[0]


def test_a_colleagues_change_is_never_overwritten(archive):
    mine = archive.confirm(CURLING)
    theirs = archive.confirm(replace(CURLING, categories=["スポーツ"]), version=mine.version)
    for attempt in (
        lambda: archive.confirm(CURLING),
        lambda: archive.confirm(CURLING, version=mine.version),
        lambda: archive.undo("new", version=mine.version),
    ):
        with pytest.raises(esknn.ConflictError) as caught:
            attempt()
        assert (caught.value.reason, caught.value.current) == ("changed", theirs)
    archive.delete("new")
    with pytest.raises(esknn.ConflictError, match="no longer"):
        archive.confirm(CURLING, version=theirs.version)


def test_an_unrelated_article_with_the_same_id_is_never_overwritten(archive, sample):
    with pytest.raises(esknn.ConflictError, match="unrelated"):
        confirm_anew(archive, replace(CURLING, id=sample[0].id))
    assert archive.get(sample[0].id)[sample[0].id].article == sample[0]


def test_of_editors_who_decide_at_once_exactly_one_succeeds(archive, location):
    version = archive.confirm(CURLING).version

    def decide(category):
        with esknn.open(location) as own:
            try:
                return own.confirm(replace(CURLING, categories=[category]), version=version)
            except esknn.ConflictError:
                return None

    with ThreadPoolExecutor(4) as pool:
        assert list(filter(None, pool.map(decide, "甲乙丙丁"))) == list(archive.get("new").values())


def test_an_article_needs_categories_and_text(archive):
    with pytest.raises(esknn.InputError, match="at least one category"):
        archive.confirm(replace(CURLING, categories=[" "]))
    with pytest.raises(esknn.InputError, match="no text"):
        archive.confirm(Article("unknown", categories=["甲"]))


def test_confirming_creates_no_archive(tmp_path):
    with esknn.open(tmp_path / "typo") as archive, pytest.raises(esknn.StoreError, match="no archive"):
        archive.confirm(CURLING)
    assert not (tmp_path / "typo").exists()
