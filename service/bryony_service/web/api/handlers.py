"""What the routes of a house share: their router, their dependencies, and the handler that most of them need.

A route names its `usecase`, whose roles, arguments, answer and docstring then serve the guards, the decoding and OpenAPI.
For OpenAPI alone it may also give `media_types` other than JSON, `may_wait` for approval, and further statuses of `refusals`.
"""

from typing import Any, TypeVar

from litestar import Request, Response, Router
from litestar.connection import ASGIConnection
from litestar.di import NamedDependency, Provide
from litestar.handlers import BaseRouteHandler, HTTPRouteHandler
from litestar.params import SkipValidation

from bryony_service.usecases.call import Call
from bryony_service.web.api.auth import authenticate, authorize
from bryony_service.web.api.reading import read_arguments
from bryony_service.web.api.replies import json_response

HOUSE = "/v1/houses/{house:str}"

T = TypeVar("T")

Given = NamedDependency[SkipValidation[T]]
"""A dependency: `call`, the use case's `arguments`, or its query alone as `params`."""


def house_router(*handlers: HTTPRouteHandler) -> Router:
    dependencies = {"arguments": Provide(_arguments), "call": Provide(_call), "params": Provide(_params)}
    return Router(HOUSE, route_handlers=handlers, guards=[authenticate, authorize], dependencies=dependencies)


async def _arguments(request: Request[Any, Any, Any]) -> dict[str, Any]:
    handler, call = request.route_handler, request.state.call
    call.status, limit = handler.status_code, handler.resolve_request_max_body_size() or 0
    return await read_arguments(
        call, handler.opt["usecase"], request.scope, request.receive, request.path_params, limit
    )


async def _call(request: Request[Any, Any, Any], arguments: Given[dict[str, Any]]) -> Call:
    """It waits for the `arguments`, because reading them gives it its idempotency key."""
    call: Call = request.state.call
    return call


async def _params(arguments: Given[dict[str, Any]]) -> Any:
    return arguments["query"]


async def as_json(
    request: Request[Any, Any, Any], call: Given[Call], arguments: Given[dict[str, Any]]
) -> Response[bytes]:
    return json_response(await request.route_handler.opt["usecase"](call, **arguments))


def subject_of(handler: BaseRouteHandler) -> Any:
    """The function that gives an operation its name and its description."""
    return handler.opt.get("usecase") or handler.fn


async def name_operation(connection: ASGIConnection[Any, Any, Any, Any], handler: BaseRouteHandler) -> None:
    """For the log and the metrics. It is the first guard, so that a request which is turned away has its name too."""
    connection.state.operation = subject_of(handler).__name__
