"""The application: litestar's router over the operations and the console, in a thin layer that logs and measures."""

import itertools
import pkgutil
import re
import secrets
import time
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from importlib import import_module
from typing import Any, get_args

import structlog
from litestar import Litestar, Request, Response
from litestar.exceptions import HTTPException
from litestar.handlers import HTTPRouteHandler
from prometheus_client import Histogram

from bryony_domain.ledger.refusals import Rejection
from bryony_service.base import metrics
from bryony_service.base.answers import Answer, Problem, problem, rejected
from bryony_service.node.node import Node
from bryony_service.web.api import routes
from bryony_service.web.api.door import admit
from bryony_service.web.api.operations import OPERATIONS, Method, Operation
from bryony_service.web.api.origins import CrossOrigin
from bryony_service.web.api.replies import App, Receive, Send, failure, reply
from bryony_service.web.console.app import console

log = structlog.get_logger()

_is_request_id = re.compile(rb"[\w.:-]{1,64}").fullmatch


def operations() -> list[Operation]:
    for module in pkgutil.iter_modules(routes.__path__):
        import_module(f"{routes.__name__}.{module.name}")
    return OPERATIONS


def create_app(node: Node, origins: Collection[str] = ()) -> "Observed":
    by_path: defaultdict[str, dict[str, Operation]] = defaultdict(dict)
    for operation in operations():
        by_path[operation.path][operation.method] = operation
    handlers = [
        _route([path.replace("}", ":str}")], methods, _serving(node, methods)) for path, methods in by_path.items()
    ]
    handlers.append(_route(["/", "/console", "/console/{rest:path}"], get_args(Method), console(node)))
    app = Litestar(handlers, exception_handlers={Exception: _handle_error}, openapi_config=None, logging_config=None)
    return Observed(CrossOrigin(app, origins) if origins else app)


def _route(paths: list[str], methods: Collection[str], serve: App) -> HTTPRouteHandler:
    """Have litestar match the path and the method, and leave all the rest to `serve`.

    Its parsing is lenient, and even an empty handler costs as much as deciding a bet. Its `asgi` routes skip both, but
    fail on a path with parameters. So `serve` is given as the route's middleware, which is called in the handler's place.
    """

    async def never_called() -> None:
        raise AssertionError("the route's middleware answers every request")

    allowed: list[Any] = [*methods, "HEAD"] if "GET" in methods else [*methods]
    return HTTPRouteHandler(paths, http_method=allowed, middleware=[lambda app: serve])(never_called)


def _serving(node: Node, methods: dict[str, Operation]) -> App:
    async def serve(scope: Any, receive: Receive, send: Send) -> None:
        operation = methods["GET" if scope["method"] == "HEAD" else scope["method"]]
        scope["state"]["operation"] = operation.name
        try:
            result = await admit(node, operation, scope, receive)
        except Rejection as rejection:
            result = rejected(rejection)
        await reply(result, scope, receive, send)

    return serve


def _handle_error(request: Request[Any, Any, Any], error: Exception) -> Response[bytes]:
    answer = _problem_for(error, request.scope["state"].get("request_id", ""))
    headers = {"cache-control": "no-store"} | (getattr(error, "headers", None) or {})
    if answer.status in (429, 503):
        headers["retry-after"] = "1"
    return Response(answer.body, status_code=answer.status, media_type="application/problem+json", headers=headers)


def _problem_for(error: Exception, request_id: str) -> Answer[Problem]:
    if isinstance(error, Rejection):
        return rejected(error)
    if isinstance(error, HTTPException) and error.status_code == 404:
        return problem(404, "not_found", "There is no such route. /openapi.json lists them all.")
    if isinstance(error, HTTPException) and error.status_code == 405:
        return problem(405, "method_not_allowed", "This path takes only the methods in the `Allow` header.")
    if isinstance(error, HTTPException) and error.status_code < 500:
        return problem(error.status_code, "invalid_request", error.detail)
    return failure(error, request_id)


@cache
def _timer(operation: str, status: int) -> Histogram:
    return metrics.REQUESTS.labels(operation, status)


class Observed:
    """Gives each request an id, a line in the log and a place in the metrics."""

    def __init__(self, app: Any) -> None:
        self._app = app
        self._prefix = secrets.token_hex(4)
        self._numbers = itertools.count(1)
        self._log = log.bind()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        started, status = time.perf_counter(), 499
        request_id = self._request_id(scope["headers"])
        state = scope["state"] = {"request_id": request_id.decode()}

        def marking(message: Any) -> Any:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            return send(message)

        try:
            await self._app(scope, receive, marking)
        finally:
            seconds = time.perf_counter() - started
            _timer(state.get("operation", "other"), status).observe(seconds)
            # Never the query or a header: either may hold a name or a secret.
            self._log.info(
                "request",
                request_id=state["request_id"],
                method=scope["method"],
                path=scope["path"][:200] if "path_template" in scope else None,
                status=status,
                ms=round(1000 * seconds, 1),
            )

    def _request_id(self, headers: list[tuple[bytes, bytes]]) -> bytes:
        for name, value in headers:
            if name == b"x-request-id" and _is_request_id(value):
                return value
        return f"{self._prefix}-{next(self._numbers)}".encode()
