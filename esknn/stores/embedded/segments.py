"""The immutable files that hold an embedded archive's term vectors and postings."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from esknn.compute import Flags, Floats, Integers
from esknn.corpus import Catalog, Corpus, Labels, Strings, TermVectors
from esknn.files import load_arrays, save_arrays
from esknn.search import Segment
from esknn.search.postings import Postings, invert


class Entry(NamedTuple):
    """One row of the manifest."""

    articles: str
    postings: str
    dead: bytes
    """A bit for each article, set once it is deleted or replaced."""

    @classmethod
    def of(cls, articles: str, postings: str, alive: Flags) -> Self:
        return cls(articles, postings, np.packbits(~alive).tobytes())

    @property
    def files(self) -> tuple[str, str]:
        return self.articles, self.postings

    def alive(self, count: int) -> Flags:
        return ~np.unpackbits(np.frombuffer(self.dead, np.uint8), count=count).view(np.bool_)


@dataclass(frozen=True)
class Block:
    """The articles of one segment, in the order of their serial numbers in SQLite."""

    serials: Integers
    corpus: Corpus
    lengths: Floats

    @classmethod
    def of(cls, serials: Integers, corpus: Corpus) -> Self:
        return cls(serials, corpus, corpus.vectors.lengths())

    @classmethod
    def concatenate(cls, parts: Sequence["Block"]) -> Self:
        return cls(
            np.concatenate([part.serials for part in parts]),
            Corpus.concatenate([part.corpus for part in parts]),
            np.concatenate([part.lengths for part in parts]),
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        header, arrays = load_arrays(path)
        catalog = Catalog(
            Strings(arrays["ids"], arrays["id_offsets"]),
            Labels(tuple(header["categories"]), arrays["label_offsets"], arrays["labels"]),
            arrays["days"],
            arrays["fingerprints"],
        )
        vectors = TermVectors(arrays["keys"], arrays["offsets"], arrays["columns"], arrays["counts"])
        return cls(arrays["serials"], Corpus(catalog, vectors), arrays["lengths"])

    def __len__(self) -> int:
        return len(self.serials)

    def take(self, rows: Integers) -> "Block":
        if len(rows) == len(self):
            return self
        corpus = self.corpus.take(rows)
        return Block(self.serials[rows], Corpus(corpus.catalog, corpus.vectors.trimmed()), self.lengths[rows])

    def save(self, folder: Path) -> str:
        catalog = self.corpus.catalog
        arrays = {
            "serials": self.serials,
            "lengths": self.lengths,
            "ids": catalog.ids.data,
            "id_offsets": catalog.ids.offsets,
            "labels": catalog.labels.columns,
            "label_offsets": catalog.labels.offsets,
            "days": catalog.days,
            "fingerprints": catalog.fingerprints,
            **vars(self.corpus.vectors),
        }
        name = f"{secrets.token_hex(8)}.articles"
        save_arrays(folder / name, {"categories": catalog.labels.categories}, arrays)
        return name

    def save_postings(self, folder: Path, average_length: float) -> str:
        name = f"{secrets.token_hex(8)}.postings"
        postings = invert(self.corpus.vectors, self.lengths, average_length)
        save_arrays(folder / name, {"average_length": average_length}, postings._asdict())
        return name

    def with_postings(self, path: Path, alive: Flags) -> Segment:
        header, arrays = load_arrays(path)
        return Segment(self.corpus.vectors, self.lengths, Postings(**arrays), header["average_length"], alive)
