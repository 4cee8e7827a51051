"""Declaring a page, and finding the page or the API operation that a path names."""

import re
from collections.abc import Awaitable, Callable, Iterable, Set
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol, TypeVar

from bryony_domain.house.roles import STAFF
from bryony_service.web.api.reading import MAX_BODY

GUESTS = frozenset({"player"})
SIGNED_IN = STAFF | GUESTS

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])


@dataclass(frozen=True, slots=True)
class Page:
    """A handler takes the `Visit`, then its path's parameters, and gives a `Reply`."""

    method: str
    path: str
    handler: Callable[..., Awaitable[Any]]
    roles: Set[str] | None
    """None if it needs no session."""
    max_body: int


PAGES: list[Page] = []


def page(method: str, path: str, *, by: Set[str] | None, max_body: int = MAX_BODY) -> Callable[[Handler], Handler]:
    """`path` is under /console. `by` only spares people a useless page: each operation checks the role for itself."""

    def declare(handler: Handler) -> Handler:
        PAGES.append(Page(method, "/console" + path, handler, by, max_body))
        return handler

    return declare


class Routed(Protocol):
    @property
    def method(self) -> str: ...
    @property
    def path(self) -> str: ...


R = TypeVar("R", bound=Routed)


def find(routes: Iterable[R], method: str, path: str) -> tuple[R, dict[str, str]] | None:
    """The route and its parameters. A fixed word wins over a parameter."""
    found = [
        (route, match.groupdict())
        for route in routes
        if route.method == method and (match := _pattern(route.path).fullmatch(path))
    ]
    return min(found, key=lambda pair: len(pair[1]), default=None)


@cache
def _pattern(path: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>[\\w.:-]{1,64})", re.escape(path)), re.ASCII)
