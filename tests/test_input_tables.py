"""CSV, TSV and xlsx as people and spreadsheets save them."""

import csv
import datetime
import gzip
import io
from pathlib import Path

import openpyxl
import pytest

import esknn
from esknn import Article, InputError

HEADER = ["id", "タイトル", "本文", "カテゴリ", "日付"]
ROWS = [
    ["007", "株価が反発", '市場は"円安"を好感,した。\n出来高も増えた。', "経済|株式・為替", "2026/1/5"],
    ["12", "ﾏﾗｿﾝでＶ", "選手は笑顔で表彰台に立った。", "スポーツ/陸上 競技", "令和8年1月6日"],
]
EXPECTED = [
    Article("007", ROWS[0][1], ROWS[0][2], ["経済", "株式・為替"], "2026-01-05"),
    Article("12", ROWS[1][1], ROWS[1][2], ["スポーツ/陸上 競技"], "2026-01-06"),
]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def read(content, name="news.csv", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return list(esknn.read(name, **options))


def read_workbook(sheets, **options):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save("news.xlsx")
    return list(esknn.read("news.xlsx", **options))


CLEAN = as_csv([HEADER, *ROWS])
SAVINGS = {
    "clean": CLEAN,
    **{encoding: CLEAN.encode(encoding) for encoding in ("cp932", "utf-8-sig", "utf-16", "euc-jp")},
    "big-endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "guarded": CLEAN.replace("\n007,", '\n="007",'),
    "pasted": f"```csv\n{CLEAN}```\n",
    "gzip": gzip.compress(CLEAN.encode("cp932")),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "tabs": as_csv([HEADER, *ROWS], delimiter="\t"),
    "semicolons": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "all quoted": as_csv([HEADER, *ROWS], quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "empty rows": as_csv([[], HEADER, ROWS[0], [" "], [""] * 5, ROWS[1], [""] * 9]),
    "title": as_csv([["記事"], ["日付", "2026/2/1"], [], HEADER, *ROWS]),
    "header twice": as_csv([HEADER, ROWS[0]]) + "\ufeff" + as_csv([HEADER, ROWS[1]]),
    "other names": as_csv([["ＩＤ", "Headline ", "CONTENT", "Tags（複数可）", "Published At"], *ROWS]),
    "half-width names": as_csv([["記事ID", "見出し", "ﾃｷｽﾄ", "ｶﾃｺﾞﾘｰ", "掲載日"], *ROWS]),
    "reversed": as_csv([["", *row[::-1], "備考"] for row in (HEADER, *ROWS)]),
    "data frame": CLEAN.replace("\n12,", "\n12.0,").replace("経済|株式・為替", "['経済' '株式・為替']"),
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_each_way_of_saving_gives_the_same_articles(saving):
    assert read(SAVINGS[saving]) == EXPECTED


def test_excels_unicode_text_is_a_table():
    assert read(SAVINGS["tabs"].encode("utf-16"), "news.txt") == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "cp932", "euc-jp", "utf-16"])
def test_the_encoding_of_a_file_longer_than_the_sample(encoding):
    body = "\n".join(["長い記事の本文です。" * 30] * 1000)
    assert [article.body for article in read(as_csv([["本文"], [body], [body]]).encode(encoding))] == [
        body
    ] * 2


def test_a_named_encoding_wins():
    assert read("body\nCafé\n".encode("cp1252"), encoding="cp1252")[0].body == "Café"
    assert read("body\n①髙\n".encode("cp932"), encoding="Shift_JIS")[0].body == "①髙"
    with pytest.raises(InputError, match="no encoding 'sjs'"):
        read(CLEAN, encoding="sjs")


@pytest.mark.parametrize(
    ("cell", "separator", "expected"),
    [
        ("経済、政治, 国際", None, ["経済", "政治", "国際"]),
        ("経済；政治\n国際", None, ["経済", "政治", "国際"]),
        ("node.js|New York|A/B・C", None, ["node.js", "New York", "A/B・C"]),
        ("その他（住宅、土地）;経済", None, ["その他（住宅、土地）", "経済"]),
        ('["事件、事故", "経済"]', None, ["事件、事故", "経済"]),
        ("[PR]", None, ["[PR]"]),
        ("NULL", None, []),
        ("経済・政治", "・", ["経済", "政治"]),
        ("事件、事故|経済", "|", ["事件、事故", "経済"]),
        ("事件、事故", "", ["事件、事故"]),
    ],
)
def test_categories_in_one_cell(cell, separator, expected):
    (article,) = read(as_csv([["本文", "分類"], ["雨", cell]]), category_separator=separator)
    assert list(article.categories) == expected


def test_categories_in_several_columns():
    text = "本文,カテゴリ1,カテゴリ２,大分類,小分類\n雨,事件、事故,気象,国内,天気\n雪,,気象,,\n"
    assert [article.categories for article in read(text)] == [("事件、事故", "気象"), ("気象",)]
    assert read(text, fields={"categories": "大分類+小分類"})[0].categories == ("国内", "天気")


def test_details_above_a_table_of_bodies_alone():
    assert [article.body for article in read("タイトル,1月分\n\n本文,備考\n雨,確認済\n")] == ["雨"]


def test_a_number_column_is_no_id():
    first, second = (read(f"No,本文,分類\n{number},雨,気象\n")[0] for number in (1, 2))
    assert first.id == second.id


def test_tsv_without_quoting_keeps_its_quotes():
    articles = read('title\tbody\n"新作"が好調\t5"の画面\n次\tの記事\n', "news.tsv")
    assert [(article.title, article.body) for article in articles] == [
        ('"新作"が好調', '5"の画面'),
        ("次", "の記事"),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b\n1,記事\n", "line 1: there is no title or body among a, b.*--fields"),
        ("見出し,原稿,分類\n雨,各地で雨が降った。,気象\n", "line 2: .*原稿 holds text.*--fields body=原稿"),
        ("本文,カテゴリ,分類\n雨,気象,国内\n", "line 1: カテゴリ and 分類 .*--fields categories=カテゴリ"),
        ('本文,分類\n"雨\nです",気象\n雪,です,気象\n', "line 4: this row has 3 cells and the header has 2"),
        ("id,分類,本文\n1,気象,雨が\n降った\n", "line 3: this row has 1 cell "),
        ("id,本文,分類,日付\n1,雨が\n降った,気象,2026/1/5\n", "line 2: this row has 2 cells"),
        ("本文,分類,\n雨,気象,交通\n", "line 2: the column after 分類 has no name"),
        ("title,description\nRain,Wet\n", "line 2: .*--fields body=description"),
        ('本文,分類\n雨,気象\n"雪,気象\n風,気象\n', "line 3: a double quote is unpaired"),
        ("本文,分類\n雨,事件、事故|気象\n", r"line 2: .*--category-separator '\|'"),
        ("本文,日付\n雨,01/02/2026\n", "line 2: .*ambiguous.*--date-order"),
        ("id,本文\n2.02601E+13,雨\n", "line 2: a spreadsheet has rounded the id"),
        (
            "本文,分類\n雨が降った,気象\n雪".encode() + b"\xff\n",
            "line 3: some bytes are not UTF-8.*--encoding",
        ),
        (CLEAN.encode("utf-16-le"), "line .*--encoding.*utf-16-le"),
    ],
)
def test_what_is_broken_or_ambiguous_names_line_cause_and_remedy(content, message):
    with pytest.raises(InputError, match=f"news.csv, {message}"):
        read(content)


