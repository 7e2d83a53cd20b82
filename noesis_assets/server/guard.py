"""Around every route: the key check, the headers that keep pages inert, and refusals as a sentence."""

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from noesis_assets.domain.errors import Conflict, Expired, NoesisError, NotFound, UsageError
from noesis_assets.server.backend import Backend

REFUSED = (HTTPException, RequestValidationError, NoesisError, OSError)

# The key travels in a header that no other origin can set, and no cookie is used, so no form can be forged.
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",  # or a browser would write ephemeral text to its disk
}
_MOST_BODY_BYTES = 1_000_000
_NOT_JSON = "body: send a JSON object in UTF-8, with `Content-Type: application/json`."
_STATUSES = {Expired: 410, NotFound: 404, Conflict: 409, UsageError: 400}


class Guard:
    """It checks the key before a body is read, and for any path under /api/, so that no route can lack it."""

    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app = app
        self._backend = backend

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > _MOST_BODY_BYTES:
                raise HTTPException(413, f"body: it is larger than {_MOST_BODY_BYTES:,} bytes.")
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http" and scope["path"].startswith("/api/"):
            app = await self._turned_away(scope) or app
        await app(scope, receive_within_limit, send_with_headers)

    async def _turned_away(self, scope: Scope) -> JSONResponse | None:
        scheme, _, key = Headers(scope=scope).get("Authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            try:  # in a thread, since the keys may be in a bucket
                record = await run_in_threadpool(self._backend.find_key, key.strip())
            except OSError as error:
                return await refusal(Request(scope), error)
            if record:
                scope["state"] = {"key": record}
                return None
        advice = "Send `Authorization: Bearer KEY`, with a key from `noesis key create`."
        return JSONResponse({"detail": advice}, 401, {"WWW-Authenticate": "Bearer"})


async def refusal(request: Request, error: Exception) -> JSONResponse:
    status, detail, headers = 503, str(error), None
    if isinstance(error, HTTPException):
        status, detail, headers = error.status_code, error.detail, error.headers
        detail = _NOT_JSON if status == 400 else detail  # FastAPI's own, for a body that it cannot parse
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"][1:]))
        is_whole = not field or first["type"] == "json_invalid"
        status, detail = 400, _NOT_JSON if is_whole else f"{field[:100]}: {first['msg']}."
    elif isinstance(error, OSError):  # its message has a path on the server
        detail = "The store cannot be reached for now."
    else:
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), status)
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)
