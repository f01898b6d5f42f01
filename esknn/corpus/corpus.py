"""A catalog with its term vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from esknn.compute import Integers
from esknn.corpus.catalog import Catalog
from esknn.corpus.vectors import TermVectors


@dataclass(frozen=True)
class Corpus:
    catalog: Catalog
    vectors: TermVectors

    @classmethod
    def concatenate(cls, parts: Sequence["Corpus"]) -> Self:
        return cls(
            Catalog.concatenate([part.catalog for part in parts]),
            TermVectors.concatenate([part.vectors for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.catalog)

    def take(self, rows: Integers) -> "Corpus":
        return Corpus(self.catalog.take(rows), self.vectors.take(rows))
