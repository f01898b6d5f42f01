"""An embedded archive as it stood at one commit."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from esknn.compute import Integers
from esknn.corpus import Catalog
from esknn.search import Searcher
from esknn.stores.base import Summary
from esknn.stores.embedded.segments import Block, SegmentFiles


class Snapshot:
    """Maps every file at once, so it stays readable after a later commit has removed them."""

    def __init__(self, folder: Path, manifest: Sequence[SegmentFiles], dead: Integers) -> None:
        self.blocks = [Block.load(folder / files.articles) for files in manifest]
        self.alive = [~np.isin(block.serials, dead) for block in self.blocks]
        self._segments = [
            block.with_postings(folder / files.postings)
            for block, files in zip(self.blocks, manifest, strict=True)
        ]
        self._all_alive = np.concatenate([np.zeros(0, np.bool_), *self.alive])

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog.concatenate([block.corpus.catalog for block in self.blocks])

    @cached_property
    def searcher(self) -> Searcher:
        return Searcher(self.catalog, self._segments, self._all_alive)

    @cached_property
    def summary(self) -> Summary:
        labels = self.catalog.labels
        counts = labels.counts() - labels.take(np.flatnonzero(~self._all_alive)).counts()
        categories = {
            name: count for name, count in zip(labels.categories, counts.tolist(), strict=True) if count
        }
        return Summary(int(self._all_alive.sum()), categories)
