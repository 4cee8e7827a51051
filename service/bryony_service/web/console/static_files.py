"""Litestar's static files, with the two things that they lack: a 304, and a bound on what an unread connection holds."""

from hashlib import blake2b
from pathlib import Path
from typing import Any

from litestar import Request, Response, Router
from litestar.response.file import ASGIFileResponse, async_file_iterator
from litestar.static_files import create_static_files_router

from bryony_service.base.codes import FILE_NOT_FOUND

CHUNK_BYTES = 16 * 1024


def static_files(path: str, folder: Path) -> Router:
    """A browser asks again each time, so that an upgrade never leaves a new page with an old script."""
    files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*.*")}
    tags = {file: f'"{blake2b(file.read_bytes(), digest_size=8).hexdigest()}"' for file in files.values()}

    async def unless_unchanged(request: Request[Any, Any, Any]) -> Response[None] | None:
        if (file := files.get(str(request.path_params["file_path"]).lstrip("/"))) is None:
            raise FILE_NOT_FOUND("There is no such file.")
        if request.headers.get("if-none-match") == tags[file]:
            return Response(None, status_code=304, headers={"cache-control": "no-cache", "etag": tags[file]})
        return None

    async def in_pieces(response: Any) -> Any:
        if isinstance(response, ASGIFileResponse):
            file = Path(response.file_path)
            response.chunk_size = CHUNK_BYTES
            response.iterator = async_file_iterator(file, CHUNK_BYTES, response.adapter)
            response.headers["etag"] = tags[file]
            response.headers["cache-control"] = "max-age=604800" if file.suffix == ".woff2" else "no-cache"
        return response

    return create_static_files_router(
        path, [folder], name=path, before_request=unless_unchanged, after_request=in_pieces, resolve_symlinks=False
    )
