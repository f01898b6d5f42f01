"""Reading each format, against the bare parser under it, and how time and memory grow with the file."""

import csv
import gzip
import json
import subprocess
import sys
from collections import deque
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import openpyxl
import orjson
from python_calamine import CalamineWorkbook

import esknn
from scripts.benchmarks.harness import corpus_file, print_table, timed

USUAL = {"watchers": 30_000, "livedoor": 2_000}
FIELDS = ("id", "date", "title", "body", "categories")

# VmHWM starts anew in a child, where ru_maxrss would report its parent's peak.
_MEASURE = """
import collections, pathlib, sys, time, esknn.inputs
start = time.perf_counter()
collections.deque(esknn.read(sys.argv[1]), 0)
print(time.perf_counter() - start)
print(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def _rows(records):
    yield FIELDS
    for record in records:
        yield *(record.get(field, "") for field in FIELDS[:-1]), "|".join(record["categories"])


def _write(path: Path, records: list[dict]) -> None:
    if path.suffix == ".xlsx":
        workbook = openpyxl.Workbook(write_only=True)
        deque(map(workbook.create_sheet().append, _rows(records)), 0)
        workbook.save(path)
    elif path.suffix == ".csv":
        with path.open("w", encoding=path.stem, errors="replace", newline="") as file:
            csv.writer(file).writerows(_rows(records))
    elif path.suffix == ".json":
        path.write_bytes(orjson.dumps(records, option=orjson.OPT_INDENT_2))
    else:
        lines = b"\n".join(map(orjson.dumps, records))
        path.write_bytes(gzip.compress(lines, 1) if path.suffix == ".gz" else lines)


def _parse(path: Path) -> None:
    """The library alone: no detection, cleaning, limits or articles."""
    if path.suffix == ".xlsx":
        sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
        deque(sheet.iter_rows(), 0)
    elif path.suffix == ".csv":
        with path.open(encoding=path.stem, newline="") as file:
            deque(csv.reader(file), 0)
    elif path.suffix == ".json":
        json.loads(path.read_bytes())
    else:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            deque(map(orjson.loads, file), 0)


def _in_own_process(path: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    seconds, kilobytes = subprocess.check_output([sys.executable, "-c", _MEASURE, path]).split()
    return float(seconds), int(kilobytes) / 1024


def _measure(path: Path, records: list[dict], usual: int) -> list[object]:
    _write(path, records[:usual])
    bare = timed(lambda: _parse(path), 3)[0]
    ours = timed(lambda: deque(esknn.read(path), 0), 3)[0]
    peak = _in_own_process(path)[1]
    _write(path, records)
    seconds, larger_peak = _in_own_process(path)
    return [
        path.name,
        bare / usual * 1e6,
        ours / usual * 1e6,
        seconds / len(records) * 1e6,
        peak,
        larger_peak,
    ]


def _measure_article(path: Path, body: str, length: int) -> list[object]:
    _write(path, [{"body": (body * (length // len(body) + 1))[:length], "categories": []}])
    seconds, peak = _in_own_process(path)
    return [path.name, length, seconds * 1000, peak]


def run() -> None:
    with TemporaryDirectory() as folder:
        names = ("lines.jsonl", "lines.jsonl.gz", "array.json", "utf-8.csv", "cp932.csv", "book.xlsx")
        for corpus, usual in USUAL.items():
            articles = islice(cycle(esknn.read(corpus_file(corpus, "train"))), 10 * usual)
            records = [article.to_record() for article in articles]
            print_table(
                f"Reading {usual:,} articles of {corpus}, and ten times as many",
                ["file", "bare parser, µs each", "esknn, µs each", "at 10×", "peak MB", "at 10×"],
                (_measure(Path(folder, name), records, usual) for name in names),
            )
        print_table(
            "Reading one long article",
            ["file", "characters", "ms", "peak MB"],
            (
                _measure_article(Path(folder, name), records[0]["body"], length)
                for name in ("lines.jsonl", "array.json", "utf-8.csv")
                for length in (1_000_000, 10_000_000)
            ),
        )
