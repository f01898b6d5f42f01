"""The other tools, each with the best settings that we know for it, and on as many threads as esknn."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

import esknn
from esknn.compute import thread_count
from esknn.corpus import Labels, TermVectors
from esknn.methods import Ranking
from scripts.benchmarks.harness import work_folder

DEPTH = 20
# Sudachi's limit, in characters that take three bytes.
_SUDACHI_PIECE = 16_000

_job: tuple[Callable[[Sequence[str]], list], Sequence[str]]


def on_all_cores(work: Callable[[Sequence[str]], list], texts: Sequence[str]) -> list:
    """Forked processes, which share the texts and any model, and never meet at the GIL."""
    global _job
    _job = work, texts
    bounds = np.linspace(0, len(texts), 4 * thread_count() + 1).astype(int).tolist()
    with ProcessPoolExecutor(thread_count(), get_context("fork")) as pool:
        return [result for share in pool.map(_work_on, bounds, bounds[1:]) for result in share]


def _work_on(start: int, stop: int) -> list:
    work, texts = _job
    return work(texts[start:stop])


def sudachi_words(texts: Sequence[str]) -> list[str]:
    """The barest loop that gets each text's words, separated by spaces."""
    from sudachipy import Dictionary

    tokenize = Dictionary(dict="core").tokenizer(mode="C", fields={"pos"}).tokenize
    return [
        " ".join(str(tokenize(text[at : at + _SUDACHI_PIECE])) for at in range(0, len(text), _SUDACHI_PIECE))
        for text in texts
    ]


def mecab_words(texts: Sequence[str]) -> list[str]:
    import fugashi
    import ipadic

    return list(map(fugashi.GenericTagger(f"{ipadic.MECAB_ARGS} -Owakati").parse, texts))


def plain_texts(articles: Sequence[esknn.Article]) -> list[str]:
    return [" ".join(article.text.lower().split()) for article in articles]


def r_precision(ranking: Ranking, articles: Sequence[esknn.Article]) -> float:
    return 100 * float(ranking.r_precision(Labels.of([article.categories for article in articles])).mean())


class FastText:
    def __init__(self, lines: Sequence[str], labels: Labels) -> None:
        self._categories = labels.categories
        self._file = work_folder() / "fasttext.txt"
        tags = np.split(labels.columns, labels.offsets[1:-1])
        with self._file.open("w", encoding="utf-8") as stream:
            for line, columns in zip(lines, tags, strict=True):
                print(*(f"__label__{column}" for column in columns), line, file=stream)

    def fit(self, **settings: object) -> None:
        import fasttext

        self._model = fasttext.train_supervised(
            os.fspath(self._file), loss="ova", thread=thread_count(), verbose=0, **settings
        )

    def predict(self, lines: Sequence[str], depth: int = DEPTH) -> list[list[str]]:
        return self._model.predict(list(lines), k=depth)[0]

    def ranking(self, predicted: Sequence[Sequence[str]]) -> Ranking:
        scores = np.full((len(predicted), len(self._categories)), -np.inf)
        for row, tags in enumerate(predicted):
            scores[row, [int(tag.removeprefix("__label__")) for tag in tags]] = -np.arange(len(tags))
        return Ranking.of(self._categories, scores, DEPTH)


class LinearSvc:
    """Sublinear tf-idf, and one LinearSVC for each category."""

    def __init__(self, lines: Sequence[str], labels: Labels) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self._labels = labels
        self._vectorizer = TfidfVectorizer(analyzer=str.split, sublinear_tf=True)
        self._matrix = self._vectorizer.fit_transform(lines)

    def fit(self, **settings: object) -> None:
        from sklearn.multiclass import OneVsRestClassifier
        from sklearn.svm import LinearSVC

        self._model = OneVsRestClassifier(LinearSVC(dual=True, tol=0.1, **settings), n_jobs=thread_count())
        self._model.fit(self._matrix, self._labels.to_dense(self._labels.categories))

    def ranking(self, lines: Sequence[str]) -> Ranking:
        margins = self._model.decision_function(self._vectorizer.transform(lines))
        return Ranking.of(self._labels.categories, margins, DEPTH)


class Bm25s:
    """With numba, the paper's parameters and the archive's own terms."""

    def __init__(self, vectors: TermVectors, folder: Path) -> None:
        import bm25s

        self._keys = vectors.keys
        if not folder.exists():
            numbers = np.array(range(len(vectors.keys)), object)
            tokens = [
                np.repeat(numbers[row.columns], row.counts.astype(int)).tolist()
                for row in map(vectors.span, range(len(vectors)), range(1, len(vectors) + 1))
            ]
            built = bm25s.BM25(k1=1, b=1, method="robertson", backend="numba")
            built.index((tokens, {str(number): number for number in numbers}), show_progress=False)
            built.save(folder)
        self._retriever = bm25s.BM25.load(folder)
        self._is_telling = vectors.frequencies() < len(vectors) / 2

    def queries(self, vectors: TermVectors) -> list[list[int]]:
        """Distinct terms, without those whose idf is floored to nothing: they would only cost it time."""
        known = vectors.over(self._keys)
        rows = np.split(known.columns, known.offsets[1:-1])
        return [row[self._is_telling[row]].tolist() or [0] for row in rows]

    def search(self, queries: list[list[int]], k: int) -> np.ndarray:
        return self._retriever.retrieve(queries, k=k, n_threads=thread_count(), show_progress=False).documents
