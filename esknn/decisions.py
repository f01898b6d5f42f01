"""An editor's decisions: confirming an article's categories, and undoing that.

Nothing is locked while an editor thinks. Each call names the version that it is based on, and fails if the
archive has another by then.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import orjson
from xxhash import xxh3_64_hexdigest

from esknn.articles import Article, Confirmation
from esknn.edits import as_confirmed, is_related
from esknn.errors import ConflictError, InputError, StoreError
from esknn.methods import Batch, Ranking
from esknn.methods.precedents import follow
from esknn.search.overlap import near_copies
from esknn.stores import Store


@dataclass(frozen=True)
class Revision:
    """An article as the archive holds it at one moment."""

    article: Article

    @property
    def version(self) -> str:
        """Made from the content, so that it is the same on every store and after a restart or a rebuild."""
        return xxh3_64_hexdigest(orjson.dumps(self.article.to_record(), option=orjson.OPT_SORT_KEYS))

    def to_record(self) -> dict[str, Any]:
        return self.article.to_record() | {"version": self.version}


class DecisionConflictError(ConflictError):
    """The archive does not hold what the editor saw. `current` is what it holds instead."""

    def __init__(self, id: str, reason: Literal["changed", "unrelated"], current: Article | None) -> None:
        if current is None:
            message = f"Article {id} is no longer in the archive."
        elif reason == "unrelated":
            message = f"The id {id} belongs to an unrelated article. Give this one another id, or none."
        else:
            message = (
                f"The archive holds another version of article {id}, under {', '.join(current.categories)}. "
                "Look at it, and name its version to replace it."
            )
        super().__init__(message)
        self.reason = reason
        self.current = Revision(current) if current else None


def get(store: Store[Any], ids: Sequence[str]) -> dict[str, Revision]:
    """Those of the articles that exist."""
    return {id: Revision(stored.article) for id, stored in store.get(ids).items()}


def confirm(store: Store[Any], article: Article, version: str | None = None) -> Revision:
    """Store an article with an editor's categories. An empty title, body or date keeps the stored one.

    `version` is that of the stored article which the editor saw, or None for an article that is new.
    """
    if not article.categories:
        raise InputError(f"Article {article.id} needs at least one category.")
    check_writable(store)
    with store.writing():
        known, held = store.get([article.id]).get(article.id, (None, None))
        if known and not is_related(article, known):
            raise DecisionConflictError(article.id, "unrelated", known)
        _check_version(article.id, known, version)
        confirmed = as_confirmed(article, known)
        if confirmed.is_blank:
            raise InputError(f"Article {article.id} has no text, and is not in the archive.")
        if confirmed != known:
            store.put(store.prepare([confirmed]), {article.id: held})
    return Revision(confirmed)


def undo(store: Store[Any], id: str, version: str) -> Revision | None:
    """Take back an article's latest confirmation. If that added the article, it leaves the archive."""
    check_writable(store)
    with store.writing():
        known, held = store.get([id]).get(id, (None, None))
        _check_version(id, known, version)
        if known is None or known.confirmed is None:
            raise InputError(f"Article {id} has no confirmation to undo.")
        if not known.confirmed.previous:
            # Deleting takes no version, so a put checks it.
            store.put(store.prepare([known]), {id: held})
            store.delete([id])
            return None
        restored = _before(known, known.confirmed)
        store.put(store.prepare([restored]), {id: held})
    return Revision(restored)


def follow_editors(store: Store[Any], batch: Batch, ranking: Ranking) -> Ranking:
    """A near-copy of a confirmed article gets its categories, which one vote among many would not win."""
    nearest = batch.neighbours(1)
    copies = near_copies(batch.vectors, nearest)
    if copies.any():
        ids = nearest.precedents.catalog.ids.take(nearest.rows[copies]).to_list()
        stored = store.get(list(set(ids)))
        copies[copies] = [id in stored and stored[id].article.confirmed is not None for id in ids]
    return follow(ranking, nearest, copies)


def check_writable(store: Store[Any]) -> None:
    store.require()
    if store.is_read_only:
        raise StoreError(f"esknn may only read {store.location}.")


def _check_version(id: str, known: Article | None, version: str | None) -> None:
    if version != (Revision(known).version if known else None):
        raise DecisionConflictError(id, "changed", known)


def _before(article: Article, confirmation: Confirmation) -> Article:
    replaced, *older = confirmation.history or ({},)
    earlier = replaced.get("confirmed")
    return replace(
        article,
        **{name: replaced[name] for name in ("title", "body", "date") if name in replaced},
        categories=confirmation.previous,
        confirmed=Confirmation.from_record(earlier | {"history": older}) if earlier else None,
    )
