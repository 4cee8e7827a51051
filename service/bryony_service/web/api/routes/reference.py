"""The API's description of itself."""

import asyncio
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from bryony_service.base.codes import FILE_NOT_FOUND
from bryony_service.web.api import openapi
from bryony_service.web.api.call import Call
from bryony_service.web.api.operations import OPERATIONS, route
from bryony_service.web.api.replies import Document, encode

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
    b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    b"connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)


@route("GET", "/openapi.json", by=None, in_house=False, media_types=("application/json",))
async def get_openapi(call: Call) -> Document:
    """This description of the API. `/docs` shows it as a page."""
    return Document("application/json", await asyncio.to_thread(_document))


@route("GET", "/docs", by=None, in_house=False)
async def show_reference(call: Call) -> Document:
    return Document("text/html; charset=utf-8", _read(_OURS / "index.html"), [(b"content-security-policy", _POLICY)])


@route("GET", "/docs/{file}", by=None, in_house=False)
async def get_reference_file(call: Call, file: str) -> Document:
    if file not in _FOLDERS:
        raise FILE_NOT_FOUND("The reference at /docs has no such file.")
    media_type = "text/css" if file.endswith(".css") else "text/javascript"
    return Document(f"{media_type}; charset=utf-8", _read(_FOLDERS[file] / file), [(b"cache-control", b"max-age=600")])


@cache
def _document() -> bytes:
    return encode(openapi.document(OPERATIONS))


@cache
def _read(path: Path) -> bytes:
    return path.read_bytes()
