"""Calling the API from inside the service, through the same door as any other request."""

from collections.abc import Mapping
from typing import Any

import msgspec

from bryony_domain.ledger.refusals import Rejection
from bryony_service.base.answers import Answer, Problem, rejected
from bryony_service.base.codes import NOT_FOUND
from bryony_service.node.node import Node
from bryony_service.web.api.door import admit
from bryony_service.web.api.operations import OPERATIONS, Operation
from bryony_service.web.api.replies import Receive, encode
from bryony_service.web.console.routing import find


class Refused(Exception):
    """A problem that the API answered with, or one of the console's own."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(code)
        self.status, self.code, self.detail = status, code, detail

    @classmethod
    def of(cls, answer: Answer[Any]) -> "Refused":
        problem = msgspec.json.decode(answer.body, type=Problem)
        return cls(problem.status, problem.code, problem.detail)


def operation_at(house: str, method: str, path: str) -> tuple[Operation, dict[str, str], str]:
    """A path is under the house's own, unless it starts with /v1/."""
    whole = path if path.startswith("/v1/") else f"/v1/houses/{house}{path}"
    if (found := find(OPERATIONS, method, whole)) is None:
        raise NOT_FOUND("The house has no such thing.")
    return *found, whole


async def call_api(
    node: Node, house: str, method: str, path: str, query: bytes, headers: Mapping[bytes, bytes], receive: Receive
) -> Any:
    """Whatever the operation's handler gave, with a rejection as its `Answer`."""
    try:
        operation, parameters, whole = operation_at(house, method, path)
        scope = {"path": whole, "path_params": parameters, "query_string": query, "headers": headers.items()}
        return await admit(node, operation, scope, receive)
    except Rejection as rejection:
        return rejected(rejection)


def sending(body: bytes) -> Receive:
    async def receive() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    return receive


def as_json(result: Any) -> Any:
    """A result as a client of the API would read it, so that no page can show what the API would not."""
    return msgspec.json.decode(result.body if isinstance(result, Answer) else encode(result))
