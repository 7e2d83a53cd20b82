"""The routes. Each checks its input and calls what the command line calls."""

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from urllib.parse import quote

import uvicorn
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from noesis_assets.domain.errors import NoesisError, UsageError
from noesis_assets.live.watcher import Watcher
from noesis_assets.resources.store.keys import Keys
from noesis_assets.retrieval.filters import Filters
from noesis_assets.retrieval.hits import MOST_HITS, Kind, Method
from noesis_assets.retrieval.search import search
from noesis_assets.stages.workspace import Workspace

_FILTERS = ("source", "path", "tag", "collection")  # in the order of `Filters`


class _Search(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt filter must not widen the search

    q: str
    k: int = Field(default=10, ge=1, le=MOST_HITS)
    by: Method = "hybrid"
    kind: Kind = "chunk"


def build_app(current: Callable[[], Watcher]) -> Starlette:
    def workspace_of(request: Request) -> Workspace:
        watcher = current()
        scheme, _, key = request.headers.get("Authorization", "").partition(" ")
        tenant = Keys(watcher.keys_folder).tenant_of(key.strip()) if scheme.lower() == "bearer" else None
        if tenant is None:
            advice = "Send `Authorization: Bearer KEY`, with a key from `noesis key create`."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        return watcher.workspace(tenant)

    def healthz(request: Request) -> JSONResponse:
        is_well = current().events.is_running
        return JSONResponse(
            {"status": "ok" if is_well else "the watcher has stopped"}, 200 if is_well else 503
        )

    def search_route(request: Request) -> JSONResponse:
        workspace, given = workspace_of(request), request.query_params
        asked = _Search.model_validate({name: given[name] for name in given if name not in _FILTERS})
        filters = Filters(*(tuple(given.getlist(name)) for name in _FILTERS))
        results = search(workspace, asked.q, asked.k, asked.by, filters, asked.kind)
        headers = {"Noesis-Notice": quote(results.notice, safe=" :,`")} if results.notice else {}
        return JSONResponse([asdict(hit) for hit in results.hits], headers=headers)

    return Starlette(
        routes=[Route("/healthz", healthz), Route("/api/v1/search", search_route)],
        exception_handlers=dict.fromkeys((HTTPException, ValidationError, NoesisError), _refusal),
    )


def _refusal(request: Request, error: Exception) -> JSONResponse:
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return JSONResponse({"detail": f"{first['loc'][0]}: {first['msg']}."}, 400)
    return JSONResponse({"detail": str(error)}, 400 if isinstance(error, UsageError) else 503)


@contextmanager
def serving(listener: socket.socket, current: Callable[[], Watcher]) -> Iterator[None]:
    # An access log would hold the queries.
    config = uvicorn.Config(
        build_app(current), log_level="error", access_log=False, lifespan="off", ws="none"
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(2)
