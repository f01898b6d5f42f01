"""What `me` and `nb` share: a weight for each feature and category, summed and put through a softmax."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from esknn.compute import Flags, Floats, Integers, Keys, kernel, offsets_of
from esknn.corpus import TermVectors
from esknn.corpus.vectors import find_keys
from esknn.files import Arrays
from esknn.methods.base import Batch, Method
from esknn.methods.ranking import Ranking
from esknn.methods.softmax import rank_by_softmax
from esknn.search.bm25 import idf

# 512 MB of weights: 1.8 million features at 75 categories. Beyond that, the rarest are pruned.
MAX_WEIGHTS = 2**27


@dataclass(frozen=True)
class Features:
    """`word:1`, `word:2`…: that a word occurs at least so many times."""

    keys: Keys
    firsts: Integers
    """Term t has the features from `firsts[t]` to `firsts[t + 1]`, in rising order."""
    telling: Flags
    """Whether each term is rare enough to say anything about an article."""
    min_articles: int
    """Features of fewer articles were pruned."""

    @classmethod
    def of(cls, vectors: TermVectors, levels: int, categories: int) -> Self:
        frequencies = _frequencies(vectors.columns, vectors.counts, len(vectors.keys), levels)
        most, ascending = MAX_WEIGHTS // categories, np.sort(frequencies, axis=None)
        least = int(ascending[-most - 1]) + 1 if len(ascending) > most else 1
        sizes = (frequencies >= least).sum(axis=1)
        kept = sizes > 0
        telling = idf(frequencies[kept, 0], len(vectors)) > 0
        return cls(vectors.keys[kept], offsets_of(sizes[kept]), telling, least)

    def __len__(self) -> int:
        return int(self.firsts[-1])

    def encode(self, vectors: TermVectors) -> tuple[Integers, Integers]:
        """The features of each article: offsets and columns in CSR layout."""
        terms = find_keys(self.keys, vectors.keys)
        return _encode(vectors.offsets, vectors.columns, vectors.counts, terms, self.firsts)

    def knows(self, vectors: TermVectors) -> Flags:
        """Whether each article has a telling term."""
        telling = np.append(self.telling, False)[find_keys(self.keys, vectors.keys)]
        return np.diff(offsets_of(telling[vectors.columns])[vectors.offsets]) > 0


@dataclass
class WordModel(Method):
    categories: Sequence[str]
    features: Features
    weights: Floats
    """`[feature, category]`"""
    most_assigned: int
    chosen: dict[str, Any]
    """The method's own settings."""

    @abstractmethod
    def logits(self, vectors: TermVectors) -> Floats:
        """`[article, category]`: ln P(category | article), but for a constant of each article."""

    def rank(self, batch: Batch, depth: int) -> Ranking:
        logits = self.logits(batch.vectors)
        logits[:, [name not in batch.live_categories for name in self.categories]] = -np.inf
        logits[~self.features.knows(batch.vectors)] = -np.inf
        ranking = rank_by_softmax(self.categories, logits, max(depth, self.most_assigned))
        return ranking.assigning_peers(self.most_assigned)

    def settings(self) -> dict[str, Any]:
        pruned = {"min_articles": self.features.min_articles} if self.features.min_articles > 1 else {}
        return self.chosen | {"features": len(self.features)} | pruned

    def state(self) -> tuple[dict[str, Any], Arrays]:
        header = {name: getattr(self, name) for name in ("categories", "most_assigned", "chosen")}
        arrays = {name: getattr(self.features, name) for name in ("keys", "firsts", "telling")}
        return header | {"min_articles": self.features.min_articles}, arrays | {"weights": self.weights}

    @classmethod
    def restore(cls, header: Mapping[str, Any], arrays: Arrays) -> Self:
        features = Features(arrays["keys"], arrays["firsts"], arrays["telling"], header["min_articles"])
        return cls(
            header["categories"], features, arrays["weights"], header["most_assigned"], header["chosen"]
        )


@kernel
def sum_weights(offsets: Integers, columns: Integers, values: Floats | None, weights: Floats) -> Floats:
    """A CSR matrix times `weights`. With no `values`, every entry is 1."""
    sums = np.zeros((len(offsets) - 1, weights.shape[1]))
    for row in range(len(sums)):
        for entry in range(offsets[row], offsets[row + 1]):
            _add(sums[row], weights[columns[entry]], 1.0 if values is None else values[entry])
    return sums


@kernel
def _add(total: Floats, weights: Floats, factor: float) -> None:
    for category in range(len(total)):
        total[category] += factor * weights[category]


@kernel
def _frequencies(columns: Integers, counts: Floats, terms: int, levels: int) -> Integers:
    frequencies = np.zeros((terms, levels), np.int32)
    for entry, column in enumerate(columns):
        for level in range(min(int(counts[entry]), levels)):
            frequencies[column, level] += 1
    return frequencies


@kernel
def _encode(
    offsets: Integers, columns: Integers, counts: Floats, terms: Integers, firsts: Integers
) -> tuple[Integers, Integers]:
    starts = firsts[terms]
    sizes = np.where(terms >= 0, firsts[terms + 1] - starts, 0)
    size = 0
    for entry, column in enumerate(columns):
        size += min(int(counts[entry]), sizes[column])
    new_offsets, features = np.zeros(len(offsets), np.int64), np.empty(size, np.int32)
    size = 0
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            for level in range(min(int(counts[entry]), sizes[columns[entry]])):
                features[size] = starts[columns[entry]] + level
                size += 1
        new_offsets[row + 1] = size
    return new_offsets, features
