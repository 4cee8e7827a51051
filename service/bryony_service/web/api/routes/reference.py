"""The API's description of itself."""

import asyncio
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from litestar import Litestar, Request, Router, get
from litestar.params import FromPath
from litestar.types import ASGIApp

from bryony_service.base.codes import FILE_NOT_FOUND
from bryony_service.web.api import openapi
from bryony_service.web.api.replies import encode, in_pieces

_OURS = Path(openapi.__file__).parent / "page"
_SWAGGER_UI = Path(str(distribution("swagger-ui-py").locate_file("swagger_ui/static")))
_FOLDERS = {
    "reference.css": _OURS,
    "reference.js": _OURS,
    "swagger-ui.css": _SWAGGER_UI,
    "swagger-ui-bundle.js": _SWAGGER_UI,
}
# Swagger UI's stylesheet has its icons as `data:` addresses.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)


@get("/openapi.json", media_types=["application/json"])
async def get_openapi(request: Request[Any, Any, Any]) -> ASGIApp:
    """This description of the API. `/docs` shows it as a page."""
    return in_pieces("application/json", await asyncio.to_thread(_document, request.app))


@get("/docs", include_in_schema=False)
async def show_reference() -> ASGIApp:
    return in_pieces("text/html; charset=utf-8", _read(_OURS / "index.html"), {"content-security-policy": _POLICY})


@get("/docs/{file:str}", include_in_schema=False)
async def get_reference_file(file: FromPath[str]) -> ASGIApp:
    if file not in _FOLDERS:
        raise FILE_NOT_FOUND("The reference at /docs has no such file.")
    media_type = "text/css" if file.endswith(".css") else "text/javascript"
    return in_pieces(f"{media_type}; charset=utf-8", _read(_FOLDERS[file] / file), {"cache-control": "max-age=600"})


@cache
def _document(app: Litestar) -> bytes:
    return encode(openapi.document(app))


@cache
def _read(path: Path) -> bytes:
    return path.read_bytes()


router = Router("/", route_handlers=[get_openapi, show_reference, get_reference_file])
