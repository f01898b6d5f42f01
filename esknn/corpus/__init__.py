"""Many articles as arrays: what search and training work on."""

from esknn.corpus.catalog import Catalog, Labels, Strings
from esknn.corpus.corpus import Corpus
from esknn.corpus.terms import Terms
from esknn.corpus.vectors import TermVectors

__all__ = ["Catalog", "Corpus", "Labels", "Strings", "TermVectors", "Terms"]
