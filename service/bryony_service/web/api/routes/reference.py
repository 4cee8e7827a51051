"""The API's description of itself."""

import asyncio
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from litestar import Litestar, Request, Router, get
from litestar.params import FromPath
from litestar.types import ASGIApp

from bryony_service.web.api import openapi
from bryony_service.web.api.replies import encode
from bryony_service.web.api.static_files import StaticFile, send_file

_OURS = Path(openapi.__file__).parent / "page"
_SWAGGER_UI = Path(str(distribution("swagger-ui-py").locate_file("swagger_ui/static")))
_FILES = {name: _OURS / name for name in ("reference.css", "reference.js")}
_FILES |= {name: _SWAGGER_UI / name for name in ("swagger-ui.css", "swagger-ui-bundle.js")}
# Swagger UI's stylesheet has its icons as `data:` addresses.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; font-src 'self'; "
    "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
)


@get("/openapi.json", media_types=["application/json"])
async def get_openapi(request: Request[Any, Any, Any]) -> ASGIApp:
    """This description of the API. `/docs` shows it as a page."""
    return (await asyncio.to_thread(_document, request.app)).reply(request, {})


@get("/docs", include_in_schema=False)
async def show_reference(request: Request[Any, Any, Any]) -> ASGIApp:
    return await send_file(request, _OURS / "index.html", {"content-security-policy": _POLICY})


@get("/docs/{file:str}", include_in_schema=False)
async def get_reference_file(request: Request[Any, Any, Any], file: FromPath[str]) -> ASGIApp:
    return await send_file(request, _FILES.get(file), {"cache-control": "max-age=600"})


@cache
def _document(app: Litestar) -> StaticFile:
    return StaticFile("application/json", encode(openapi.document(app)))


router = Router("/", route_handlers=[get_openapi, show_reference, get_reference_file])
