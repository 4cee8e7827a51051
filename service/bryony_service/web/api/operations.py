"""Declaring a route. Its handler's annotations say what it reads and answers, to the server and to OpenAPI alike."""

from collections.abc import Awaitable, Callable, Set
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, get_type_hints

import msgspec

from bryony_service.web.api.fields import Strict
from bryony_service.web.api.reading import MAX_BODY

HOUSE_PREFIX = "/v1/houses/{house}"

Method = Literal["GET", "POST", "PATCH", "DELETE"]
Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])


@dataclass(slots=True)
class Operation:
    """A handler takes `call`, then any of: its path's parameters, `query`, and `body` (as `bytes` to have it unread)."""

    method: Method
    path: str
    handler: Callable[..., Awaitable[Any]]
    roles: Set[str] | None
    """None if it needs no token."""
    status: int
    max_body: int
    media_types: tuple[str, ...]
    """Of its answers, or of its body if that is not JSON."""
    may_wait: bool
    """Whether it can be held back for approval."""
    refusals: tuple[int, ...]
    """Statuses that it can refuse with, beyond those of every read or every write."""
    by_ticket: bool
    """Whether a stream ticket in the query can stand for the token."""
    hints: dict[str, Any] = field(init=False)
    name: str = field(init=False)
    body_decoder: msgspec.json.Decoder[Any] | None = field(init=False)

    def __post_init__(self) -> None:
        self.name = self.handler.__name__
        self.hints = get_type_hints(self.handler, include_extras=True)
        body = self.hints.get("body", Strict)
        self.body_decoder = None if body is bytes else msgspec.json.Decoder(body)

    @property
    def in_house(self) -> bool:
        return self.path.startswith(HOUSE_PREFIX)


OPERATIONS: list[Operation] = []


def route(
    method: Method,
    path: str,
    *,
    by: Set[str] | None,
    status: int = 200,
    in_house: bool = True,
    max_body: int = MAX_BODY,
    media_types: tuple[str, ...] = (),
    may_wait: bool = False,
    refusals: tuple[int, ...] = (),
    by_ticket: bool = False,
) -> Callable[[Handler], Handler]:
    """`by` turns away the roles that could never do this. The rules have the last word on those that remain."""

    def declare(handler: Handler) -> Handler:
        full_path = HOUSE_PREFIX + path if in_house else path
        OPERATIONS.append(
            Operation(method, full_path, handler, by, status, max_body, media_types, may_wait, refusals, by_ticket)
        )
        return handler

    return declare
