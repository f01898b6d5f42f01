"""The routes behind the review screen: the queue, shared words and the audit."""

import re
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Response

from esknn.archive import Archive
from esknn.corpus.terms import TITLE_MARK
from esknn.web import schemas
from esknn.web.api import answer
from esknn.web.audits import Audits
from esknn.web.queue import Queue

# Particles, endings and small numbers are in every text, and marking them would drown the rest.
_UNTELLING = re.compile(r"[ぁ-ゟー]+|.[ぁ-ゟ]?|[ぁ-ゟ].|\d+")


def routes(archive: Archive, queue: Queue) -> APIRouter:
    router = APIRouter(tags=["review"])
    audits = Audits(archive)

    @router.get("/queue", response_model=list[schemas.QueueEntry])
    def list_queue(order: Literal["input", "unsure"] = "input") -> Response:
        """The articles that the server was started with: in their order, or the least sure first."""
        return answer(queue.entries(least_sure_first=order == "unsure"))

    @router.get("/queue/{position}", response_model=schemas.QueueArticle)
    def get_queued(position: int) -> Response:
        """One article of the queue."""
        if not 0 <= position < len(queue):
            raise HTTPException(404, f"The queue has no position {position}.")
        return answer(queue.article(position))

    @router.post("/compare", response_model=schemas.CompareOut)
    def compare(texts: schemas.CompareIn) -> Response:
        """The words that an article shares with an archived one."""
        if not (neighbour := archive.get(texts.neighbour).get(texts.neighbour)):
            raise HTTPException(404, f"The archive has no article {texts.neighbour}.")
        lines = archive.store.analyse([texts.article.to_article(), neighbour.article]).lines()
        ours, theirs = (set(line.replace(TITLE_MARK, "").split()) for line in lines)
        return answer({"words": sorted(word for word in ours & theirs if not _UNTELLING.fullmatch(word))})

    @router.post("/audit", status_code=204)
    def start_audit() -> None:
        """Start looking for near-identical articles with different categories."""
        audits.start()

    @router.get("/audit", response_model=schemas.AuditOut)
    def get_audit(
        category: Annotated[
            list[str] | None, Query(description="Twice: the pairs that mix up these two.")
        ] = None,
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=200)] = 50,
    ) -> Response:
        """The state of the latest audit, and a page of its pairs."""
        return answer(audits.page(category or [], offset, limit))

    return router
