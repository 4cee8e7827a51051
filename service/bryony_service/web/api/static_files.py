"""Files that stay the same while the service runs: gzipped once, held once, and sent in pieces.

litestar's static files have no 304 and hold 1 MiB for a connection that is not read, and its compression a compressor.
"""

import asyncio
import gzip
import mimetypes
from collections.abc import AsyncGenerator
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any

from litestar import Request, get
from litestar.handlers import HTTPRouteHandler
from litestar.params import FromPath
from litestar.response.base import ASGIResponse
from litestar.types import ASGIApp

from bryony_service.base.codes import FILE_NOT_FOUND
from bryony_service.web.api.replies import Headers, streamed

CHUNK_BYTES = 16 * 1024


class StaticFile:
    def __init__(self, media_type: str, body: bytes) -> None:
        self._media_type, self._body, self._gzipped = media_type, body, gzip.compress(body, mtime=0)
        self._tag = f'W/"{blake2b(body, digest_size=8).hexdigest()}"'

    def reply(self, request: Request[Any, Any, Any], headers: Headers) -> ASGIApp:
        body, sent = self._body, {"etag": self._tag, "vary": "Accept-Encoding", **headers}
        if request.headers.get("if-none-match") == self._tag:
            return ASGIResponse(status_code=304, headers=sent)
        if "gzip" in request.headers.get("accept-encoding", "") and len(self._gzipped) < len(body):
            body, sent["content-encoding"] = self._gzipped, "gzip"

        async def pieces() -> AsyncGenerator[bytes, None]:
            for start in range(0, len(body), CHUNK_BYTES):
                yield body[start : start + CHUNK_BYTES]

        return streamed(self._media_type, pieces(), {"content-length": str(len(body)), **sent})


@cache
def _read(file: Path) -> StaticFile:
    media_type = mimetypes.guess_type(file)[0] or "application/octet-stream"
    return StaticFile(media_type + ("; charset=utf-8" if media_type.startswith("text/") else ""), file.read_bytes())


async def send_file(request: Request[Any, Any, Any], file: Path | None, headers: Headers) -> ASGIApp:
    if file is None:
        raise FILE_NOT_FOUND("There is no such file.")
    return (await asyncio.to_thread(_read, file)).reply(request, headers)


def static_files(path: str, folder: Path) -> HTTPRouteHandler:
    """A browser asks again each time, so that an upgrade never leaves a new page with an old script."""
    files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*.*")}

    @get(path + "/{file_path:path}")
    async def static_file(request: Request[Any, Any, Any], file_path: FromPath[str]) -> ASGIApp:
        lasting = "max-age=604800" if file_path.endswith(".woff2") else "no-cache"
        return await send_file(request, files.get(file_path.lstrip("/")), {"cache-control": lasting})

    return static_file
