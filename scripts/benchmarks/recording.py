"""`esknn classify URL --record` on ever more documents: its memory should not grow with them.

The archive is `jser`, in a folder. The documents are its test articles, repeated under new ids.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

import esknn
from esknn.stores.elastic.index import Index
from scripts.benchmarks.elasticsearch import server
from scripts.benchmarks.harness import archive_of, corpus_file, print_table, run_esknn
from tests.foreign import OPTION, create_foreign_index

SIZES = (10_000, 50_000)


def measure(base: str, size: int) -> Iterator[Sequence[object]]:
    url = f"{base}/esknn-benchmark-recording-{size}"
    results = Index.at(f"{url}-results")
    if Index.at(url).fields("none") is None:
        texts = cycle(esknn.read(corpus_file("jser", "test")))
        create_foreign_index(url, (replace(next(texts), id=f"d{at}", categories=()) for at in range(size)))
    if results.fields("none"):
        results.request("DELETE")
    archive = archive_of(corpus_file("jser", "train"))
    # The output is not kept, because a child's peak memory starts from that of this process.
    plain = ["classify", url, "--fields", OPTION, "--archive", archive, "-k", 19, "-o", "/dev/null"]
    recording = [*plain, "--record", "--results", results.name]
    for name, command in {
        "no --record": plain,
        "--record": recording,
        "--record, all done": recording,
    }.items():
        process = run_esknn(*command)
        yield size, name, process.seconds, size / process.seconds, process.peak_megabytes
    suggestions = results.request("POST", "_count", {"query": {"term": {"kind": {"value": "suggestion"}}}})
    assert suggestions["count"] == size
    results.request("DELETE")


def run() -> None:
    with server() as base:
        print_table(
            "Classifying an index, with 5 neighbours recorded for each document",
            ["documents", "run", "seconds", "documents/s", "peak MB"],
            (row for size in SIZES for row in measure(base, size)),
        )
