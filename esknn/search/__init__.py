"""Exact BM25 neighbour search over any term matrix."""

from esknn.search.neighbours import Neighbours, Precedents, Queries
from esknn.search.searcher import Searcher, Segment

__all__ = ["Neighbours", "Precedents", "Queries", "Searcher", "Segment"]
