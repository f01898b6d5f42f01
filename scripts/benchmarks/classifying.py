"""From raw text to categories with the linear model alone, beside MeCab and fastText."""

import esknn
from esknn.corpus import Labels
from scripts.benchmarks import peers
from scripts.benchmarks.harness import archive_of, corpus_file, print_table, timed
from scripts.benchmarks.training import FASTTEXT

# Single words are fastText's fastest setting, and on livedoor also its most accurate.
_SETTINGS = {"livedoor": {"epoch": 50, "lr": 0.5, "wordNgrams": 1}, "watchers": FASTTEXT}
_TOP = 10


def run() -> None:
    print_table(
        "Raw text to categories: `bigram` analyzer, method `linear`, µs an article",
        ("corpus", "esknn", "MeCab + fastText", "times faster", "esknn's R-precision", "the peer's"),
        map(_compare, _SETTINGS),
    )


def _compare(name: str) -> tuple[object, ...]:
    train, test = (list(esknn.read(corpus_file(name, part))) for part in ("train", "test"))
    # Several copies, so that starting the peer's processes does not count against it.
    many = test * 4
    words = peers.on_all_cores(peers.mecab_words, peers.plain_texts(train))
    fasttext = peers.FastText(words, Labels.of([article.categories for article in train]))
    fasttext.fit(**_SETTINGS[name])
    # Or the garbage collector would look them over in both sides' time.
    del train, words
    with esknn.open(archive_of(corpus_file(name, "train"), "bigram")) as archive:
        archive.train("linear")
        ours, _ = timed(
            lambda: [one.categories for one in archive.classify(many, method="linear", neighbours=0)], 3
        )
        record = archive.evaluate(test, "linear").to_record()
    texts = peers.plain_texts(many)
    theirs, predicted = timed(
        lambda: peers.on_all_cores(lambda some: fasttext.predict(peers.mecab_words(some), _TOP), texts), 3
    )
    return (
        name,
        1e6 * ours / len(many),
        1e6 * theirs / len(many),
        theirs / ours,
        record.get("all_articles", record)["methods"]["linear"]["r_precision"],
        peers.r_precision(fasttext.ranking(predicted), many),
    )
