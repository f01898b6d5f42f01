"""Exact top-43 search of the embedded store, beside bm25s with numba."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

import esknn
from esknn.search import Queries
from scripts.benchmarks import newspaper
from scripts.benchmarks.harness import archive_of, corpus_file, print_table, timed, work_folder
from scripts.benchmarks.peers import Bm25s

K = 43
_QUERIES, _SINGLES = 2000, 200


def run() -> None:
    watchers = list(islice(esknn.read(corpus_file("watchers", "test")), 0, 10 * _QUERIES, 10))
    print_table(
        f"Search: top {K}, ms a query",
        ("archive", "queries", "esknn", "bm25s", "times faster", "same neighbours, %"),
        [
            *_compare("generated", newspaper.archive(), newspaper.queries(_QUERIES)),
            *_compare("watchers", archive_of(corpus_file("watchers", "train")), watchers),
        ],
    )


def _compare(name: str, folder: Path, articles: Sequence[esknn.Article]) -> Iterator[tuple[object, ...]]:
    with esknn.open(folder) as archive:
        peer = Bm25s(archive.term_vectors().vectors, work_folder() / f"bm25s-{name}")
        singles = [[article] for article in articles[:_SINGLES]]
        for kind, groups in (("together", [articles]), ("one at a time", singles)):
            ours = [Queries(group, archive.store.analyse(group)) for group in groups]
            theirs = [peer.queries(queries.terms.vectors) for queries in ours]
            our_time, found = timed(
                lambda ours=ours: [archive.store.neighbours(one, K).rows for one in ours], 3
            )
            their_time, other = timed(lambda theirs=theirs: [peer.search(one, K) for one in theirs], 3)
            pairs = zip(np.concatenate(found), np.concatenate(other), strict=True)
            same = float(np.mean([np.isin(one, another).mean() for one, another in pairs]))
            scale = 1000 / sum(map(len, groups))
            yield name, kind, our_time * scale, their_time * scale, their_time / our_time, 100 * same
