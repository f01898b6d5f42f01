"""What protects the archive from a careless import: ids, machine labels, and editors' decisions."""

import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import pytest

import esknn
from esknn import Article, ConflictError, InputError
from esknn.cli.formats import WRITERS

RAIN = Article(
    "1", "西日本で大雨", "前線の影響で九州を中心に激しい雨が降り、川が増水した。", ["気象"], "2026-06-20"
)
STOCKS = Article("2", "株価が反発", "円安を背景に半導体関連の銘柄が買われた。", ["経済"], "2026-01-05")


@pytest.fixture
def archive(location):
    with esknn.open(location) as archive:
        archive.index([RAIN, STOCKS])
        yield archive


def contents(archive):
    return {article.id: article for article in archive.export()}


def write_lines(name, articles):
    Path(name).write_text("".join(json.dumps(article.to_record()) + "\n" for article in articles))
    return name


def test_a_derived_id_does_not_depend_on_the_row(archive):
    rows = ["雪が積もった。,気象", "金利が上がった。,経済"]
    for order, added in ((rows, 2), (rows[::-1], 0)):
        Path("news.csv").write_text("\n".join(["本文,分類", *order]), "utf-8")
        assert archive.index(esknn.read("news.csv")).added == added


def test_a_known_id_with_unrelated_text_stops_the_run(archive):
    next_year = [replace(STOCKS, id="1")]
    with pytest.raises(ConflictError, match=r"id 1 belongs to 「西日本で大雨.*--id-prefix.*--replace"):
        archive.index(next_year)
    assert contents(archive) == {"1": RAIN, "2": STOCKS}
    assert archive.index(next_year, id_prefix="2027-").added == 1
    assert archive.index(next_year, replace=True).updated == 1
    assert {id: article.title for id, article in contents(archive).items()} == dict.fromkeys(
        ["1", "2", "2027-1"], STOCKS.title
    )


def test_an_edit_or_new_categories_is_an_ordinary_update(archive):
    edited = [replace(RAIN, body=f"{RAIN.body}避難指示も出た。"), replace(STOCKS, categories=["市場"])]
    assert archive.index(edited).updated == 2
    assert list(map(contents(archive).get, "12")) == edited
    assert archive.index(edited).unchanged == 2


@pytest.mark.parametrize("change", [{"body": f"{RAIN.body}続報。"}, {"categories": ["事故"]}])
@pytest.mark.parametrize("options", [[], ["--replace"]])
def test_two_articles_with_one_id_in_a_run_are_an_error(cli, change, options):
    file = write_lines("news.jsonl", [RAIN, STOCKS, RAIN, replace(RAIN, **change)])
    result = cli("index", file, *options)
    assert result.exit_code == 1
    assert "news.jsonl, line 4: the id 1 came earlier in this run" in result.stderr
    assert not Path("esknn-archive").exists()
    skipping = cli("index", file, "--skip-invalid")
    assert "Added 2, updated 0, skipped 2 (1 unchanged, 1 invalid)" in skipping.stderr


def test_articles_with_no_category_or_no_text_are_counted_and_left_out(archive):
    report = archive.index([Article("3", "雪", "積もった。"), Article("4", " ", "", ["気象"])])
    assert (report.added, report.unlabelled, report.blank) == (0, 1, 1)
    assert contents(archive).keys() == {"1", "2"}


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_machine_labels_are_taken_only_once_confirmed(cli, form):
    cli("index", write_lines("news.jsonl", [RAIN, STOCKS]))
    new = replace(RAIN, id="3", body="激しい雨で川があふれた。", categories=[])
    cli("classify", write_lines("new.jsonl", [new]), "--format", form, "-o", f"suggested.{form}")
    for options in ([], ["--replace"], ["--skip-invalid"]):
        refused = cli("index", f"suggested.{form}", *options)
        assert refused.exit_code == 1
        assert "machine labels must not vote" in refused.stderr
    assert "Added 1" in cli("index", f"suggested.{form}", "--confirmed").stderr
    with esknn.open() as archive:
        stored = contents(archive)["3"]
    assert stored.confirmed
    assert replace(stored, confirmed=None) == replace(new, categories=["気象"])


@pytest.mark.parametrize("kept", ["method", "ranking"])
def test_machine_labels_are_recognised_with_columns_deleted(cli, kept):
    cli("index", write_lines("news.jsonl", [RAIN, STOCKS]))
    output = cli("classify", "--text", "激しい雨で川が増水", "--format", "csv").stdout_bytes
    (row,) = csv.DictReader(io.StringIO(output.decode("utf-8-sig"), newline=""))
    columns = ["id", "body", "categories", kept]
    with Path("edited.csv").open("w", encoding="cp932", newline="") as file:
        csv.writer(file).writerows([columns, map(row.get, columns)])
    assert "machine labels" in cli("index", "edited.csv").stderr


