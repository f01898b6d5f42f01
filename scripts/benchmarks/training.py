"""Training on `watchers` beside fastText and LinearSVC, and the cost of training at the paper's size."""

from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import orjson

import esknn
from esknn.corpus import Labels
from esknn.methods import Ranking
from esknn.methods.linear.features import Vocabulary
from esknn.methods.linear.model import MAX_WEIGHTS, LinearModel
from esknn.methods.linear.solver import fit, passes_for, work_of
from esknn.methods.training import Training
from scripts.benchmarks import newspaper, peers
from scripts.benchmarks.harness import corpus_file, print_table, run_esknn, timed, work_folder

FASTTEXT = {"epoch": 10, "lr": 0.1, "wordNgrams": 2}
_SVC_COSTS = (0.1, 0.3)


def run() -> None:
    print_table("Training on watchers", ("", "s", "R-precision"), _beside_peers())
    archive = newspaper.archive()
    print_table(
        f"`esknn train` on {newspaper.ARTICLES:,} generated articles",
        ("method", "s", "peak MB"),
        (
            (name, *run_esknn("train", "--method", name, "--archive", archive)[:2])
            for name in ("blend", "knn", "nb", "me")
        ),
    )


def _beside_peers() -> Iterator[tuple[object, ...]]:
    train, test = (corpus_file("watchers", part) for part in ("train", "test"))
    tested = list(esknn.read(test))
    with TemporaryDirectory(dir=work_folder()) as folder:
        indexing, training = (
            run_esknn(*command, "--archive", folder) for command in (("index", train), ("train",))
        )
        scored = orjson.loads(run_esknn("evaluate", test, "--method", "blend", "--archive", folder).output)
        accuracy = scored.get("all_articles", scored)["methods"]["blend"]["r_precision"]
        yield "`esknn index`", indexing.seconds, ""
        yield "`esknn train`, with all its tuning", training.seconds, accuracy
        with esknn.open(folder) as archive:
            yield "one fit of esknn's linear model", *_one_fit(archive, tested)

    articles = list(esknn.read(train))
    labels, texts = Labels.of([article.categories for article in articles]), peers.plain_texts(articles)
    seconds, lines = timed(lambda: peers.on_all_cores(peers.sudachi_words, texts))
    yield "Sudachi, for the peers", seconds, ""
    test_lines = peers.sudachi_words(peers.plain_texts(tested))
    fasttext = peers.FastText(lines, labels)
    seconds, _ = timed(lambda: fasttext.fit(**FASTTEXT))
    yield (
        "one fit of fastText",
        seconds,
        peers.r_precision(fasttext.ranking(fasttext.predict(test_lines)), tested),
    )
    svc = peers.LinearSvc(lines, labels)
    for cost in _SVC_COSTS:
        seconds, _ = timed(partial(svc.fit, C=cost))
        yield f"one fit of LinearSVC, C = {cost}", seconds, peers.r_precision(svc.ranking(test_lines), tested)


def _one_fit(archive: esknn.Archive, tested: list[esknn.Article]) -> tuple[float, float]:
    """From scratch on every article, with the settings that `train` chose. Ranked by margin alone."""
    settings = archive.method("blend").model.settings
    training = Training.gather(
        archive.store.scan(with_texts=True), archive.info()["articles"], archive.progress
    )
    corpus, labels, rows = training.corpus, training.labels, np.arange(len(training.corpus))
    vocabulary = Vocabulary.of(corpus.vectors, training.grams, MAX_WEIGHTS // len(labels.categories))
    features = settings.view(vocabulary.features(corpus.vectors, training.grams))
    passes = passes_for(work_of(features, rows, len(labels.categories)))
    costs = settings.costs(labels, corpus.catalog.days, rows)
    seconds, weights = timed(lambda: fit(features, len(vocabulary), labels, rows, costs, passes), 2)
    model = LinearModel(labels.categories, settings, training.read, 0, vocabulary, weights)
    margins = np.concatenate(
        list(archive.map_batches("", lambda batch: model.margins(batch.queries)[0], tested))
    )
    return seconds, peers.r_precision(Ranking.of(labels.categories, margins, peers.DEPTH), tested)
