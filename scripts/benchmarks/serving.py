"""Latency of the HTTP API at 913,118 articles, and 16 editors at once."""

import http.client
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import orjson

import esknn
from scripts.benchmarks import newspaper
from scripts.benchmarks.harness import print_table, work_folder
from scripts.browser import serving

ROUNDS = 300
CLIENTS = 16
SECONDS = 60


class Call(NamedTuple):
    path: str
    status: int
    milliseconds: float


class Editor:
    """Asks for a suggestion and confirms the article, over one connection."""

    def __init__(self, url: str, name: str) -> None:
        self.calls: list[Call] = []
        self.decisions: dict[str, tuple[str, ...]] = {}
        self._name = name
        self._connection = http.client.HTTPConnection(url.removeprefix("http://"))

    def call(self, path: str, body: dict[str, Any] | None = None) -> int:
        start = time.perf_counter()
        content = body and orjson.dumps(body)
        self._connection.request(
            "POST" if body else "GET", f"/api/{path}", content, {"Content-Type": "application/json"}
        )
        response = self._connection.getresponse()
        orjson.loads(response.read())
        self.calls.append(Call(path, response.status, 1000 * (time.perf_counter() - start)))
        return response.status

    def review(self, article: esknn.Article) -> None:
        id = f"{self._name}-{len(self.calls)}"
        self.call("classify", {"id": id, "title": article.title, "body": article.body})
        if self.call("confirm", article.to_record() | {"id": id}) == 200:
            self.decisions[id] = article.categories


def alone(url: str, name: str, articles: list[esknn.Article]) -> list[Editor]:
    editor = Editor(url, name)
    for article in articles:
        editor.call("health")
        editor.review(article)
    return [editor]


def together(url: str, name: str, articles: list[esknn.Article]) -> list[Editor]:
    end = time.monotonic() + SECONDS

    def work(number: int) -> Editor:
        editor, remaining = Editor(url, f"{name}-{number}"), cycle(articles[number::CLIENTS])
        while time.monotonic() < end:
            editor.review(next(remaining))
        return editor

    with ThreadPoolExecutor(CLIENTS) as pool:
        return list(pool.map(work, range(CLIENTS)))


def run() -> None:
    articles = newspaper.queries(5000)
    with TemporaryDirectory(dir=work_folder()) as folder:
        location = shutil.copytree(
            newspaper.archive(), Path(folder, "archive"), ignore=shutil.ignore_patterns("*.model")
        )
        with serving(location) as url, esknn.open(location) as archive:
            runs = {("knn", 1): alone(url, "knn", articles[:ROUNDS])}
            archive.train()
            runs["blend", 1] = alone(url, "blend", articles[ROUNDS : 2 * ROUNDS])
            runs["blend", CLIENTS] = together(url, "many", articles[2 * ROUNDS :])
        decisions = {
            id: names for editors in runs.values() for one in editors for id, names in one.decisions.items()
        }
        with esknn.open(location) as archive:
            kept = sum(
                stored.article.categories == decisions[id] for id, stored in archive.get(decisions).items()
            )
    rows = []
    for (method, clients), editors in runs.items():
        for path in ("health", "classify", "confirm"):
            if calls := [call for editor in editors for call in editor.calls if call.path == path]:
                latencies = np.percentile([call.milliseconds for call in calls], [50, 95]).tolist()
                rows.append(
                    [method, clients, path, len(calls), sum(call.status != 200 for call in calls), *latencies]
                )
    headings = ["method", "clients", "request", "requests", "errors", "median, ms", "95th percentile, ms"]
    print_table(f"Serving {newspaper.ARTICLES:,} articles", headings, rows)
    print(f"\nAfter the server stopped, the archive held {kept:,} of the {len(decisions):,} decisions.")
