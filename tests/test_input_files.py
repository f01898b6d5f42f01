"""JSON, text files, folders and standard input."""

import gzip
import json
import os
import subprocess
import sys
import zipfile
from operator import length_hint
from pathlib import Path

import pytest

import esknn
from esknn import Article, InputError

RECORDS = [
    {
        "id": "007",
        "title": "株価が反発",
        "body": "市場は円安を好感した。",
        "categories": ["経済", "事件、事故"],
    },
    {"id": 12, "body": "選手は表彰台に立った。", "categories": ["スポーツ"], "date": "2026-01-06"},
]
EXPECTED = [Article(**record) for record in RECORDS]


def dumps(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


def lines(records):
    return "".join(f"{dumps(record)}\n" for record in records)


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def read(content, name="news.jsonl", **options):
    return list(esknn.read(write(name, content), **options))


CLEAN = lines(RECORDS)
HITS = [
    {"_id": record["id"], "_source": {k: v for k, v in record.items() if k != "id"}} for record in RECORDS
]
SAVINGS = {
    "clean": CLEAN,
    **{encoding: CLEAN.encode(encoding) for encoding in ("cp932", "utf-8-sig", "utf-16", "euc-jp")},
    "joined files": "".join(f"\ufeff{dumps(record)}\r\n \r\n" for record in RECORDS),
    "pasted": f"```json\n// 1月分\n{CLEAN}```\n",
    "pasted array": f"```json\n{dumps(RECORDS, indent=2)}\n```\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "array": dumps(RECORDS),
    "indented array": f"// 1月分\n{dumps(RECORDS, indent=2)}".encode("utf-16"),
    "indented objects": "\n".join(dumps(record, indent=2) for record in RECORDS),
    "wrapped": dumps({"title": "1月分", "facets": [{"name": "経済"}], "data": {"記事": RECORDS}}),
    "search response": dumps({"took": 3, "hits": {"hits": HITS}}, indent=2),
    "index dump": lines(HITS),
    "other keys": CLEAN.replace('"body"', '"Text"').replace('"categories"', '"タグ"'),
}


@pytest.mark.parametrize("name", ["news.jsonl", "news.JSON"])
@pytest.mark.parametrize("saving", SAVINGS)
def test_each_way_of_saving_gives_the_same_articles(saving, name):
    assert read(SAVINGS[saving], name) == EXPECTED


def test_an_articles_own_lists_are_not_articles():
    record = {"id": 1, "photos": [{"id": 2, "title": "写真", "text": "説明"}], "body": "雨"}
    assert read(dumps(record, indent=1), "one.json") == [Article(1, "", "雨")]


def test_nested_fields():
    record = {"doc": {"paragraphs": ["雨。", "雪。"]}, "tags": [{"name": "気象"}]}
    (article,) = read(lines([record]), fields={"body": "doc.paragraphs", "categories": "tags.name"})
    assert (article.body, article.categories) == ("雨。\n雪。", ("気象",))


def test_categories_in_a_string_are_split_as_a_cells_are():
    assert read(lines([{"text": "雨", "label": "気象|国内"}]))[0].categories == ("気象", "国内")


def test_tags_never_stand_in_for_a_missing_category():
    both, tags = {"body": "雨", "category": "気象", "tags": ["傘"]}, {"body": "雪", "tags": ["冬"]}
    assert [article.categories for article in read(lines([both, tags]))] == [("気象",), ()]
    with pytest.raises(InputError, match=r"line 2: .*--fields categories"):
        read(lines([tags, both]), skip_invalid=True)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + '{"body": "雨",}\n', "line 3: this is not valid JSON"),
        ('{"id": 12345678901234567890123, "body": "雨"}', "line 1: the id .* has too many digits"),
        (CLEAN + "[1]\n", "line 3: this is not a JSON object"),
        (CLEAN.encode() + b'{"body": "\xff"}\n', "line 3: some bytes are not UTF-8"),
        (CLEAN + '{"body": "雨", "confirmed": {"at": 1, "previous": 2}}', "line 3: confirmed is not like"),
        ('{"name": "雨"}\n', "line 1: there is no title or body among name.*--fields"),
        ('{"title": "雨", "story": "各地で降った。"}\n', "line 1: .*--fields body=story"),
        ('[\n{"body": "雨"}\n{"body": "雪"}\n]', "line 3: this is not valid JSON"),
        ('[\n{"body": "雨"},\n{"body": "雪', "line 3: this is not valid JSON"),
        ('[\n{"body": "雨"},\n{"body": "雪", "date": "冬"}\n]', "line 3: the date"),
        (gzip.compress(CLEAN.encode())[:-12], "reading failed"),
        (b"%PDF-1.7", "this is a PDF. esknn reads JSON Lines"),
    ],
)
def test_what_is_broken_names_file_line_and_cause(content, message):
    with pytest.raises(InputError, match=f"^news.jsonl[,:] {message}"):
        read(content)


