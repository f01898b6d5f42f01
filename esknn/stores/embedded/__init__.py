"""The store that needs no server: articles in SQLite, postings in memory-mapped files."""

from esknn.stores.embedded.store import EmbeddedStore

__all__ = ["EmbeddedStore"]
