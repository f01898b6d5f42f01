"""Suggests categories for Japanese articles from an archive of categorised ones, and shows the precedents.

>>> with esknn.open("news") as archive:
...     archive.index(esknn.read("2026.jsonl"))
...     archive.train()
...     suggestions = list(archive.classify(esknn.read("today.jsonl")))
"""

from importlib import import_module
from typing import TYPE_CHECKING

from esknn.errors import ConflictError, EsknnError, InputError, ModelError, StoreError

if TYPE_CHECKING:
    from esknn.archive import Archive as Archive
    from esknn.archive import open as open
    from esknn.articles import Article as Article
    from esknn.articles import Confirmation as Confirmation
    from esknn.decisions import Revision as Revision
    from esknn.evaluation import Evaluation as Evaluation
    from esknn.importing import IndexReport as IndexReport
    from esknn.inputs import read as read
    from esknn.progress import Progress as Progress
    from esknn.suggestions import Neighbour as Neighbour
    from esknn.suggestions import Suggestion as Suggestion

# Loaded on first use, so that `esknn --help` does not wait for numba.
_MODULES = {
    "Archive": "archive",
    "Article": "articles",
    "Confirmation": "articles",
    "Evaluation": "evaluation",
    "IndexReport": "importing",
    "Neighbour": "suggestions",
    "Progress": "progress",
    "Revision": "decisions",
    "Suggestion": "suggestions",
    "open": "archive",
    "read": "inputs",
}

__all__ = ["ConflictError", "EsknnError", "InputError", "ModelError", "StoreError"]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'esknn' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"esknn.{_MODULES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted([*__all__, *_MODULES])
