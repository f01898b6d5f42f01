"""Listing, renaming and merging categories."""

import json
from dataclasses import replace

import pytest

import esknn
from esknn import Article
from esknn.categories import look

METHODS = ["blend", "linear", "knn", "me", "nb"]
ARTICLES = [
    Article("1", body="半導体の新工場", categories=["IT"], date="2026-01-05"),
    Article("2", body="半導体の輸出規制", categories=["IT", "経済"], date="2026-03-01"),
    Article("3", body="量子計算機の試作", categories=["ＩＴ"]),
    Article("4", body="通信障害の原因", categories=["ＩＴ", "IT"]),
]


@pytest.fixture
def small(location):
    with esknn.open(location) as archive:
        archive.index(ARTICLES)
        yield archive


@pytest.fixture
def trained(tmp_path, sample):
    with esknn.open(tmp_path / "trained") as archive:
        archive.index(sample)
        archive.train(METHODS)
        yield archive


def scores(archive, articles, method):
    return [dict(suggestion.ranking) for suggestion in archive.classify(articles, method=method, top=99)]


def test_the_list_has_counts_last_use_and_look_alikes(small, location, cli):
    assert json.loads(cli("categories", "--archive", location).stdout) == [
        {"name": "IT", "articles": 3, "last_used": "2026-03-01", "look_alikes": ["ＩＴ"]},
        {"name": "ＩＴ", "articles": 2, "last_used": None, "look_alikes": ["IT"]},
        {"name": "経済", "articles": 1, "last_used": "2026-03-01", "look_alikes": []},
    ]
    assert "2026-03-01" in cli("categories", "--archive", location, "--format", "table").stdout


@pytest.mark.parametrize(
    "names",
    [
        "ｽﾎﾟｰﾂ,スポーツ",
        "くらし,クラシ",
        "コンピューター,コンピュータ",
        "Node.js,nodejs",
        "科学・技術,科学 技術",
        "library,Libraries",
        "tool,Tools",
    ],
)
def test_spellings_of_one_name_look_alike(names):
    assert len(set(map(look, names.split(",")))) == 1


def test_different_names_do_not_look_alike():
    names = [
        "C",
        "C++",
        "C#",
        "CS",
        "CSS",
        "ES5",
        "ES6",
        "ビル",
        "ビール",
        "-",
        "・",
        "1.0",
        "10",
        "iOS",
        "IO",
    ]
    assert len(set(map(look, names))) == len(names)


def test_a_merge_is_previewed_and_changes_nothing_without_yes(small, location, cli):
    result = cli("categories", "merge", "ＩＴ", "IT", "--archive", location)
    assert result.exit_code == 1
    assert "Would change 2. IT would have 4." in result.stderr
    assert sorted(small.export(), key=lambda article: article.id) == ARTICLES


def test_an_archive_named_before_the_subcommand_is_the_one_changed(small, location, cli, monkeypatch):
    monkeypatch.setenv("ESKNN_ARCHIVE", "another")
    assert cli("categories", "--archive", location, "merge", "ＩＴ", "IT", "--yes").exit_code == 0
    assert [small.get(id)[id].article.categories for id in "234"] == [("IT", "経済"), ("IT",), ("IT",)]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("it", "情報", "Did you mean"),
        ("IT", "経済", "merge"),
        ("IT", " ", "needs a name"),
        ("IT", "IT", "Nothing"),
    ],
)
def test_a_mistaken_rename_is_refused(small, old, new, message):
    with pytest.raises(esknn.InputError, match=message):
        small.rename_category(old, new)


def test_neither_an_undo_nor_an_import_brings_an_old_name_back(small):
    for category in ("甲", "乙"):
        small.confirm(Article("3", categories=[category]), version=small.get("3")["3"].version)
    small.rename_category("ＩＴ", "情報")
    for _ in range(2):
        restored = small.undo("3", version=small.get("3")["3"].version)
    assert restored.article.categories == ("情報",)
    small.index(ARTICLES)
    assert [category.name for category in small.categories()] == ["IT", "情報", "経済"]


def test_renames_change_only_the_names_for_every_trained_model(trained, new_articles):
    before = {method: scores(trained, new_articles, method) for method in METHODS}
    for old, new in [("政治", "仮"), ("経済", "政治"), ("仮", "あ")]:
        trained.rename_category(old, new)
    names = {"政治": "あ", "経済": "政治"}
    for method, rankings in before.items():
        expected = [{names.get(name, name): score for name, score in row.items()} for row in rankings]
        assert scores(trained, new_articles, method) == [pytest.approx(row, abs=1e-3) for row in expected], (
            method
        )


def test_a_merge_holds_for_every_trained_model(trained, new_articles):
    before = scores(trained, new_articles, "nb")
    trained.merge_categories(["政治", "経済"], "政経")
    assert [row.get("政経", 0) for row in scores(trained, new_articles, "nb")] == pytest.approx(
        [row.get("政治", 0) + row.get("経済", 0) for row in before], abs=1e-3
    )
    for method in METHODS:
        for suggestion in trained.classify(new_articles[:2], method=method):
            ranked = [category for category, _ in suggestion.ranking]
            assert suggestion.categories[0] == "政経", method
            assert len(set(ranked) - {"政治", "経済"}) == len(ranked)


def test_a_new_category_inherits_nothing_from_a_renamed_one_of_its_name(trained, new_articles):
    trained.rename_category("政治", "政界")
    trained.confirm(Article(body="カーリングのストーン", categories=["政治"]))
    for method in METHODS:
        assert next(trained.classify(new_articles[0], method=method)).categories[0] == "政界", method


def test_a_rename_holds_for_models_in_other_folders_and_after_retraining(
    location, sample, new_articles, tmp_path
):
    article = replace(new_articles[0], categories=[])
    with esknn.open(location, models=tmp_path / "elsewhere") as archive:
        archive.index(sample)
        archive.train("nb")
        archive.rename_category("経済", "産業")
    with esknn.open(location) as archive:
        archive.rename_category("政治", "経済")
    with esknn.open(location, models=tmp_path / "elsewhere") as archive:
        assert next(archive.classify(article, method="nb")).categories == ["経済"]
        archive.train("nb")
        assert next(archive.classify(article, method="nb")).categories == ["経済"]