def test_the_options_settle_it():
    text = "見出し,原稿,カテゴリ,分類,日付\n雨,各地で雨が降った。,気象,国内,01/02/2026\n"
    (article,) = read(text, fields={"body": "原稿", "categories": "分類"}, date_order="dmy")
    assert (article.body, article.categories, article.date) == ("各地で雨が降った。", ("国内",), "2026-02-01")
    (article,) = read(text, fields={"body": "-", "categories": "分類", "date": "-"})
    assert (article.title, article.body, article.date) == ("雨", "", None)
    with pytest.raises(InputError, match="--fields names 原文, which is not among 見出し, 原稿"):
        read(text, fields={"body": "原文"})


def test_headlines_alone_are_taken_if_no_other_column_holds_text():
    (article,) = read(
        "見出し,記者,URL\n雨,山田太郎,https://example.com/news/2026/01/05/rain-in-the-west.html\n"
    )
    assert article.title == "雨"


def test_a_stray_quote_costs_only_its_own_row():
    Path("news.csv").write_text('id,body\n1,"雨\n2,雪\n3,風,です\n4,"雷,です"\n', "utf-8")
    articles = esknn.read("news.csv", skip_invalid=True)
    assert ([article.id for article in articles], articles.invalid) == (["2", "4"], 2)


def test_a_workbook_with_notes_a_title_and_typed_cells():
    typed = [[*ROWS[0][:4], datetime.datetime(2026, 1, 5)], [12, *ROWS[1][1:4], 46028]]
    table = [[], ["記事一覧"], *([None, *row] for row in (HEADER, *typed))]
    assert read_workbook({"メモ": [["内容"], ["1月分の書き出し"]], "記事": table}) == EXPECTED


def test_every_sheet_of_articles_is_read_unless_one_is_named():
    sheets = {"1月": [HEADER, ROWS[0]], "2月": [HEADER, ROWS[1]]}
    assert read_workbook(sheets) == EXPECTED
    assert read_workbook(sheets, sheet="2月") == EXPECTED[1:]
    with pytest.raises(InputError, match=r"no sheet 3月, only .*1月, 2月"):
        read_workbook(sheets, sheet="3月")


def test_an_error_in_a_workbook_names_the_sheet_and_excels_row():
    with pytest.raises(InputError, match=r"news\.xlsx, sheet 記事, row 5: the date"):
        read_workbook({"記事": [[], [], HEADER, ROWS[0], [*ROWS[1][:4], "きのう"]]})


def test_a_workbook_that_was_cut_short():
    read_workbook({"記事": [HEADER, *ROWS]})
    with pytest.raises(InputError, match="workbook is damaged"):
        read(Path("news.xlsx").read_bytes()[:-300], "cut.xlsx")
