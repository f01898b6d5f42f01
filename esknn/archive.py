"""The archive: all that the command line does, as a library."""

import logging
import math
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from operator import length_hint
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from esknn import decisions
from esknn.analyzers.pos import is_pos, with_segment
from esknn.articles import Article, as_articles, in_batches
from esknn.categories import Category, Renaming, list_categories, merge, rename
from esknn.compute import map_ahead
from esknn.corpus import Corpus
from esknn.errors import EsknnError, ModelError
from esknn.importing import Importer, IndexReport
from esknn.methods import Batch, Method, method_named
from esknn.methods.adaptive import Adaptation, describe_adaptation
from esknn.methods.knn import Knn
from esknn.models import Model, Models
from esknn.progress import Progress
from esknn.search import Neighbours, Queries
from esknn.stores import Page, Store
from esknn.stores.opening import open_store
from esknn.streams import in_bursts
from esknn.suggestions import Suggestion, gather_evidence, suggest

if TYPE_CHECKING:
    from elasticsearch import Elasticsearch

    from esknn.auditing import Audit
    from esknn.evaluation import Evaluation
    from esknn.methods.training import Training

log = logging.getLogger("esknn")

DEFAULT_ARCHIVE = "esknn-archive"
MAX_NEIGHBOURS = 1000
MAX_TOP = 1_000_000

Result = TypeVar("Result")


def open(
    archive: str | os.PathLike[str] = DEFAULT_ARCHIVE,
    *,
    models: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    fields: Mapping[str, str] | None = None,
    filter: str | None = None,
    retrieval: str | None = None,
    shards: int | None = None,
    replicas: int | None = None,
    client: "Elasticsearch | None" = None,
) -> "Archive":
    """Open an archive in a folder or at an index URL. Nothing is created until `index` is called.

    The options from `fields` on are for an index: see docs/elasticsearch.md.
    """
    store = open_store(
        archive,
        fields=fields,
        filter=filter,
        retrieval=retrieval,
        shards=shards,
        replicas=replicas,
        client=client,
    )
    return Archive(store, models=models, progress=progress)


