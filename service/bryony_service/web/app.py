"""The application: the console and the API, in a thin layer that logs and measures."""

import itertools
import re
import secrets
import time
from collections.abc import Collection
from functools import cache
from typing import Any

from prometheus_client import Histogram

from bryony_service.base import logs, metrics
from bryony_service.node.node import Node
from bryony_service.node.shares import GuestShare, sending_for
from bryony_service.web.api.app import create_api
from bryony_service.web.api.refs import masked
from bryony_service.web.console.app import with_console

_PIECE = 32 * 1024

_is_request_id = re.compile(rb"[\w.:-]{1,64}").fullmatch


def create_app(node: Node, origins: Collection[str] = ()) -> "Observed":
    return Observed(with_console(node, create_api(node, origins)))


@cache
def _timer(operation: str, status: int) -> Histogram:
    return metrics.REQUESTS.labels(operation, status)


async def _send_in_pieces(share: GuestShare, send: Any, message: Any) -> None:
    """Sent whole, it would lie in the connection's buffer, and nothing would know that the guest is not reading."""
    body = message["body"]
    with share.sending(len(body)):
        for start in range(0, len(body), _PIECE):
            more = message.get("more_body", False) or start + _PIECE < len(body)
            await send(message | {"body": body[start : start + _PIECE], "more_body": more})


class Observed:
    """Gives each request an id, a line in the log and a place in the metrics."""

    def __init__(self, app: Any) -> None:
        self._app = app
        self._prefix = secrets.token_hex(4)
        self._numbers = itertools.count(1)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        started, status = time.perf_counter(), 499
        request_id = self._request_id(scope["headers"])
        state = scope["state"] = {"request_id": request_id.decode()}

        sending_for.set(None)  # A pipelined request starts with the context of the one before it.

        def marking(message: Any) -> Any:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            elif (share := sending_for.get()) and len(message.get("body", b"")) > _PIECE:
                return _send_in_pieces(share, send, message)
            return send(message)

        try:
            await self._app(scope, receive, marking)
        finally:
            seconds = time.perf_counter() - started
            _timer(state.get("operation", "other"), status).observe(seconds)
            # Never the query or a header: either may hold a name or a secret.
            path = masked(scope["path"])[:200] if "operation" in state else None
            logs.request(state["request_id"], scope["method"], path, status, seconds)

    def _request_id(self, headers: list[tuple[bytes, bytes]]) -> bytes:
        for name, value in headers:
            if name == b"x-request-id" and _is_request_id(value):
                return value
        return f"{self._prefix}-{next(self._numbers)}".encode()
