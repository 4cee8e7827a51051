"""CORS: letting pages at listed origins call the API. With none listed, this layer is not there at all."""

import re
from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

# Never the console: its sessions are cookies, and no other site has any business with them.
_SHARED = ("/v1/", "/openapi.json", "/healthz")
_USUAL_PORTS = {"http": 80, "https": 443}

_VARY = (b"vary", b"origin")
_EXPOSED = (
    b"access-control-expose-headers",
    b"bryony-position, content-disposition, idempotent-replayed, retry-after, x-request-id",
)
_PREFLIGHT = [
    (b"access-control-allow-methods", b"GET, POST, PATCH, DELETE"),
    (b"access-control-allow-headers", b"authorization, content-type, idempotency-key, last-event-id, x-request-id"),
    (b"access-control-max-age", b"7200"),
]

_is_origin = re.compile(r"[a-z][a-z0-9+.-]*://([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:\d+)?/?").fullmatch


def as_browsers_write(origin: str) -> str:
    """In small letters, with no final slash and no usual port. Raises ValueError for what is not an origin."""
    if not _is_origin(origin.lower()):
        raise ValueError(f"{origin!r} is not an origin. Give a scheme, a host in ASCII and perhaps a port, and no more")
    parts = urlsplit(origin.lower())
    host = parts.netloc if parts.port is None else parts.netloc.rpartition(":")[0]
    port = "" if parts.port in (None, _USUAL_PORTS.get(parts.scheme)) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}"


class CrossOrigin:
    def __init__(self, app: Any, origins: Collection[str]) -> None:
        self._app = app
        self._origins = {origin.encode() for origin in origins}

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if not scope["path"].startswith(_SHARED):
            await self._app(scope, receive, send)
            return
        headers, added = dict(scope["headers"]), [_VARY]
        if (origin := headers.get(b"origin")) in self._origins:
            added += [(b"access-control-allow-origin", origin), _EXPOSED]
            if scope["method"] == "OPTIONS" and b"access-control-request-method" in headers:
                await send({"type": "http.response.start", "status": 204, "headers": added + _PREFLIGHT})
                await send({"type": "http.response.body"})
                return

        def sharing(message: Any) -> Any:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added]
            return send(message)

        await self._app(scope, receive, sharing)
