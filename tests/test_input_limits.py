"""Past a limit, a refusal comes before memory or time runs out."""

import gzip
import json
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest

import esknn
from esknn.articles import MAX_CATEGORIES, MAX_CHARACTERS

CAPPED_READING = """
import resource, sys, esknn
resource.setrlimit(resource.RLIMIT_DATA, (500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
try:
    print(sum(1 for _ in esknn.read(sys.argv[1])))
except esknn.InputError as error:
    print(error)
"""


def endless(start, filler):
    """A gzip of 2 GB, with enough noise that its ratio does not give it away."""
    noise = random.Random(0).randbytes(5000).hex().encode()
    return gzip.compress(start) + gzip.compress(noise + filler * (2_000_000 // len(filler))) * 1000


def workbook(cells, change=bytes, shared=None):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    book.save("plain.xlsx")
    with (
        zipfile.ZipFile("plain.xlsx") as plain,
        zipfile.ZipFile("made.xlsx", "w", zipfile.ZIP_DEFLATED) as made,
    ):
        for name in plain.namelist():
            made.writestr(name, (change if "worksheets" in name else bytes)(plain.read(name)))
        if shared:
            made.writestr("xl/sharedStrings.xml", f"<sst><si><t>{shared}</t></si></sst>")
    return Path("made.xlsx").read_bytes()


def one_text_in_many_rows(sheet):
    rows = "".join(f'<row r="{n}"><c r="A{n}" t="s"><v>0</v></c></row>' for n in range(3, 100_000))
    return sheet.replace(b"</sheetData>", f"{rows}</sheetData>".encode())


FILES = {
    "blank.jsonl.gz": (lambda: gzip.compress(b"\n" * 10**7) * 1000, "unpacks to over"),
    "line.jsonl.gz": (lambda: endless(b'{"body": "', b"a"), "line is longer than"),
    "string.json.gz": (lambda: endless(b'[{"body": "', b"a"), "object is longer than"),
    "row.csv.gz": (lambda: endless(b"body\n", b"a"), "row is longer than"),
    "quote.csv.gz": (lambda: endless(b'body\n"', b"a" * 999 + b"\n"), "row is longer than"),
    "text.txt.gz": (lambda: endless(b"", b"a"), "text is longer than"),
    "nested.json": (lambda: b'[{"body": ' + b"[" * 10**6, "nested more than"),
    "nested-object.json": (lambda: b'{"a": [' * 10**5, "nested|not valid JSON"),
    "nested.jsonl": (lambda: b'{"body": ' + b"[" * 1000 + b"]" * 1000 + b"}", "nested|must be text"),
    "categories.csv": (
        lambda: b"body,tags\nrain," + "|".join(map(str, range(10**5))).encode(),
        "1,000 categ",
    ),
    "stray.xlsx": (lambda: workbook({"A1": "body", "CA1000000": "x"}), "stray cell"),
    "padded.xlsx": (
        lambda: workbook({"A1": "body"}, lambda xml: xml + b" " * 60_000_000),
        "unpack to",
    ),
    "shared.xlsx": (
        lambda: workbook({"A1": "body"}, one_text_in_many_rows, "雨" * 30_000),
        "unpack",
    ),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize("name", FILES)
def test_refusal_under_a_cap_on_memory_and_time(name):
    make, causes = FILES[name]
    Path(name).write_bytes(make())
    done = subprocess.run([sys.executable, "-c", CAPPED_READING, name], capture_output=True, text=True)
    assert done.stdout.startswith(name), done.stderr
    assert any(cause in done.stdout for cause in causes.split("|")), done.stdout


@pytest.mark.parametrize("wrapping", ["{}", "[{}]"])
def test_the_largest_article_is_read(wrapping):
    record = {"body": "a" * MAX_CHARACTERS, "categories": list(map(str, range(MAX_CATEGORIES)))}
    Path("large.json").write_text(wrapping.format(json.dumps(record)))
    (article,) = esknn.read("large.json")
    assert (len(article.body), len(article.categories)) == (MAX_CHARACTERS, MAX_CATEGORIES)
