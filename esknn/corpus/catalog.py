"""All that is known of many articles apart from their words."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Self

import numpy as np
from xxhash import xxh3_64_intdigest

from esknn.articles import Article, day_number
from esknn.compute import Flags, Floats, Integers, Keys, gather, join_offsets, offsets_of


@dataclass(frozen=True)
class Strings:
    """Strings packed as UTF-8, whose byte order is the order of the strings."""

    data: Integers
    offsets: Integers

    @classmethod
    def of(cls, strings: Sequence[str]) -> Self:
        encoded = list(map(str.encode, strings))
        return cls(np.frombuffer(bytearray().join(encoded), np.uint8), offsets_of(map(len, encoded)))

    @classmethod
    def concatenate(cls, parts: Sequence["Strings"]) -> Self:
        data = np.concatenate([np.zeros(0, np.uint8), *(part.data for part in parts)])
        return cls(data, join_offsets(part.offsets for part in parts))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(self, rows: Integers) -> "Strings":
        offsets, positions = gather(self.offsets, rows.astype(np.int64))
        return Strings(self.data.take(positions), offsets)

    def to_list(self) -> list[str]:
        data, offsets = self.data.tobytes(), self.offsets.tolist()
        return [data[offsets[row] : offsets[row + 1]].decode() for row in range(len(self))]


@dataclass(frozen=True)
class Labels:
    """Which categories each article has, in CSR layout. `columns` index the sorted `categories`."""

    categories: tuple[str, ...]
    offsets: Integers
    columns: Integers

    @classmethod
    def of(cls, assigned: Sequence[Sequence[str]]) -> Self:
        names = list(chain.from_iterable(assigned))
        categories = tuple(sorted(set(names)))
        return cls(categories, offsets_of(map(len, assigned)), positions_in(categories, names))

    @classmethod
    def concatenate(cls, parts: Sequence["Labels"]) -> Self:
        categories = tuple(sorted({name for part in parts for name in part.categories}))
        columns = [part.columns_in(categories) for part in parts]
        offsets = join_offsets(part.offsets for part in parts)
        return cls(categories, offsets, np.concatenate([np.zeros(0, np.int32), *columns]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(self, rows: Integers) -> "Labels":
        """Some rows, with the same columns."""
        offsets, positions = gather(self.offsets, rows.astype(np.int64))
        return Labels(self.categories, offsets, self.columns.take(positions))

    def trimmed(self) -> "Labels":
        """Without the categories that no row has."""
        used = tuple(compress(self.categories, self.counts()))
        return Labels(used, self.offsets, self.columns_in(used))

    def columns_in(self, categories: Sequence[str]) -> Integers:
        """`columns` as positions among other categories, or -1."""
        if categories == self.categories:
            return self.columns
        return positions_in(categories, self.categories).take(self.columns)

    def sizes(self) -> Integers:
        """m: the number of categories of each article."""
        return np.diff(self.offsets)

    def rows(self) -> Integers:
        """The article behind each entry of `columns`."""
        return np.repeat(np.arange(len(self)), self.sizes())

    def weights(self) -> Floats:
        """1/m for each entry: an article shares one vote among its m categories (the paper, section 4)."""
        return 1 / np.repeat(self.sizes(), self.sizes())

    def counts(self) -> Integers:
        """The number of articles in each category."""
        return np.bincount(self.columns, minlength=len(self.categories))

    def to_dense(self, categories: Sequence[str]) -> Flags:
        """`[article, category]` over the given categories; others are left out."""
        columns = self.columns_in(categories)
        dense = np.zeros((len(self), len(categories)), np.bool_)
        dense[self.rows()[columns >= 0], columns[columns >= 0]] = True
        return dense

    def to_list(self) -> list[tuple[str, ...]]:
        names = tuple(map(self.categories.__getitem__, self.columns.tolist()))
        offsets = self.offsets.tolist()
        return [names[offsets[row] : offsets[row + 1]] for row in range(len(self))]


@dataclass(frozen=True)
class Catalog:
    ids: Strings
    labels: Labels
    days: Integers
    """`day_number` of each article's date: 0 for none."""
    fingerprints: Keys
    """`Article.fingerprint` of each."""

    @classmethod
    def of(cls, articles: Sequence[Article]) -> Self:
        return cls(
            Strings.of([article.id for article in articles]),
            Labels.of([article.categories for article in articles]),
            np.array([day_number(article.date) for article in articles], np.int32),
            np.array([article.fingerprint for article in articles], np.uint64),
        )

    @classmethod
    def concatenate(cls, parts: Sequence["Catalog"]) -> Self:
        return cls(
            Strings.concatenate([part.ids for part in parts]),
            Labels.concatenate([part.labels for part in parts]),
            np.concatenate([np.zeros(0, np.int32), *(part.days for part in parts)]),
            np.concatenate([np.zeros(0, np.uint64), *(part.fingerprints for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.days)

    def take(self, rows: Integers) -> "Catalog":
        return Catalog(self.ids.take(rows), self.labels.take(rows), self.days[rows], self.fingerprints[rows])

    def first(self, count: int) -> "Catalog":
        """The first rows, sharing this catalog's memory."""
        ids, labels = self.ids, self.labels
        return Catalog(
            Strings(ids.data[: ids.offsets[count]], ids.offsets[: count + 1]),
            Labels(labels.categories, labels.offsets[: count + 1], labels.columns[: labels.offsets[count]]),
            self.days[:count],
            self.fingerprints[:count],
        )

    def stamps(self) -> Keys:
        """A hash of each article's text and categories, by which a model knows what it was trained on."""
        names = np.array([xxh3_64_intdigest(name.encode()) for name in self.labels.categories], np.uint64)
        stamps = self.fingerprints.copy()
        np.add.at(stamps, self.labels.rows(), names.take(self.labels.columns))
        return stamps


def positions_in(categories: Sequence[str], wanted: Sequence[str]) -> Integers:
    """The position of each wanted name, or -1."""
    positions = {name: position for position, name in enumerate(categories)}
    return np.array([positions.get(name, -1) for name in wanted], np.int32)