def test_a_column_called_status_or_ranking_is_no_machine_label(archive):
    Path("news.csv").write_text("body,category,status,ranking\n雪が積もった。,気象,review,3\n", "utf-8")
    assert archive.index(esknn.read("news.csv")).added == 1


def test_suggested_articles_are_refused_from_python_too(archive):
    with pytest.raises(InputError, match="--confirmed"):
        archive.index([replace(RAIN, id="3", suggested="review")])


def test_editors_win_over_a_later_import(archive):
    archive.index([replace(RAIN, categories=["災害"])], confirmed=True)
    decision = contents(archive)["1"].confirmed
    assert decision.previous == ("気象",)

    edited = replace(RAIN, body=f"{RAIN.body}続報。")
    assert archive.index([edited, STOCKS]).kept == ["1"]
    assert contents(archive)["1"] == replace(edited, categories=["災害"], confirmed=decision)

    assert archive.index([RAIN], replace=True).kept == []
    assert contents(archive)["1"] == RAIN


@pytest.mark.parametrize("sheet", ["id,categories\n1,災害\n", "id,title,categories\n1,西日本で大雨,災害\n"])
def test_a_sheet_of_decisions_needs_no_body_and_erases_none(archive, sheet):
    Path("decisions.csv").write_text(sheet, "utf-8")
    assert archive.index(esknn.read("decisions.csv"), confirmed=True).updated == 1
    assert replace(contents(archive)["1"], confirmed=None) == replace(RAIN, categories=["災害"])
    assert archive.index(esknn.read("decisions.csv"), confirmed=True).unchanged == 1


def test_export_and_index_reproduce_an_archive_between_any_two_stores(cli, archive, location):
    awkward = Article(
        " 0.0", " =1\r\n", "\ufeff\0 \u2028か\u3099😀\t", ["a, b|c", "NULL"], "2026-01-05T09:00+09:00"
    )
    archive.index([awkward, Article(body="id のない記事。", categories=["気象"])])
    archive.index([replace(RAIN, categories=["災害", "気象"]), replace(STOCKS, id="3")], confirmed=True)
    original = contents(archive)

    cli("export", "--archive", location, "-o", "out.jsonl")
    cli("index", "out.jsonl", "--archive", "copy")
    with esknn.open("copy") as copy:
        assert contents(copy) == original
        assert copy.index(esknn.read("out.jsonl")).unchanged == len(original)

    archive.delete(original)
    cli("export", "--archive", "copy", "-o", "back.jsonl")
    archive.index(esknn.read("back.jsonl"))
    assert contents(archive) == original


def suggestions_file(form, *rows):
    """Each row is an article, its status, what was suggested, and what an editor left."""
    path = Path(f"suggested.{form}")
    with path.open("wb") as stream:
        WRITERS[form](
            stream,
            [
                esknn.Suggestion(article, "blend", status, [name], [([name], [0.9])], 0, [])
                for article, status, name, _ in rows
            ],
        )
    text = path.read_text("utf-8")
    for _, _, suggested, left in rows:
        # The first mention in a row is its categories.
        text = text.replace(suggested, left, 1)
    path.write_text(text, "utf-8")
    return esknn.read(path)


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_what_went_through_unseen_is_not_an_editors_decision(archive, form):
    unseen, corrected, checked = (replace(RAIN, id=id, body=f"{id}の記事") for id in "abc")
    rows = [
        (unseen, "accept", "甲", "甲"),
        (corrected, "accept", "乙", "丁"),
        (checked, "review", "丙", "丙"),
    ]
    report = archive.index(suggestions_file(form, *rows), confirmed=True)
    assert (report.added, report.unseen) == (2, 1)
    assert {id: one.article.categories for id, one in archive.get(["a", "b", "c"]).items()} == {
        "b": ("丁",),
        "c": ("丙",),
    }


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_a_stale_sheet_does_not_undo_a_colleagues_decision(archive, form):
    archive.index([replace(RAIN, categories=["災害"]), replace(STOCKS, categories=["市場"])], confirmed=True)
    rows = [(RAIN, "review", "甲", "甲"), (STOCKS, "review", "乙", "丁")]
    report = archive.index(suggestions_file(form, *rows), confirmed=True)
    assert (report.kept, report.overruled) == (["1"], ["2"])
    assert [contents(archive)[id].categories for id in "12"] == [("災害",), ("丁",)]


def test_an_editor_wins_for_an_article_with_no_id_too(archive):
    pasted = Article(body="美術館で新しい展覧会が始まった。")
    archive.confirm(replace(pasted, categories=["文化"]))
    report = archive.index(Article(body=pasted.body, categories=["教育"]))
    assert (report.added, report.kept) == (0, [pasted.id])


@pytest.mark.parametrize(
    "given", ["news.jsonl", Path("news.jsonl"), ["text"], [{"body": "text"}], {"body": "text"}]
)
def test_what_is_no_article_gets_a_message(given):
    with pytest.raises(InputError, match=r"esknn\.Article"):
        esknn.open("archive").index(given)
