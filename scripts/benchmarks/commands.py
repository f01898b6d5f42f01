"""Every command and the Python API, on one article, on 100 and at the paper's size."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import esknn
from esknn.analyzers import analyzer_named
from esknn.articles import in_batches
from scripts.benchmarks import newspaper
from scripts.benchmarks.harness import archive_of, corpus_file, print_table, run_esknn, timed, work_folder

METHODS = ("knn", "blend", "nb")
_MANY = 5000


def run() -> None:
    folder = newspaper.archive()
    with esknn.open(folder) as archive:
        if missing := [name for name in ("blend", "nb") if name not in archive.models.names()]:
            archive.train(missing)
    print_table("Start-up: whole process", ("", "s"), _start_up())
    print_table(
        f"`classify` at {newspaper.ARTICLES:,} articles, with five neighbours shown",
        (
            "method",
            "command, 1 article, s",
            "command, 100, s",
            "Python, 1, ms",
            f"Python, {_MANY:,}, ms each",
        ),
        (_classifying(folder, method) for method in METHODS),
    )
    print_table(f"Other commands at {newspaper.ARTICLES:,} articles", ("", "s"), _others(folder))
    print_table("Analyzers on livedoor, on one thread", ("analyzer", "MB/s"), _analyzers())


def _start_up() -> Iterator[tuple[object, ...]]:
    watchers = archive_of(corpus_file("watchers", "train"))
    commands = {
        "`esknn --help`": ("--help",),
        "`esknn demo`": ("demo",),
        "`classify --text` on watchers, with Sudachi": (
            "classify",
            "--text",
            "客が増えた",
            "--archive",
            watchers,
        ),
    }
    for name, command in commands.items():
        yield name, min(run_esknn(*command).seconds for _ in range(3))
    with TemporaryDirectory() as cache:
        demo, cold = [sys.executable, "-m", "esknn", "demo"], os.environ | {"NUMBA_CACHE_DIR": cache}
        seconds, _ = timed(lambda: subprocess.run(demo, env=cold, check=True, capture_output=True))
        yield "`esknn demo`, the first time", seconds


def _classifying(folder: Path, method: str) -> tuple[object, ...]:
    articles = newspaper.queries(_MANY)
    command = ("classify", "--method", method, "--archive", folder)
    one = min(run_esknn(*command, "--text", articles[0].body).seconds for _ in range(3))
    hundred = run_esknn(*command, newspaper.query_file(100)).seconds
    with esknn.open(folder) as archive:
        singles, _ = timed(lambda: [next(archive.classify(one, method=method)) for one in articles[:200]], 2)
        together, _ = timed(lambda: list(archive.classify(articles, method=method)))
    return method, one, hundred, 1000 * singles / 200, 1000 * together / _MANY


def _others(folder: Path) -> Iterator[tuple[object, ...]]:
    with TemporaryDirectory(dir=work_folder()) as scratch:
        copy = shutil.copytree(folder, Path(scratch, "archive"))
        commands = {
            "`info`": ("info",),
            "`categories`": ("categories",),
            "`export`": ("export", "-o", os.devnull),
            f"`evaluate`, {_MANY:,} articles": ("evaluate", newspaper.query_file(_MANY), "--method", "blend"),
            f"`classify`, {newspaper.QUERIES:,} articles": (
                "classify",
                newspaper.query_file(),
                "-o",
                os.devnull,
            ),
            "`index`, 100 more": ("index", newspaper.query_file(100)),
            "`delete`, one": ("delete", "n5"),
        }
        for name, command in commands.items():
            yield name, run_esknn(*command, "--archive", copy).seconds


def _analyzers() -> Iterator[tuple[object, ...]]:
    articles = list(esknn.read(corpus_file("livedoor", "test")))
    megabytes = sum(len(article.text.encode()) for article in articles) / 1e6
    for name in ("extended", "nouns", "bigram", "whitespace"):
        analyse = analyzer_named(name).analyse
        seconds, _ = timed(
            lambda analyse=analyse: [analyse(some).vectors for some in in_batches(articles)], 2
        )
        yield name, megabytes / seconds
