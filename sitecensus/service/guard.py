"""Who may call the service. It is decided before any of the request's body is read."""

import ipaddress
from secrets import compare_digest
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

# These hold no data, and a browser cannot send a token when it opens a page.
OPEN_PATHS = frozenset({"/", "/planner.js", "/docs", "/openapi.json", "/health"})


class Guard:
    """With a token, callers must show it. Without one, only this machine's own may call."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if self._token:
            if scope["path"] in OPEN_PATHS or _shows(headers, self._token):
                return None
            detail = "a valid token is needed: send `Authorization: Bearer TOKEN`"
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        # A web page can point a name of its own at 127.0.0.1, or have the browser post here.
        host = headers.get("host", "")
        if not _names_loopback(host):
            detail = "without SITECENSUS_TOKEN, the Host header must be localhost or 127.0.0.1"
            return JSONResponse({"detail": detail}, 403)
        if headers.get("origin", f"//{host}").partition("//")[2] != host:
            return JSONResponse({"detail": "requests from other sites' pages are refused"}, 403)
        return None


def _shows(headers: Headers, token: str) -> bool:
    scheme, _, shown = headers.get("authorization", "").partition(" ")
    is_right = compare_digest(shown.strip().encode("latin-1"), token.encode())
    return is_right and scheme.lower() == "bearer"


def _names_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False
