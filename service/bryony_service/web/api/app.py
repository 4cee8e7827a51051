"""The API as a litestar application, behind the fast path of play."""

import pkgutil
from collections.abc import Collection
from functools import cache
from importlib import import_module
from typing import Any

from litestar import Litestar, Request, Response, Router
from litestar.datastructures import CacheControlHeader
from litestar.exceptions import HTTPException
from litestar.types import Receive, Send

from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_service.base.codes import METHOD_NOT_ALLOWED, NOT_FOUND
from bryony_service.node.node import Node
from bryony_service.web.api import routes
from bryony_service.web.api.fast_path import FastPath
from bryony_service.web.api.handlers import name_operation
from bryony_service.web.api.origins import cors_config
from bryony_service.web.api.reading import MAX_BODY
from bryony_service.web.api.replies import App, json_response, problem_for


def create_api(node: Node, origins: Collection[str] = ()) -> App:
    app = application(*origins)

    async def serve(scope: Any, receive: Receive, send: Send) -> None:
        scope["state"]["node"] = node
        if scope["method"] == "HEAD":  # The server keeps the first scope, and leaves the body out.
            scope = scope | {"method": "GET", "head_only": True}
        if scope["path"].strip("/") == "metrics":  # No page has any business with them.
            scope["headers"] = [header for header in scope["headers"] if header[0] != b"origin"]
        await app(scope, receive, send)

    return FastPath(node, serve, app.cors_config)


@cache
def application(*origins: str) -> Litestar:
    """The `router` of every module in `routes`."""
    modules = (import_module(f"{routes.__name__}.{module.name}") for module in pkgutil.iter_modules(routes.__path__))
    routers: list[Router] = [module.router for module in modules]
    return Litestar(
        routers,
        guards=[name_operation],
        cors_config=cors_config(origins) if origins else None,
        cache_control=CacheControlHeader(no_store=True),
        request_max_body_size=MAX_BODY,
        exception_handlers={Exception: _handle_error},
        openapi_config=None,
        logging_config=None,
    )


def _handle_error(request: Request[Any, Any, Any], error: Exception) -> Response[bytes]:
    headers = {}
    if isinstance(error, HTTPException) and error.status_code == 405:
        headers["allow"] = (error.headers or {})["allow"].replace("GET", "GET, HEAD")
        error = METHOD_NOT_ALLOWED("This path takes only the methods in the `Allow` header.")
    elif isinstance(error, HTTPException) and error.status_code == 404:
        error = NOT_FOUND("There is no such route. /openapi.json lists them all.")
    elif isinstance(error, HTTPException) and error.status_code < 500:
        error = INVALID_REQUEST(error.detail)
    return json_response(problem_for(error, request.state.request_id, request.state.get("call")), headers)
