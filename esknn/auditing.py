"""Near-identical articles with different categories, which the paper names as its ceiling on accuracy."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from tempfile import TemporaryFile
from typing import Any, NamedTuple

import numpy as np

from esknn.articles import Article, in_batches
from esknn.compute import join_offsets, map_ahead
from esknn.errors import EsknnError
from esknn.progress import Progress
from esknn.search.copies import Shingles, closest_copies, shingle
from esknn.stores import Store

# Below this two texts need not share most of their words, and the search would miss many.
MIN_SIMILARITY = 0.6
_BATCH = 2000


class Pair(NamedTuple):
    similarity: float
    """The Dice coefficient of the two texts' shingles, from 0 to 1."""
    first: Article
    second: Article

    def mix_ups(self) -> Iterator[tuple[str, str]]:
        """Each category that only one has, with each that only the other has."""
        first, second = set(self.first.categories), set(self.second.categories)
        return ((min(names), max(names)) for names in product(first - second, second - first))


class MixUp(NamedTuple):
    categories: tuple[str, str]
    pairs: int


@dataclass(frozen=True)
class Audit:
    articles: int
    pairs: list[Pair]
    """Each article with its closest near-copy under other categories, the most alike first."""

    @property
    def mix_ups(self) -> list[MixUp]:
        """The categories that stand in for each other in the pairs, the most frequent first."""
        counts = Counter(names for pair in self.pairs for names in pair.mix_ups())
        return sorted(map(MixUp._make, counts.items()), key=lambda mix_up: (-mix_up.pairs, mix_up.categories))

    def to_record(self) -> dict[str, Any]:
        return {
            "articles": self.articles,
            "mix_ups": [mix_up._asdict() for mix_up in self.mix_ups],
            "pairs": [
                {"similarity": similarity, "articles": [first.to_record(), second.to_record()]}
                for similarity, first, second in self.pairs
            ],
        }


def audit(store: Store[Any], progress: Progress, similarity: float) -> Audit:
    if not MIN_SIMILARITY <= similarity <= 1:
        raise EsknnError(f"similarity must lie between {MIN_SIMILARITY} and 1, not {similarity}.")
    count, found = _find(store, progress, similarity)
    ids = list({id for pair in found for id in pair})
    articles = {
        id: stored.article
        for start in range(0, len(ids), _BATCH)
        for id, stored in store.get(ids[start : start + _BATCH]).items()
    }
    # Editors may have been at work meanwhile.
    pairs = [
        Pair(round(dice, 3), articles[first], articles[second])
        for (first, second), dice in found.items()
        if first in articles
        and second in articles
        and set(articles[first].categories) != set(articles[second].categories)
    ]
    # Of equally alike pairs the longer come first: two short texts may agree by chance.
    pairs.sort(key=lambda pair: (-pair.similarity, -len(pair.first.text), pair.first.id, pair.second.id))
    return Audit(count, pairs)


def _find(store: Store[Any], progress: Progress, least: float) -> tuple[int, dict[tuple[str, str], float]]:
    """The number of articles, and the similarity of each pair of ids."""
    numbers: dict[frozenset[str], int] = {}
    ids, groups, fingerprints, offsets, signatures = [], [], [], [], []

    def work(batch: list[Article]) -> tuple[list[Article], Shingles]:
        return batch, shingle([article.text for article in batch])

    # Shingles take more room than the texts, and few are read again, so they wait on disk.
    with TemporaryFile() as spill:
        with progress.task("Reading articles", store.summary().articles) as advance:
            for batch, part in map_ahead(work, in_batches(store.articles())):
                ids += [article.id for article in batch]
                groups += [numbers.setdefault(frozenset(one.categories), len(numbers)) for one in batch]
                fingerprints += [article.fingerprint for article in batch]
                offsets.append(part.offsets)
                signatures.append(part.signatures)
                spill.write(part.hashes.data)
                advance(len(batch))
        if not spill.tell():
            return len(ids), {}
        spill.flush()
        hashes = np.asarray(np.memmap(spill, np.uint32, "c"))
        shingles = Shingles(join_offsets(offsets), hashes, np.concatenate(signatures))
        # Of articles that are the same in text and categories one stands for all: the one with the first id.
        by_id = np.array(sorted(range(len(ids)), key=ids.__getitem__))
        sameness = np.array(fingerprints, np.uint64) + np.array(groups, np.uint64)
        rows = by_id[np.unique(sameness[by_id], return_index=True)[1]]
        rows = by_id[np.isin(by_id, rows[np.diff(shingles.offsets)[rows] > 0])]
        with progress.task("Comparing"):
            partners, closeness = closest_copies(shingles, np.array(groups), rows, least)
    found = {}
    for row in np.flatnonzero(partners >= 0).tolist():
        first, second = sorted((ids[row], ids[partners[row]]))
        found[first, second] = float(closeness[row])
    return len(ids), found