class Archive:
    """Labelled articles, and the models trained on them. Safe to use from many threads."""

    def __init__(
        self,
        store: Store[Any],
        *,
        models: str | os.PathLike[str] | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.store = store
        self.progress = progress or Progress()
        self.models = Models(store, Path(models).expanduser() if models else None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def index(
        self,
        articles: Iterable[Article] | Article,
        *,
        analyzer: str | None = None,
        segment: int | None = None,
        replace: bool = False,
        id_prefix: str = "",
        confirmed: bool = False,
    ) -> IndexReport:
        """Add or update labelled articles.

        A known id with unrelated text raises ConflictError, and categories that an editor confirmed stay,
        unless `replace`. `confirmed` says that an editor has checked these categories.
        `segment` is how many words of each article the analyzer pos reads.
        """
        analyzer = with_segment(analyzer, segment)
        with self.progress.task("Indexing") as advance:
            return Importer(self.store, replace, confirmed, id_prefix).run(
                as_articles(articles), analyzer, advance
            )

    def delete(self, ids: str | Iterable[str]) -> list[str]:
        """Remove articles, and return the ids of those that existed."""
        self.store.require()
        with self.store.writing():
            return self.store.delete([ids] if isinstance(ids, str) else list(map(str, ids)))

    def get(self, ids: str | Iterable[str]) -> dict[str, decisions.Revision]:
        """Those of the articles that exist, with the versions that `confirm` and `undo` take."""
        return decisions.get(self.store, [ids] if isinstance(ids, str) else list(map(str, ids)))

    def confirm(self, article: Article, *, version: str | None = None) -> decisions.Revision:
        """Store an editor's categories. Raises ConflictError unless the archive holds `version` of it."""
        return decisions.confirm(self.store, article, version)

    def undo(self, id: str, *, version: str) -> decisions.Revision | None:
        """Take back an article's latest confirmation. If that added the article, it leaves the archive."""
        return decisions.undo(self.store, id, version)

    def audit(self, *, similarity: float = 0.75) -> "Audit":
        """Near-identical articles with different categories, and the categories that get mixed up most."""
        from esknn.auditing import audit

        return audit(self.store, self.progress, similarity)

    def categories(self) -> list[Category]:
        """Every category, with its count, last use and look-alikes, the largest first."""
        return list_categories(self.store, self.progress)

    def rename_category(self, old: str, new: str, *, apply: bool = True) -> Renaming:
        """Rename a category, also for every trained model. With `apply=False`, only preview it."""
        return rename(self.store, self.progress, old, new, apply=apply)

    def merge_categories(self, old: str | Sequence[str], into: str, *, apply: bool = True) -> Renaming:
        """Merge categories into one, also for every trained model. With `apply=False`, only preview it."""
        return merge(self.store, self.progress, [old] if isinstance(old, str) else old, into, apply=apply)

    def serve(
        self,
        queue: Iterable[Article] = (),
        *,
        port: int = 8000,
        host: str = "127.0.0.1",
        allowed_hosts: Sequence[str] = (),
        token: str | None = None,
    ) -> None:
        """Run the review screen and the HTTP API until interrupted. Beyond loopback they need a `token`."""
        from esknn.web import Access, serve

        serve(self, queue, port, Access(host, allowed_hosts, token))

    def rebuild(self) -> dict[str, Model]:
        """Analyse every article anew. If the dictionary has changed, also retrain the models."""
        before = self.store.identity()
        with self.progress.task("Rebuilding"):
            self.store.rebuild()
        outdated = self.models.names() if self.store.identity() != before else []
        return self.train(outdated) if outdated else {}

    def export(self) -> Iterator[Article]:
        """Every article, with all that `index` needs to rebuild the archive."""
        with self.progress.task("Exporting") as advance:
            for batch in in_batches(self.store.articles()):
                yield from batch
                advance(len(batch))

    def info(self) -> dict[str, Any]:
        summary = self.store.summary()
        described: dict[str, Any] = {}
        for name in self.models.names():
            try:
                model = self.models.load(name)
                described[name] = model.describe() | {"changed_since": self.store.changes_since(model.mark)}
                described[name] |= describe_adaptation(model.method, model.path.parent)
            except ModelError as error:
                described[name] = {"error": str(error)}
        identity = asdict(self.store.identity())
        return {
            "articles": summary.articles,
            "categories": len(summary.categories),
            "location": self.store.location,
            **{aspect: value for aspect, value in identity.items() if value is not None},
            "default_method": self._default_method(),
            "models": described,
        }

    def term_vectors(self) -> Corpus:
        """The whole archive as one sparse matrix (`.vectors`), with ids and categories (`.catalog`)."""
        return Corpus.concatenate([page.corpus for page in self._pages(with_texts=False)])

    def train(self, methods: str | Sequence[str] = ()) -> dict[str, Model]:
        """Tune each method on held-back articles, fit it on all, and save it. By default blend, or genre."""
        methods = methods or ("genre" if self._is_of_genres() else "blend")
        kinds = [
            method_named(name) for name in dict.fromkeys([methods] if isinstance(methods, str) else methods)
        ]
        for kind in kinds:
            self.models.check_replaceable(kind.name)
        mark = self.models.mark()
        training = self._training(with_texts=any(kind.needs_texts for kind in kinds))
        return {kind.name: self.models.save(kind.fit(training), len(training.corpus), mark) for kind in kinds}

    def classify(
        self,
        articles: Iterable[Article] | Article | str,
        *,
        method: str | None = None,
        k: int | None = None,
        top: int = 10,
        neighbours: int = 5,
        precision: float | None = None,
        adapt: bool = False,
        record: bool = False,
        results: str | None = None,
        again: bool = False,
        kibana_url: str | None = None,
    ) -> Iterator[Suggestion]:
        """One suggestion for each article, in order. A string is the body of one article.

        With `precision`, those that can go through unseen at that precision have the status "accept".
        With `adapt`, a genre method learns from each article, and resumes from there the next time.
        `record` also writes them to the index `results`, from which those of an index's documents are taken
        the next time, unless `again`. With `kibana_url`, each has a link to its neighbours.
        """
        _check_range("top", top, 1, MAX_TOP)
        _check_range("neighbours", neighbours, 0, MAX_NEIGHBOURS)
        if precision is not None and not 0 < precision < 1:
            raise EsknnError(f"precision must lie between 0 and 1, such as 0.95, not {precision}.")
        chosen = self.method(method or ("knn" if k else None), k)
        accept_from = math.inf if precision is None else chosen.confidence_for(precision)
        if precision and accept_from == math.inf:
            log.warning("Accepting nothing: %s", chosen.why_not(precision))
        neighbours = neighbours if chosen.shows_neighbours else 0
        ranker = Adaptation(chosen, self.models.folder) if adapt else chosen

        def work(batch: Batch) -> list[Suggestion]:
            if max(chosen.k, neighbours):
                batch.neighbours(max(chosen.k, neighbours))  # One search serves both votes and evidence.
            evidence = gather_evidence(batch, neighbours, self.store.titles)
            ranking = ranker.rank(batch, top)
            # Asked for by name, knn is the paper's and nothing more.
            if chosen.name == Knn.name and not (method or k):
                ranking = decisions.follow_editors(self.store, batch, ranking)
            return list(suggest(batch, chosen.name, ranking, top, evidence, accept_from))

        def run(some: Iterable[Article]) -> Iterator[Suggestion]:
            batches = self.map_batches("Classifying", work, some, in_turn=adapt)
            return (suggestion for suggestions in batches for suggestion in suggestions)

        articles = as_articles(Article(body=articles) if isinstance(articles, str) else articles)
        if not (record or kibana_url):
            return run(articles)
        from esknn.kibana.recording import deliver

        basis = (k, top, neighbours, precision, adapt)
        return deliver(self, run, articles, chosen.name, basis, record, results, again, kibana_url)

    def evaluate(
        self,
        articles: Iterable[Article],
        methods: str | Sequence[str] = (),
        *,
        k: int | None = None,
        adapt: bool = False,
    ) -> "Evaluation":
        """Score methods on labelled articles: by default all that are trained, and knn for topics."""
        from esknn.evaluation import evaluate

        names = [methods] if isinstance(methods, str) else methods
        trained = self.models.names()
        usual = (trained or ["genre"]) if self._is_of_genres() else [*trained, Knn.name]
        return evaluate(self, as_articles(articles), names or usual, k, adapt)

    def method(self, name: str | None = None, k: int | None = None) -> Method:
        """A method that is ready to rank: by default the best one trained. `k` overrides that of knn."""
        name = name or self._default_method()
        if k is not None:
            _check_range("k", k, 1, MAX_NEIGHBOURS)
            if name != Knn.name:
                raise ModelError(f"k belongs to the method knn, not to {name}.")
        if name == Knn.name and (k or name not in self.models.names()):
            knn = Knn(k) if k else Knn()
            log.info("Using knn with k = %d%s.", knn.k, "" if k else ", untrained")
            return knn
        model = self.models.load(name)
        log.info(
            "Using %s, trained %s on %s articles (%s).",
            name,
            model.trained,
            f"{model.articles:,}",
            model.path,
        )
        return model.method

    def map_batches(
        self,
        description: str,
        work: Callable[[Batch], Result],
        articles: Iterable[Article],
        find: Callable[[Queries, int], Neighbours] | None = None,
        *,
        in_turn: bool = False,
    ) -> Iterator[Result]:
        """Analyse articles in batches and do some work on each, on every core and in order.

        `in_turn` shares out only the analysis, for work that depends on the batches before.
        """
        if in_turn:
            yield from map(work, self.map_batches(description, lambda batch: batch, articles, find))
            return
        self.store.require()

        def analyse_and_work(live: Collection[str], some: list[Article]) -> tuple[int, Result]:
            queries = Queries(some, self.store.analyse(some))
            return len(some), work(Batch(queries, live, find or self.store.neighbours))

        with self.progress.task(description) as advance:
            for burst in in_bursts(articles) if getattr(articles, "is_live", False) else [articles]:
                batches = in_batches(burst, most=self.store.queries_per_batch, characters=100_000)
                live = self.store.summary().categories
                for count, result in map_ahead(partial(analyse_and_work, live), batches):
                    yield result
                    advance(count, length_hint(articles))

    def _is_of_genres(self) -> bool:
        return is_pos(self.store.identity().analyzer)

    def _default_method(self) -> str:
        if self._is_of_genres():
            return "genre-regression" if self.models.names() == ["genre-regression"] else "genre"
        trained = self.models.names()
        return next((name for name in ("blend", "linear") if name in trained), Knn.name)

    def _pages(self, *, with_texts: bool) -> Iterator[Page]:
        with self.progress.task("Reading term vectors", self.store.summary().articles) as advance:
            for page in self.store.scan(with_texts=with_texts):
                yield page
                advance(len(page.corpus))

    def _training(self, *, with_texts: bool) -> "Training":
        from esknn.methods.training import Training

        training = Training.gather(
            self._pages(with_texts=with_texts), self.store.summary().articles, self.progress
        )
        if not len(training.corpus):
            raise ModelError(f"{self.store.location} has no labelled article to train on.")
        return training


def _check_range(name: str, value: int, least: int, most: int) -> None:
    if not least <= value <= most:
        raise EsknnError(f"{name} must be at least {least} and at most {most:,}.")
