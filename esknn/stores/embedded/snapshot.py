"""An embedded archive as it stood at one commit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from esknn.search import Searcher, Segment
from esknn.stores.base import Summary
from esknn.stores.embedded.segments import Block, Entry
from esknn.stores.embedded.shelf import Shelf


@dataclass(frozen=True)
class Part:
    """One entry of the manifest, with its files mapped."""

    entry: Entry
    block: Block
    segment: Segment

    @classmethod
    def load(cls, folder: Path, entry: Entry) -> Self:
        block = Block.load(folder / entry.articles)
        return cls(entry, block, block.with_postings(folder / entry.postings, entry.alive(len(block))))

    @cached_property
    def categories(self) -> Counter[str]:
        labels = self.block.corpus.catalog.labels
        counts = labels.counts() - labels.take(np.flatnonzero(~self.segment.alive)).counts()
        return Counter(dict(zip(labels.categories, counts.tolist(), strict=True)))


class Snapshot:
    """Maps every file at once, so it stays readable after a later commit has removed them.

    Unchanged parts are shared with the previous snapshot, with all that they have cached.
    """

    def __init__(
        self, folder: Path, commit: str, manifest: Sequence[Entry], previous: "Snapshot | None"
    ) -> None:
        self.commit = commit
        self.shelf: Shelf = previous.shelf if previous else Shelf()
        known = {part.entry: part for part in previous.parts} if previous else {}
        self.parts: list[Part] = [known.get(entry) or Part.load(folder, entry) for entry in manifest]
        self.categories: Counter[str] = previous.categories.copy() if previous else Counter()
        for entry in known.keys() - set(manifest):
            self.categories.subtract(known[entry].categories)
        for part in self.parts:
            if part.entry not in known:
                self.categories.update(part.categories)

    @cached_property
    def searcher(self) -> Searcher:
        catalogs = {part.entry.articles: part.block.corpus.catalog for part in self.parts}
        catalog, first_rows = self.shelf.place(catalogs)
        return Searcher(catalog, dict(zip(first_rows, (part.segment for part in self.parts), strict=True)))

    @cached_property
    def summary(self) -> Summary:
        articles = sum(part.segment.articles for part in self.parts)
        return Summary(articles, {name: count for name, count in sorted(self.categories.items()) if count})
