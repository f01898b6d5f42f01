"""A fitted linear model, and how it is fitted."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from esknn.compute import Floats, Integers
from esknn.files import Arrays
from esknn.lanes import padded
from esknn.methods.linear.features import Vocabulary
from esknn.methods.linear.grams import Grams
from esknn.methods.linear.solver import fit, margins_of, passes_for, work_of
from esknn.methods.linear.tuning import Settings, last_day_of, tune
from esknn.search import Queries

if TYPE_CHECKING:
    from esknn.methods.training import Training

# Rare features are dropped until the weights are this many, but never to fewer features than the second.
MAX_WEIGHTS = 1 << 26
MIN_FEATURES = 60_000


@dataclass(frozen=True)
class LinearModel:
    categories: tuple[str, ...]
    settings: Settings
    read: int
    """How many characters of a text its grams come from."""
    last_day: int
    vocabulary: Vocabulary
    weights: Floats

    @classmethod
    def fit(cls, training: "Training") -> tuple[Self, Floats]:
        """The model of all articles, and the margins that one without them gave the held-back ones."""
        corpus, labels, split = training.corpus, training.labels, training.split
        days, categories = corpus.catalog.days, len(labels.categories)
        with training.progress.task("Weighing features"):
            most = max(MAX_WEIGHTS // padded(categories), MIN_FEATURES)
            vocabulary = Vocabulary.of(corpus.vectors, training.grams, most)
            features = vocabulary.features(corpus.vectors, training.grams)
            training.grams.clear()
        settings = Settings()
        if len(split.held):
            with training.progress.task("Tuning", unit="fits") as advance:
                settings = tune(features, len(vocabulary), labels, days, split.fitted, split.held, advance)
        if not settings.grams:
            vocabulary = vocabulary.terms_only()
        features, everything = settings.view(features), np.arange(len(corpus))
        passes = passes_for(work_of(features, everything, categories))

        def fit_on(rows: Integers, description: str) -> Floats:
            with training.progress.task(description, unit="passes") as advance:
                costs = settings.costs(labels, days, rows)
                return fit(features, len(vocabulary), labels, rows, costs, passes, advance)

        held_margins = margins_of(features, split.held, fit_on(split.fitted, "Fitting"))[:, :categories]
        weights = fit_on(everything, "Fitting on all articles")
        model = cls(labels.categories, settings, training.read, last_day_of(days), vocabulary, weights)
        return model, held_margins

    def margins(self, queries: Queries) -> tuple[Floats, Floats]:
        """`[query, category]`, and how many of each query's terms the model knows."""
        texts = [article.text for article in queries.articles]
        grams = [Grams.of(texts, self.read)] if self.settings.grams else []
        features = self.vocabulary.features(queries.terms.vectors, grams)
        margins = margins_of(features, np.arange(len(texts)), self.weights)
        return margins[:, : len(self.categories)], features.term_stops - features.starts - 1

    def state(self) -> tuple[dict[str, Any], Arrays]:
        header = {
            "categories": self.categories,
            "settings": asdict(self.settings),
            "read": self.read,
            "last_day": self.last_day,
        }
        return header, {"weights": self.weights, **self.vocabulary.arrays()}

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Arrays) -> Self:
        settings, vocabulary = Settings(**header["settings"]), Vocabulary.restore(arrays)
        return cls(
            tuple(header["categories"]),
            settings,
            header["read"],
            header["last_day"],
            vocabulary,
            arrays["weights"],
        )
