"""The routes that other systems call: classify, get, confirm and undo."""

import threading
from pathlib import PurePath
from typing import Any

import orjson
from fastapi import APIRouter, HTTPException, Response

from esknn.archive import Archive
from esknn.errors import InputError
from esknn.web import schemas

# Bounds the size of one answer, as MAX_REQUEST_BYTES does that of the request.
_MAX_NEIGHBOURS_IN_ALL = 50_000
_DECISION_ERRORS: dict[int | str, dict[str, Any]] = {
    403: {"model": schemas.ErrorOut, "description": "The archive is read-only."},
    409: {"model": schemas.ConflictOut, "description": "The archive does not hold the version named."},
}


def answer(value: object, status: int = 200) -> Response:
    """Records come from the library in their final shape, so they skip FastAPI's validation."""
    return Response(orjson.dumps(value), status, media_type="application/json")


def routes(archive: Archive) -> APIRouter:
    router = APIRouter(tags=["archive"])
    # Writers take turns here. Left to the store's own lock, they would poll for it, and some would starve.
    writing = threading.Lock()

    def check_writable() -> None:
        if archive.store.is_read_only:
            raise HTTPException(403, f"esknn may only read {archive.store.location}.")

    @router.get("/archive", response_model=schemas.ArchiveOut)
    def describe_archive() -> Response:
        """The archive's size and categories, and the method in use."""
        summary, method = archive.store.summary(), archive.method()
        return answer(
            {
                "name": PurePath(archive.store.location).name,
                **summary._asdict(),
                "read_only": archive.store.is_read_only,
                "method": method.name,
                "voters": method.k,
            }
        )

    @router.post("/classify", response_model=schemas.SuggestionOut | list[schemas.SuggestionOut])
    def classify(
        articles: schemas.ArticleIn | schemas.Articles,
        method: str | None = None,
        k: int | None = None,
        top: int = 10,
        neighbours: int = 5,
        precision: float | None = None,
    ) -> Response:
        """A suggestion for one article, or a list of them for a list. Options are as in the command."""
        listed = articles if isinstance(articles, list) else [articles]
        if any(article.title is None and article.body is None for article in listed):
            raise InputError("Each article needs a title or a body.")
        if len(listed) > 1 and len(listed) * neighbours > _MAX_NEIGHBOURS_IN_ALL:
            raise InputError(f"One request may ask for {_MAX_NEIGHBOURS_IN_ALL:,} neighbours in all.")
        suggestions = archive.classify(
            [article.to_article() for article in listed],
            method=method,
            k=k,
            top=top,
            neighbours=neighbours,
            precision=precision,
        )
        records = [suggestion.to_record() for suggestion in suggestions]
        return answer(records if isinstance(articles, list) else records[0])

    @router.post("/articles", response_model=list[schemas.StoredOut])
    def get_articles(ids: schemas.Ids) -> Response:
        """Those of the articles that exist, in the order of the ids. Changes nothing."""
        found = archive.get(ids)
        return answer([found[id].to_record() for id in ids if id in found])

    @router.get(
        "/articles/{id:path}", response_model=schemas.StoredOut, responses={404: {"model": schemas.ErrorOut}}
    )
    def get_article(id: str) -> Response:
        """An archived article, with its version."""
        if not (revision := archive.get(id).get(id)):
            raise HTTPException(404, f"The archive has no article {id}.")
        return answer(revision.to_record())

    @router.post("/confirm", response_model=schemas.StoredOut, responses=_DECISION_ERRORS)
    def confirm(decision: schemas.ConfirmIn) -> Response:
        """Store an article with an editor's categories. An archived one may be sent without its text."""
        check_writable()
        with writing:
            return answer(archive.confirm(decision.to_article(), version=decision.version).to_record())

    @router.post("/undo", response_model=schemas.UndoOut, responses=_DECISION_ERRORS)
    def undo(decision: schemas.UndoIn) -> Response:
        """Take back an article's latest confirmation."""
        check_writable()
        with writing:
            restored = archive.undo(str(decision.id), version=decision.version)
        return answer({"article": restored and restored.to_record()})

    return router
