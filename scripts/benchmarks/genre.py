"""Genre classification against bare Sudachi on the same words, and on a very long document."""

import re
import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain

from sudachipy import Dictionary, Morpheme

import esknn
from esknn.analyzers.pos import DEFAULT_SEGMENT, tag_set
from scripts.benchmarks.harness import archive_of, corpus_file, print_table, timed

_REPEATS = 3


def run() -> None:
    articles = list(esknn.read(corpus_file("genre", "test")))
    folder = archive_of(corpus_file("genre", "train"), "pos")
    with tempfile.TemporaryDirectory() as models, esknn.open(folder, models=models) as archive:
        archive.train()
        print_table(
            f"Genre of {len(articles)} documents, first {DEFAULT_SEGMENT:,} words",
            ["", "ms a document", "% of the first row's rate"],
            _rates(archive, articles),
        )
        print_table("Genre of one document in memory", ["size", "ms"], _by_size(archive, articles))


def _rates(archive: esknn.Archive, articles: Sequence[esknn.Article]) -> Iterator[list[object]]:
    tokenize = Dictionary(dict="core").tokenizer(mode="A", fields={"pos", "dictionary_form"}).tokenize
    tags = tag_set().tags

    def segment_of(text: str) -> str:
        words = [each for each in tokenize(text[:8000]) if tags[each.part_of_speech_id()] >= 0]
        return text[: words[:DEFAULT_SEGMENT][-1].end()]

    segments = [segment_of(article.body) for article in articles]
    sentences = [sentence for text in segments for sentence in re.findall("[^。]+。?", text)]
    works = {
        "bare Sudachi, a call a document, results unused": lambda: deque(map(tokenize, segments), 0),
        "the same, a call a sentence": lambda: deque(map(tokenize, sentences), 0),
        "the same, reading each part of speech": lambda: deque(
            map(Morpheme.part_of_speech_id, chain.from_iterable(map(tokenize, sentences))), 0
        ),
        "esknn's analyzer, one thread": lambda: archive.store.analyse(articles),
        "esknn's classify, every core": lambda: list(archive.classify(articles)),
        "the same, adapting": lambda: list(archive.classify(articles, adapt=True)),
    }
    seconds = {name: timed(work, _REPEATS)[0] for name, work in works.items()}
    bare = next(iter(seconds.values()))
    for name, taken in seconds.items():
        yield [name, 1000 * taken / len(articles), 100 * bare / taken]


def _by_size(archive: esknn.Archive, articles: Sequence[esknn.Article]) -> Iterator[list[object]]:
    text = ("".join(article.body for article in articles) * 2).encode()
    for name, size in (("20 kB", 20_000), ("10 MB", 10_000_000)):
        article = esknn.Article(name, body=text[:size].decode(errors="ignore"))
        yield [name, 1000 * timed(lambda article=article: list(archive.classify(article)), 20)[0]]
