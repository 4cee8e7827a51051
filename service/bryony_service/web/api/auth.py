"""Who is calling, and whether they may."""

from typing import Any

from litestar.connection import ASGIConnection
from litestar.handlers import BaseRouteHandler

from bryony_domain.ledger.codes import UNAUTHORIZED
from bryony_service.usecases.call import Call
from bryony_service.web.api import tickets


def bearer(authorization: bytes) -> bytes:
    scheme, _, secret = authorization.partition(b" ")
    if scheme.lower() != b"bearer" or not secret:
        raise UNAUTHORIZED("Send a token of this house, as `Authorization: Bearer TOKEN`.")
    return secret.strip()


async def authenticate(connection: ASGIConnection[Any, Any, Any, Any], handler: BaseRouteHandler) -> None:
    """A guard that puts the `Call` in the request's state."""
    if "usecase" not in handler.opt:
        return  # litestar's own answer to OPTIONS
    scope, node = connection.scope, connection.state.node
    call = connection.state.call = Call(node, await node.house(connection.path_params["house"]))
    if handler.opt["usecase"].roles is None:
        return
    authorization = dict(scope["headers"]).get(b"authorization")
    if authorization is None and handler.opt.get("by_ticket"):
        call.actor = await tickets.holder(call.house, scope["path"], scope["query_string"])
    else:
        call.actor = await call.house.caller(bearer(authorization or b""))


async def authorize(connection: ASGIConnection[Any, Any, Any, Any], handler: BaseRouteHandler) -> None:
    """A guard that turns away a revoked token or the wrong role, before any of the request is read."""
    if "usecase" in handler.opt:
        await handler.opt["usecase"].admit(connection.state.call)
