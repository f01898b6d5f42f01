"""Genre classification against bare Sudachi on the same words, and on a very long document."""

import tempfile
from collections import deque
from collections.abc import Iterator, Sequence

from sudachipy import Dictionary

import esknn
from esknn.analyzers.pos import DEFAULT_SEGMENT, tag_set
from scripts.benchmarks.harness import archive_of, corpus_file, print_table, timed

_REPEATS = 3
# Bare Sudachi gets whichever of these suits it best.
_PIECE_LENGTHS = (300, 1000, 12_000)


def run() -> None:
    articles = list(esknn.read(corpus_file("genre", "test")))
    folder = archive_of(corpus_file("genre", "train"), "pos")
    with tempfile.TemporaryDirectory() as models, esknn.open(folder, models=models) as archive:
        archive.train()
        print_table(
            f"Genre of {len(articles)} documents, first {DEFAULT_SEGMENT:,} words",
            ["", "ms a document", "% of bare Sudachi's rate"],
            _rates(archive, articles),
        )
        print_table("Genre of one document in memory", ["size", "ms"], _by_size(archive, articles))


def _rates(archive: esknn.Archive, articles: Sequence[esknn.Article]) -> Iterator[list[object]]:
    tokenize = Dictionary(dict="core").tokenizer(mode="A", fields={"pos", "dictionary_form"}).tokenize
    tags = tag_set().tags

    def segment_of(text: str) -> str:
        words = [each for each in tokenize(text[:8000]) if tags[each.part_of_speech_id()] >= 0]
        return text[: words[:DEFAULT_SEGMENT][-1].end()]

    def bare(length: int) -> float:
        pieces = [text[start : start + length] for text in segments for start in range(0, len(text), length)]
        return timed(lambda: deque(map(tokenize, pieces), 0), _REPEATS)[0]

    segments = [segment_of(article.body) for article in articles]
    floor = min(map(bare, _PIECE_LENGTHS))
    yield ["bare Sudachi, one thread, results unused", 1000 * floor / len(articles), 100.0]
    for name, work in {
        "the analyzer pos, one thread": lambda: [archive.store.analyse([each]) for each in articles],
        "classify": lambda: list(archive.classify(articles)),
        "classify --adapt": lambda: list(archive.classify(articles, adapt=True)),
    }.items():
        seconds = timed(work, _REPEATS)[0]
        yield [name, 1000 * seconds / len(articles), 100 * floor / seconds]


def _by_size(archive: esknn.Archive, articles: Sequence[esknn.Article]) -> Iterator[list[object]]:
    text = ("".join(article.body for article in articles) * 2).encode()
    for name, size in (("20 kB", 20_000), ("10 MB", 10_000_000)):
        article = esknn.Article(name, body=text[:size].decode(errors="ignore"))
        yield [name, 1000 * timed(lambda article=article: list(archive.classify(article)), 20)[0]]
