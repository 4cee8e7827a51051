"""What the document says of a route, as read from its handler."""

from collections.abc import Sequence, Set
from typing import Any, NamedTuple, get_type_hints

from litestar import Litestar
from litestar.routes import HTTPRoute

from bryony_service.web.api.handlers import subject_of


class Operation(NamedTuple):
    method: str
    path: str
    subject: Any
    """Its use case, or its handler if it has none."""
    hints: dict[str, Any]
    roles: Set[str] | None
    status: int
    in_house: bool
    media_types: Sequence[str] = ()
    """Of its answers, or of its body if that is not JSON."""
    may_wait: bool = False
    refusals: Sequence[int] = ()
    """Statuses that it can refuse with, beyond those of every read or every write."""
    by_ticket: bool = False
    or_answers: Any = None
    """What a caller who may not be told the whole answer gets in its place."""


def operations(app: Litestar) -> list[Operation]:
    found = []
    for route in app.routes:
        assert isinstance(route, HTTPRoute)
        for method, (handler, _) in route.route_handler_map.items():
            if handler.include_in_schema is not False:
                subject, options = subject_of(handler), dict(handler.opt)
                usecase = options.pop("usecase", None)
                hints, roles = (usecase.hints, usecase.roles) if usecase else (get_type_hints(subject), None)
                found.append(
                    Operation(
                        method, route.path_format, subject, hints, roles, handler.status_code, bool(usecase), **options
                    )
                )
    return found
