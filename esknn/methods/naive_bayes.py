"""Multinomial naive Bayes, as in section 4 of the paper."""

from typing import TYPE_CHECKING, Self

import numpy as np

from esknn.compute import Floats, Integers, kernel
from esknn.corpus import TermVectors
from esknn.corpus.vectors import find_keys
from esknn.methods.word_model import Features, WordModel, sum_weights

if TYPE_CHECKING:
    from esknn.methods.training import Training

# Laplace's. The paper names no smoothing, and tunes none.
SMOOTHING = 1.0


class NaiveBayes(WordModel):
    """`weights` holds ln P(term | category) and, as its last row, ln P(category)."""

    name = "nb"

    @classmethod
    def fit(cls, training: "Training") -> Self:
        vectors, labels = training.corpus.vectors, training.labels
        features = Features.of(vectors, 1, len(labels.categories))
        counts = np.zeros((len(features) + 1, len(labels.categories)))
        with training.progress.task("Counting terms"):
            _count(
                (vectors.offsets, vectors.columns, vectors.counts),
                find_keys(features.keys, vectors.keys),
                (labels.offsets, labels.columns),
                counts,
            )
        terms, articles = counts[:-1], counts[-1]
        terms += SMOOTHING
        terms /= terms.sum(axis=0)
        articles /= articles.sum()
        weights = np.log(counts, out=counts).astype(np.float32)
        return cls(labels.categories, features, weights, int(labels.sizes().max()), {"smoothing": SMOOTHING})

    def logits(self, vectors: TermVectors) -> Floats:
        known = vectors.over(self.features.keys)
        return np.asarray(
            sum_weights(known.offsets, known.columns, known.counts, self.weights) + self.weights[-1]
        )


@kernel
def _count(
    vectors: tuple[Integers, Integers, Floats],
    terms: Integers,
    labels: tuple[Integers, Integers],
    totals: Floats,
) -> None:
    """An article with m categories counts 1/m in each."""
    (offsets, columns, counts), (label_offsets, label_columns) = vectors, labels
    for row in range(len(offsets) - 1):
        categories = label_columns[label_offsets[row] : label_offsets[row + 1]]
        for category in categories:
            totals[-1, category] += 1 / len(categories)
            for entry in range(offsets[row], offsets[row + 1]):
                if terms[columns[entry]] >= 0:
                    totals[terms[columns[entry]], category] += counts[entry] / len(categories)
