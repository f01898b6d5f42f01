"""Checks esknn on a cluster of three OpenSearch nodes, killing one during `classify` and one during `index`.

It takes some minutes, so it is not among the tests. The articles are those of `jser`.
"""

import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import esknn
from esknn import Article
from esknn.progress import Advance
from scripts import opensearch
from scripts.benchmarks.harness import corpus_file
from tests.reference import assert_same_neighbours, neighbours_in

NODES = 3
QUERIES = 640
K = 43


class Sabotage(esknn.Progress):
    """Kills a node soon after a third of the work is reported done, while requests are under way."""

    def __init__(self, node: opensearch.Node, total: int) -> None:
        self.done, self._threshold = 0, total // 3
        self.killer = threading.Timer(0.05, node.kill)

    @contextmanager
    def task(self, description: str, total: int | None = None, unit: str = "articles") -> Iterator[Advance]:
        def advance(done: int, total: int | None = None) -> None:
            if self.done < self._threshold <= self.done + done:
                self.killer.start()
            self.done += done

        yield advance


def classify(
    url: str, queries: Sequence[Article], expected: object, progress: esknn.Progress | None = None
) -> str:
    with esknn.open(url, progress=progress) as archive:
        try:
            assert_same_neighbours(neighbours_in(archive, queries, K), expected)
        except esknn.StoreError as error:
            return f"an error: {error}"
    return "the same neighbours as the embedded store"


def index_with_a_kill(url: str, articles: Sequence[Article], node: opensearch.Node) -> str:
    sabotage, outcome = Sabotage(node, len(articles)), "finished"
    with esknn.open(url, shards=NODES, replicas=1, progress=sabotage) as archive:
        try:
            archive.index(articles)
        except esknn.StoreError as error:
            outcome = f"stopped with an error ({error})"
    sabotage.killer.join()
    with esknn.open(url) as archive:
        stored = archive.store.get([article.id for article in articles[: sabotage.done]])
        assert [found.article for found in stored.values()] == articles[: sabotage.done]
        added = archive.index(articles).added
    return (
        f"{outcome}; all {sabotage.done:,} acknowledged articles are there, and a second run added {added:,}"
    )


def main() -> None:
    articles = list(esknn.read(corpus_file("jser", "train")))
    queries = list(esknn.read(corpus_file("jser", "test")))[:QUERIES]
    with tempfile.TemporaryDirectory() as folder, esknn.open(folder) as embedded:
        embedded.index(articles)
        expected = neighbours_in(embedded, queries, K)

    with opensearch.cluster(NODES) as nodes:
        base = "http://" + ",".join(node.url.removeprefix("http://") for node in nodes)
        for name, replicas in [("copied", 1), ("single", 0)]:
            with esknn.open(f"{base}/{name}", shards=NODES, replicas=replicas) as archive:
                archive.index(articles)
                # The copies of a shard merge deleted documents away each at its own pace.
                archive.delete(article.id for article in articles[::7])
                archive.index(articles)
        nodes[0].wait(NODES, "green")
        healthy = classify(f"{base}/copied", queries, expected)
        print("All nodes up:", healthy, flush=True)
        assert "error" not in healthy

        sabotage = Sabotage(nodes[1], QUERIES)
        print("Killed during classify:", classify(f"{base}/copied", queries, expected, sabotage), flush=True)
        sabotage.killer.join()
        print("Its shard had no replica:", classify(f"{base}/single", queries, expected), flush=True)

        nodes[1].start()
        nodes[1].wait(NODES, "green")
        print("Killed during index:", index_with_a_kill(f"{base}/new", articles, nodes[0]), flush=True)
        print("Afterwards:", classify(f"{base}/new", queries, expected))


if __name__ == "__main__":
    main()