def test_a_misspelt_field_is_an_error():
    with pytest.raises(InputError, match="--fields names tag, which is not among id, title"):
        read(CLEAN, fields={"categories": "tag"})


def test_a_zip_file_is_named_for_what_it_is():
    with zipfile.ZipFile("news.zip", "w") as package:
        package.writestr("news.jsonl", CLEAN)
    with pytest.raises(InputError, match=r"is a zip file.*esknn reads JSON Lines"):
        list(esknn.read("news.zip"))


def test_skipping_goes_on_and_counts(cli):
    write("news.jsonl", b'{"bo\n' + CLEAN.encode() + b'{"body": "\xff"}\n' + b'{"body": "rain"}')
    result = cli("index", "news.jsonl", "--skip-invalid", "--analyzer", "bigram")
    assert result.exit_code == 0
    assert "news.jsonl, line 4: some bytes" in result.stderr
    assert "Added 2, updated 0, skipped 3 (1 with no category, 2 invalid)." in result.stderr


def test_index_says_which_columns_it_took(cli):
    write("news.csv", "見出し,本文,分類,記者\n雨,各地で降った。,気象,山田\n".encode("cp932"))
    said = cli("index", "news.csv", "--analyzer", "bigram").stderr
    assert "news.csv (CP932): took title=見出し, body=本文, categories=分類; ignored 記者." in said


@pytest.mark.parametrize("content", ["", "本文,分類\n", "a,b\n1,2\n"])
def test_indexing_nothing_fails(cli, content):
    assert cli("index", write("news.csv", content)).exit_code == 1


def test_a_text_file_is_one_article():
    text = "雨の記事\n\n日付\t内容\n1月\t雨"
    assert read(f"{text}\n".replace("\n", "\r\n").encode("cp932"), "雨.txt") == [Article("雨.txt", "", text)]


def test_a_folder_has_a_subfolder_for_each_category():
    write("news/気象/2026/a.txt", "雨が降った。".encode("euc-jp"))
    write("news/スホ\u309aーツ/a.TXT.gz", gzip.compress("優勝した。".encode()))
    write("news/new.txt", "新しい記事。")
    write("news/気象/.DS_Store", b"\0\0\0\1Bud1")
    write("news/気象/photo.png", b"\x89PNG")
    assert list(esknn.read("news")) == [
        Article("new.txt", "", "新しい記事。"),
        Article("スポーツ/a.TXT.gz", "", "優勝した。", ["スポーツ"]),
        Article("気象/2026/a.txt", "", "雨が降った。", ["気象"]),
    ]


def test_inputs_can_be_read_twice_and_estimate_their_number():
    articles = esknn.read(write("a.jsonl", CLEAN), write("b.json", SAVINGS["array"]))
    assert list(articles) == list(articles) == EXPECTED * 2
    assert length_hint(articles) == 4
    assert not articles.is_live


def test_a_pipes_articles_come_as_their_lines_do(monkeypatch):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        inputs = esknn.read("-")
        articles = iter(inputs)
        assert inputs.is_live
        for record, expected in zip(RECORDS, EXPECTED, strict=True):
            pipe.write(lines([record]).encode())
            assert next(articles) == expected
        pipe.close()
        assert list(articles) == []
        assert length_hint(inputs) == 2


def test_the_locale_changes_nothing():
    write("news/気象/雨.txt", "雨が降った。")
    code = "import esknn; print(ascii([a.to_record() for a in esknn.read('news', 'a.jsonl', '-')]))"
    write("a.jsonl", CLEAN)
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [sys.executable, "-c", code], input=CLEAN.encode(), env=os.environ | ascii_locale, capture_output=True
    )
    expected = [*esknn.read("news"), *EXPECTED, *EXPECTED]
    assert done.stdout.decode().strip() == ascii([article.to_record() for article in expected])
