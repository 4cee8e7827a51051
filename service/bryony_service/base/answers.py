"""What a request is told: a status and a body, which for an error is an RFC 9457 problem."""

from http import HTTPStatus
from typing import Any, Generic, TypeVar

import msgspec
from msgspec import UNSET, Struct, UnsetType

from bryony_domain.ledger.refusals import (
    Facts,
    Forbidden,
    Invalid,
    Malformed,
    NotFound,
    Refusal,
    Rejection,
    Unauthorized,
)

T = TypeVar("T", covariant=True)
S = TypeVar("S", bound=Struct)


class Answer(Struct, Generic[T], frozen=True, gc=False):
    """`body` is the JSON of a `T` or of a `Problem`."""

    status: int
    body: bytes
    replayed: bool = False
    kind: Any = None
    """`T` itself, in the answer of a use case."""

    @property
    def ok(self) -> bool:
        return self.status < 400

    @property
    def waiting(self) -> "Waiting | None":
        """The request for approval, if that is all that was written. There is then no `value`."""
        return self.read(Waiting) if self.status == 202 else None

    @property
    def value(self) -> T:
        assert self.status != 202, "it waits for approval"
        value: T = self.read(self.kind)
        return value

    def read(self, kind: type[S]) -> S:
        return msgspec.json.decode(self.body, type=kind)

    def saying(self, value: S) -> "Answer[S]":
        return Answer(self.status, msgspec.json.encode(value), self.replayed)

    def rejection(self) -> Rejection:
        return self.read(Problem).rejection()


class Problem(Struct, frozen=True):
    type: str
    title: str
    status: int
    code: str
    """Stable: programs may depend on it."""
    detail: str
    """What would have been accepted, for a person to read."""
    field: str | UnsetType = UNSET
    """The field or parameter at fault, as a path such as `move.amount`."""
    needed: int | UnsetType = UNSET
    """How much the request needs: coins, or for `not_enough_players`, players."""
    available: int | UnsetType = UNSET
    """How much of that there is."""
    limit: int | UnsetType = UNSET
    """The bound that it would pass."""
    until: str | UnsetType = UNSET
    """When the cause ends by itself."""
    id: str | UnsetType = UNSET
    """What is missing, or stands in the way. For `insufficient_funds`, the account."""

    def rejection(self) -> Rejection:
        kind = next(kind for kind, status in _STATUS.items() if status == self.status)
        facts = {name: fact for name in Facts.__annotations__ if (fact := getattr(self, name)) is not UNSET}
        return kind(self.code, self.detail, **facts)


class Waiting(Struct, frozen=True):
    """The answer, with status 202, to a request that a second member of staff must approve."""

    position: int
    approval: str


class TooLarge(Rejection):
    """The body is over its limit."""


class TooMany(Rejection):
    """This caller has too much under way."""


class NotAllowed(Rejection):
    """The path does not take this method."""


class TooSlow(Rejection):
    """The request stalled on its way in."""


class HeadTooLarge(Rejection):
    """The request's line and headers are over their limit."""


class FailedDependency(Rejection):
    """It fell with another command of its batch."""


class Failed(Rejection):
    """A fault of the service."""


class Unavailable(Rejection):
    """The house cannot take this now. Sending it again, under the same key, is safe."""


_STATUS: dict[type[Rejection], int] = {
    Malformed: 400,
    Unauthorized: 401,
    Forbidden: 403,
    NotFound: 404,
    Refusal: 409,
    TooLarge: 413,
    Invalid: 422,
    FailedDependency: 424,
    TooMany: 429,
    NotAllowed: 405,
    TooSlow: 408,
    HeadTooLarge: 431,
    Failed: 500,
    Unavailable: 503,
}


def rejected(rejection: Rejection) -> Answer[Problem]:
    status = status_of(type(rejection))
    facts: dict[str, Any] = {name: fact for name, fact in rejection.facts.items() if fact is not None}
    problem = Problem("about:blank", HTTPStatus(status).phrase, status, rejection.code, rejection.detail, **facts)
    return Answer(status, msgspec.json.encode(problem))


def status_of(kind: type[Rejection]) -> int:
    return next(_STATUS[base] for base in kind.__mro__ if base in _STATUS)
