"""For the console, until its pages call the use cases."""

from functools import partial
from typing import Any

from bryony_service.base.answers import Answer
from bryony_service.node.node import Node
from bryony_service.web.api.app import create_api
from bryony_service.web.api.openapi.operations import Operation
from bryony_service.web.api.reading import uploading

__all__ = ["admit", "uploading"]


async def admit(node: Node, operation: Operation, scope: Any, receive: Any) -> Any:
    scope = scope | {"type": "http", "method": operation.method, "state": {"request_id": "console"}}
    app, sent = partial(create_api(node), scope | {"headers": list(scope["headers"])}), []
    query = scope["query_string"]
    formats = "format" in getattr(operation.hints.get("query"), "__struct_fields__", ())
    is_file = operation.media_types and (b"format=" in query or not formats)
    if operation.method == "GET" and is_file and not operation.path.endswith(("/key", "/checkpoint")):
        return app

    async def send(message: Any) -> None:
        sent.append(message)

    await app(receive, send)
    return Answer(sent[0]["status"], sent[1]["body"], b"idempotent-replayed" in dict(sent[0]["headers"]))
