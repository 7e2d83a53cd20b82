"""The HTTP server: the API, its schema and the web app."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from noesis_assets.server import crawler, documents, reading
from noesis_assets.server.backend import Backend
from noesis_assets.server.guard import REFUSED, Guard, refusal
from noesis_assets.server.replies import Refusal

_STATIC = Path(__file__).with_name("static")


def build_app(backend: Backend) -> FastAPI:
    app = FastAPI(
        title="Noesis",
        version=version("noesis"),
        docs_url=None,  # these two load scripts from elsewhere
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers=dict.fromkeys(REFUSED, refusal),
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.backend = backend
    app.add_middleware(Guard, backend)
    for routes in (reading, crawler, documents):
        app.include_router(routes.router, prefix="/api/v1", responses={"4XX": {"model": Refusal}})
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.get("/", include_in_schema=False)
    def web_app() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    @app.get("/healthz")
    def healthz(response: Response) -> dict[str, str]:
        """200 while searches are served and the watcher runs. It needs no key."""
        response.status_code = 200 if (is_well := backend.is_watching()) else 503
        return {"status": "ok" if is_well else "the watcher has stopped"}

    return app


@contextmanager
def serving(listener: socket.socket, backend: Backend) -> Iterator[None]:
    # An access log would hold the queries.
    config = uvicorn.Config(
        build_app(backend), log_level="error", access_log=False, lifespan="off", ws="none"
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(2)
