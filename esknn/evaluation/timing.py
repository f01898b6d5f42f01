"""Time per article."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

from esknn.articles import Article
from esknn.evaluation.outcome import CUTOFFS
from esknn.methods import Batch, Method
from esknn.search import Queries
from esknn.stores import Store

ARTICLES_TIMED = 200


def time_methods(
    store: Store[Any], methods: Mapping[str, Method], articles: Sequence[Article]
) -> tuple[float, dict[str, float]]:
    """Milliseconds an article for analysis, and for each method with a search of its own in the store.

    Timed apart from the scoring, where methods share one search and the first batch waits for start-up.
    """
    live, articles = store.summary().categories, articles[: store.queries_per_batch]

    def since(start: float) -> float:
        return round((time.perf_counter() - start) * 1000 / len(articles), 4)

    first = Queries(articles[:1], store.analyse(articles[:1]))
    start = time.perf_counter()
    queries = Queries(articles, store.analyse(articles))
    analysis, times = since(start), {}
    for name, method in methods.items():
        method.rank(Batch(first, live, store.neighbours), max(CUTOFFS))
        start = time.perf_counter()
        method.rank(Batch(queries, live, store.neighbours), max(CUTOFFS))
        times[name] = since(start)
    return analysis, times
