"""Accuracy with default settings, beside peers that get the best of several settings on the test file."""

from collections.abc import Iterator
from itertools import product

import esknn
from esknn.corpus import Labels
from scripts.benchmarks import peers
from scripts.benchmarks.harness import archive_of, corpus_file, print_table

# The peers' figures for watchers come from the benchmark `training`, where they take minutes.
SMALL = ("jser", "livedoor", "reuters")


def run() -> None:
    records = {name: _evaluate(name) for name in ("watchers", *SMALL)}
    whole = {name: record.get("all_articles", record)["methods"] for name, record in records.items()}
    measures = [
        *product(("blend", "linear", "knn"), ["r_precision"]),
        ("blend", "micro_f1"),
        ("blend", "macro_f1"),
    ]
    print_table(
        "Accuracy on the whole test file",
        ("", *records),
        (
            [f"{method} {measure}", *(f"{one[method][measure]:.2f}" for one in whole.values())]
            for method, measure in measures
        ),
    )
    print_table(
        "`--precision` with blend",
        ("corpus", "asked", "precision", "accepted", "coverage", "best coverage in hindsight"),
        (row for name, record in records.items() for row in _promises(name, record["methods"]["blend"])),
    )
    print_table("Peers' R-precision", ("corpus", "LinearSVC", "fastText"), map(_peers, SMALL))


def _evaluate(name: str) -> dict:
    with esknn.open(archive_of(corpus_file(name, "train"))) as archive:
        methods = list(archive.train(["blend", "linear", "knn"]))
        return archive.evaluate(esknn.read(corpus_file(name, "test")), methods).to_record()


def _promises(name: str, scores: dict) -> Iterator[tuple[object, ...]]:
    for promise in scores["promises"]:
        asked = f"{promise['asked']:.0f}"
        yield (
            name,
            asked,
            promise["precision"],
            promise["accepted"],
            promise["coverage"],
            scores["coverage_at"][asked],
        )


def _peers(name: str) -> tuple[object, ...]:
    train, test = (list(esknn.read(corpus_file(name, part))) for part in ("train", "test"))
    lines, test_lines = (
        peers.on_all_cores(peers.sudachi_words, peers.plain_texts(part)) for part in (train, test)
    )
    labels = Labels.of([article.categories for article in train])
    svc, fasttext = peers.LinearSvc(lines, labels), peers.FastText(lines, labels)

    def svc_score(cost: float) -> float:
        svc.fit(C=cost)
        return peers.r_precision(svc.ranking(test_lines), test)

    def fasttext_score(grams: int) -> float:
        fasttext.fit(epoch=50, lr=0.5, wordNgrams=grams)
        return peers.r_precision(fasttext.ranking(fasttext.predict(test_lines)), test)

    return name, max(map(svc_score, (0.3, 1, 3, 10))), max(map(fasttext_score, (1, 2)))
