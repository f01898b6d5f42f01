"""`esknn index` beside bare Sudachi, and how it grows with the archive."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import esknn
from scripts.benchmarks import newspaper
from scripts.benchmarks.harness import Process, corpus_file, print_table, run_esknn, timed, work_folder
from scripts.benchmarks.peers import on_all_cores, plain_texts, sudachi_words


def run() -> None:
    print_table(
        "Indexing with Sudachi: whole process, beside a bare loop on all cores",
        ("corpus", "esknn, s", "bare Sudachi, s", "share of its rate, %"),
        map(_beside_sudachi, ("watchers", "livedoor")),
    )
    print_table("Indexing generated articles", ("articles", "s", "µs an article", "peak MB"), _growth())


def _beside_sudachi(name: str) -> tuple[object, ...]:
    source = corpus_file(name, "train")
    texts = plain_texts(list(esknn.read(source)))
    rounds = [
        (_index(source, "extended").seconds, timed(lambda: on_all_cores(sudachi_words, texts))[0])
        for _ in range(2)
    ]
    ours, bare = map(min, zip(*rounds, strict=True))
    return name, ours, bare, 100 * bare / ours


def _growth() -> Iterator[tuple[object, ...]]:
    for count in (newspaper.ARTICLES // 4, newspaper.ARTICLES):
        process = _index(newspaper.file(count), newspaper.ANALYZER)
        yield count, process.seconds, 1e6 * process.seconds / count, process.peak_megabytes


def _index(source: Path, analyzer: str) -> Process:
    with TemporaryDirectory(dir=work_folder()) as folder:
        return run_esknn("index", source, "--analyzer", analyzer, "--archive", folder)
