"""The ASGI application: routes, the page, and what each error becomes."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse
from starlette.staticfiles import StaticFiles

from esknn.archive import Archive
from esknn.articles import Article
from esknn.decisions import DecisionConflictError
from esknn.errors import ConflictError, EsknnError, StoreError
from esknn.web import api, review, schemas
from esknn.web.api import answer
from esknn.web.guard import Access, Guard, refusal
from esknn.web.queue import Queue

PAGE = Path(__file__).parent / "page"
_NOT_JSON = "The body must be JSON in UTF-8, sent with `Content-Type: application/json`."
_ERRORS: dict[int | str, dict[str, Any]] = {
    401: {"model": schemas.ErrorOut, "description": "The server has a token, and the request lacks it."},
    403: {"model": schemas.ErrorOut, "description": "The request comes from another site."},
    413: {"model": schemas.ErrorOut, "description": "The request is too large."},
    422: {"model": schemas.ErrorOut, "description": "The request cannot be carried out as it is."},
    503: {"model": schemas.ErrorOut, "description": "The archive cannot be reached."},
}


def create_app(archive: Archive, queue: Iterable[Article] = (), access: Access | None = None) -> FastAPI:
    access = access or Access()
    app = FastAPI(
        title="esknn",
        summary="Suggests categories for Japanese articles, and shows the precedents.",
        version=version("esknn"),
        # FastAPI's own documentation pages load their scripts from another site.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(Guard, access=access)

    @app.get("/api/health", tags=["archive"], response_model=schemas.HealthOut, responses={503: _ERRORS[503]})
    def health() -> Response:
        """Whether the archive and its model can be used. Needs no token, and so gives no detail."""
        try:
            archive.store.mark()
            archive.method()
        except EsknnError:
            return answer({"error": "The archive or its model cannot be used. /api/archive says why."}, 503)
        return answer({"status": "ok"})

    # The guard checks the token. This only declares it in the description.
    security = [Depends(HTTPBearer(auto_error=False))] if access.token else []
    for router in (api.routes(archive), review.routes(archive, Queue(archive, queue))):
        app.include_router(router, prefix="/api", responses=_ERRORS, dependencies=security)
    app.mount("/page", StaticFiles(directory=PAGE))
    app.add_api_route("/", lambda: FileResponse(PAGE / "index.html"), include_in_schema=False)
    for kind in (EsknnError, HTTPException, RequestValidationError, UnicodeEncodeError, OSError):
        app.add_exception_handler(kind, _explain)
    return app


async def _explain(_: Request, error: Exception) -> Response:
    match error:
        case HTTPException(status_code=400):
            status, message = 422, _NOT_JSON
        case HTTPException():
            return refusal(error)
        case DecisionConflictError():
            current = error.current and error.current.to_record()
            return answer({"error": str(error), "reason": error.reason, "current": current}, 409)
        case ConflictError():
            status, message = 409, str(error)
        case StoreError() | OSError():
            status, message = 503, str(error)
        case RequestValidationError():
            status, message = _describe_invalid(error)
        case UnicodeEncodeError():
            status, message = 422, "The request holds half of a surrogate pair, which is not text."
        case _:
            status, message = 422, str(error)
    return refusal(HTTPException(status, message))


def _describe_invalid(error: RequestValidationError) -> tuple[int, str]:
    """One fault, without the input. Of the alternatives tried for a body, the deepest is the one meant."""
    faults = error.errors()
    if any(fault["type"] == "too_long" for fault in faults):
        return 413, f"A request may name {schemas.MAX_ARTICLES:,} articles at most."
    if isinstance(error.body, bytes) or faults[0]["type"] == "json_invalid":
        return 422, _NOT_JSON
    fault = max(faults, key=lambda fault: len(fault["loc"]))
    fields = schemas.ConfirmIn.model_fields.keys() | schemas.CompareIn.model_fields.keys()
    source, *path = fault["loc"]
    place = [step for step in path if source != "body" or isinstance(step, int) or step in fields]
    return 422, f"{'.'.join(map(str, place)) or source}: {fault['msg']}."
