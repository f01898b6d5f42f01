"""Inputs that nothing was tuned to: very short and long articles, 2,000 categories, and a worn archive."""

import random
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import esknn
from scripts.benchmarks import newspaper
from scripts.benchmarks.harness import corpus_file, print_table, timed, work_folder

_SINGLE_WRITES = 50_000


def run() -> None:
    with TemporaryDirectory(dir=work_folder()) as scratch:
        print_table(
            "Unusual archives, through the Python API",
            ("archive", "articles", "index, s", "train, s", "classify, ms an article"),
            (_whole_job(Path(scratch, str(number)), *case) for number, case in enumerate(_cases())),
        )
        print_table(
            f"An archive after {_SINGLE_WRITES:,} single additions and deletions",
            ("", "ms"),
            _worn(Path(scratch)),
        )


def _cases() -> Iterator[tuple[str, Sequence[esknn.Article], str]]:
    real = list(esknn.read(corpus_file("livedoor", "train")))
    clauses = [(clause[:12], article.categories) for article in real for clause in article.body.split("。")]
    yield (
        "12 characters each",
        [esknn.Article(n, "", *clause) for n, clause in enumerate(clauses)],
        "extended",
    )
    books = [real[start : start + 40] for start in range(0, len(real), 20)]
    joined = [("".join(article.body for article in book), book[0].categories) for book in books]
    yield "50,000 characters each", [esknn.Article(n, "", *book) for n, book in enumerate(joined)], "extended"
    yield "2,000 categories", list(esknn.read(newspaper.file(50_000, 2000))), newspaper.ANALYZER


def _whole_job(
    folder: Path, name: str, articles: Sequence[esknn.Article], analyzer: str
) -> tuple[object, ...]:
    new = articles[::20]
    with esknn.open(folder) as archive:
        indexing, _ = timed(lambda: archive.index(articles, analyzer=analyzer))
        training, _ = timed(archive.train)
        classifying, _ = timed(lambda: list(archive.classify(new)), 2)
    return name, len(articles), indexing, training, 1000 * classifying / len(new)


def _worn(scratch: Path) -> Iterator[tuple[object, ...]]:
    added = newspaper.queries(_SINGLE_WRITES // 2)
    deleted = random.Random(0).sample(range(newspaper.ARTICLES), len(added))
    with esknn.open(shutil.copytree(newspaper.archive(), scratch / "worn")) as archive:

        def classify() -> float:
            return timed(lambda: list(archive.classify(added[:1000], k=43)), 2)[0]

        def wear() -> None:
            for article, number in zip(added, deleted, strict=True):
                archive.index([article])
                archive.delete(f"n{number}")

        yield "classify an article, before", classify()
        yield "one write", 1000 * timed(wear)[0] / _SINGLE_WRITES
        yield "classify an article, after", classify()
