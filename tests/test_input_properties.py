"""Whatever is written is read back, and whatever is damaged is refused in words."""

import csv
import gzip
import io
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from hypothesis import example, given
from hypothesis import strategies as st

import esknn
from esknn import Article, InputError
from esknn.cli.formats import write_csv
from esknn.cli.terminal import printable

_AWKWARD = st.sampled_from([*"\"',;|\t\n =+-@01.[]()\\", "、", "記事", "ｶﾅ", "E5", "NULL", "[続き]", "😀"])
_PIECES = st.lists(_AWKWARD | st.characters(codec="utf-8"), max_size=8).map("".join)
# A table's line ends become newlines, and the spaces around its cells go.
_CELLS = _PIECES.map(lambda text: text.replace("\r", "").strip(" "))
_DATES = st.none() | st.dates() | st.datetimes()


def articles_of(texts):
    return st.lists(st.builds(Article, texts, texts, texts, st.lists(texts, max_size=3), _DATES), max_size=4)


def read(content, name, **options):
    Path(name).write_bytes(content)
    return list(esknn.read(name, **options))


def suggestions_csv(articles):
    extras = {"status": "review", "method": "knn", "ranking": [], "neighbours": []}
    nothing = dict.fromkeys(("evidence", "reason", "link"))
    stream = io.BytesIO()
    write_csv(
        stream, [SimpleNamespace(article=a, categories=a.categories, **extras, **nothing) for a in articles]
    )
    return stream.getvalue()


def through_a_spreadsheet(content):
    """Opened and saved: numbers are respelt, long cells cut, short rows filled, and formulas run."""

    def typed(cell):
        assert not cell.lstrip().startswith(tuple("=+-@"))
        with suppress(ValueError):
            if cell.isascii() and cell[-1:].isdigit() and "_" not in cell and cell == cell.strip():
                return f"{float(cell):.11G}"
        return cell[:32767]

    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    saved, width = io.StringIO(), max(map(len, rows))
    csv.writer(saved).writerows([*map(typed, row), *[""] * (width - len(row))] for row in rows)
    return saved.getvalue().encode("utf-8-sig")


@given(
    articles_of(_PIECES), st.sampled_from([None, 0, 2]), st.booleans(), st.sampled_from(["utf-8", "utf-16"])
)
def test_json_holds_any_article(articles, indent, is_array, encoding):
    records = [article.to_record() for article in articles]
    values = [records] if is_array else records
    text = "\n".join(json.dumps(value, indent=indent, ensure_ascii=False) for value in values)
    assert read(text.encode(encoding), "news.json") == articles


@given(articles_of(_CELLS))
@example(
    [Article("007", "=1+1", "長 い=" * 30_000 + "。", ["010"]), Article("1-2", "'@", "", ["事件、事故", "a"])]
)
@example(
    [Article("20260105000123", "", "", ["NULL"]), Article("12e4", "", "", ["[1]"]), Article("1.0", "", "")]
)
def test_suggestions_survive_a_spreadsheet(articles):
    content = suggestions_csv(articles)
    expected = [replace(article, suggested="review") for article in articles]
    assert read(content, "suggested.csv") == expected
    assert read(through_a_spreadsheet(content), "corrected.csv") == expected


@given(
    st.data(), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp932", "euc-jp"]), st.sampled_from(",\t;")
)
def test_a_few_real_rows_are_read_in_any_encoding(sample, data, encoding, delimiter):
    articles = data.draw(st.lists(st.sampled_from(sample), min_size=1, max_size=3))
    text = io.StringIO()
    rows = [(a.id, a.title, a.body, "|".join(a.categories), a.date) for a in articles]
    csv.writer(text, delimiter=delimiter).writerows([("id", "title", "body", "category", "date"), *rows])
    assert read(text.getvalue().encode(encoding), "news.csv") == articles


@given(st.data(), st.sampled_from(["jsonl", "json", "csv", "txt", "csv.gz"]), st.booleans())
def test_a_damaged_file_gives_articles_or_a_message(sample, data, suffix, skip_invalid):
    records = [article.to_record() for article in sample[:2]]
    content = {
        "jsonl": "\n".join(map(json.dumps, records)).encode(),
        "json": json.dumps({"articles": records}, indent=1).encode(),
        "csv.gz": gzip.compress(suggestions_csv(sample[:2]), mtime=0),
    }.get(suffix) or suggestions_csv(sample[:2])
    for _ in range(2):
        start = data.draw(st.integers(0, len(content)))
        patch = data.draw(st.binary(max_size=3) | _PIECES.map(str.encode))
        content = content[:start] + patch + content[start + data.draw(st.integers(0, 400)) :]
    try:
        said = json.dumps([a.to_record() for a in read(content, f"news.{suffix}", skip_invalid=skip_invalid)])
    except InputError as error:
        said = str(error)
    assert said.startswith(("[", f"news.{suffix}"))


def test_control_characters_do_not_reach_the_terminal(cli):
    title = "雨\x1b[2J\x9b31m\x07\rの記事"
    with esknn.open() as archive:
        archive.index([Article("a\x1b[1m", title, "各地で雨が降った。", ["気象\x1b]0;x\x07"])])
    shown = cli("classify", "--text", f"{title}各地で雨が降った。", "--format", "table").stdout
    assert "の記事" in shown
    assert printable(shown) == shown
