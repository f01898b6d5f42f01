"""Neighbours and term vectors from Elasticsearch, beside a plain `more_like_this`.

It uses the server in ESKNN_TEST_URL, or starts OpenSearch. The indices, esknn-benchmark-*, stay between runs.
"""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import esknn
from esknn import Archive, Article
from esknn.articles import in_batches
from esknn.compute import map_ahead
from esknn.search import Queries
from esknn.stores.elastic.index import Index
from esknn.stores.elastic.mappings import TERMS
from esknn.stores.elastic.more_like_this import more_like_this
from scripts import opensearch
from scripts.benchmarks import newspaper
from scripts.benchmarks.harness import corpus_file, print_table, work_folder
from tests.foreign import FIELDS, create_foreign_index

K = 43
FOREIGN_ARTICLES = 20_000
PULLED_ARTICLES = 200_000
ROUNDS = 4

Search = Callable[[Queries], list[list[str]]]


@contextmanager
def server() -> Iterator[str]:
    if url := os.environ.get("ESKNN_TEST_URL"):
        yield url.rstrip("/")
    else:
        with opensearch.cluster(heap="2g", folder=work_folder() / "opensearch") as [node]:
            yield node.url


def build(url: str, source: Path, analyzer: str) -> None:
    """The alias comes last, so that a run which was interrupted is taken up again."""
    if Index.at(url).fields("none") is None:
        with esknn.open(f"{url}-1", replicas=0) as archive:
            archive.index(esknn.read(source), analyzer=analyzer, replace=True)
        Index.at(f"{url}-1").request("PUT", f"_alias/{url.rpartition('/')[2]}")


def by_store(archive: Archive) -> Search:
    def search(queries: Queries) -> list[list[str]]:
        found = archive.store.neighbours(queries, K)
        ids = found.precedents.catalog.ids.to_list()
        return [[ids[row] for row in rows if row >= 0] for rows in found.rows.tolist()]

    return search


def by_plain_query(url: str) -> Search:
    """All terms, no rescoring, and nothing fetched but the categories that a vote needs."""
    index, options = Index.at(url), {"size": K, "track_total_hits": False, "_source": ["categories"]}
    template = more_like_this(TERMS, "", 1000, "terms")["more_like_this"]

    def search(queries: Queries) -> list[list[str]]:
        likes = [{"more_like_this": template | {"like": [line]}} for line in queries.terms.lines()]
        replies = index.search_many([{"query": like, **options} for like in likes])
        return [[hit["_id"] for hit in reply["hits"]["hits"]] for reply in replies]

    return search


def compare(name: str, url: str, articles: Sequence[Article]) -> Iterator[Sequence[object]]:
    """The searches take turns, each on queries that it has not seen. The first round only warms up."""
    with esknn.open(url) as exact, esknn.open(url, retrieval="mlt") as mlt:
        searches = {
            "`more_like_this`, all terms": by_plain_query(url),
            "esknn, exact": by_store(exact),
            "esknn, `--retrieval mlt`": by_store(mlt),
        }
        seconds, found = dict.fromkeys(searches, 0.0), {label: list[list[str]]() for label in searches}
        for round in range(ROUNDS + 1):
            some = in_batches(articles[round :: ROUNDS + 1], most=exact.store.queries_per_batch)
            batches = [Queries(batch, exact.store.analyse(batch)) for batch in some]
            for label, search in searches.items():
                start = time.perf_counter()
                ids = [each for batch in map_ahead(search, batches) for each in batch]
                if round:
                    seconds[label] += time.perf_counter() - start
                    found[label] += ids
    truth, baseline = found["esknn, exact"], next(iter(seconds.values()))
    for label in searches:
        shared = sum(len({*ours} & {*true}) for ours, true in zip(found[label], truth, strict=True))
        share = f"{shared / sum(map(len, truth)):.1%}"
        yield name, label, 1000 * seconds[label] / len(truth), seconds[label] / baseline, share


def pulling_rate(archive: Archive) -> float:
    start, pulled = time.perf_counter(), 0
    for page in archive.store.scan():
        pulled += len(page.corpus)
        if pulled >= PULLED_ARTICLES:
            break
    return pulled / (time.perf_counter() - start)


def pull(name: str, url: str, source: Path) -> Sequence[object]:
    if Index.at(f"{url}-foreign").fields("none") is None:
        create_foreign_index(f"{url}-foreign", islice(esknn.read(source), FOREIGN_ARTICLES))
    with esknn.open(url) as own, esknn.open(f"{url}-foreign", fields=FIELDS) as foreign:
        return name, pulling_rate(own), pulling_rate(foreign)


def run() -> None:
    watchers = list(islice(esknn.read(corpus_file("watchers", "test")), 2560))
    corpora = {
        "watchers": (corpus_file("watchers", "train"), "extended", watchers),
        "newspaper": (newspaper.file(), newspaper.ANALYZER, newspaper.queries(640)),
    }
    with server() as base:
        searches, pulls = [], []
        for name, (source, analyzer, queries) in corpora.items():
            url = f"{base}/esknn-benchmark-{name}"
            build(url, source, analyzer)
            searches += compare(name, url, queries)
            pulls.append(pull(name, url, source))
    headings = ("archive", "search", "ms a query", "time against the first", f"share of the true top {K}")
    print_table(f"Top {K} from Elasticsearch", headings, searches)
    print_table("Term vectors pulled, articles a second", ("archive", "own index", "foreign index"), pulls)
