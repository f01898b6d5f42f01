"""Stores hold an archive: in a folder, or in an Elasticsearch index."""

from esknn.stores.base import Identity, Page, Store, Stored, Summary

__all__ = ["Identity", "Page", "Store", "Stored", "Summary"]
