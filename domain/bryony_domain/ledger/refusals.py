"""The ways to say no. Each has a stable `code`, and a `detail` that says what would have been accepted."""

import re
import sys
from typing import NamedTuple, TypedDict, Unpack

_PATH = re.compile(r" - at (?:`key` in )?`\$\.?([^`]*)`")
_MEMBER = re.compile(r"Object (?:missing required|contains unknown) field `([^`]{1,64})`")


class Facts(TypedDict, total=False):
    """What a `detail` says, as data, so that a front end can say it in its own words. None does not apply."""

    field: str | None
    needed: int | None
    available: int | None
    limit: int | None
    until: str | None
    id: str | None


def field_in(complaint: str, within: str = "") -> str | None:
    """The path, such as `move.amount`, of the field that a decoder complains of."""
    path, member = _PATH.search(complaint), _MEMBER.match(complaint)
    return ".".join(filter(None, (within, path and path[1][:200], member and member[1]))) or None


class Rejection(Exception):
    """A request that changed nothing."""

    def __init__(self, code: str, detail: str, **facts: Unpack[Facts]) -> None:
        super().__init__(f"{code}: {detail}")
        self.code = code
        self.detail = detail
        self.facts = facts

    @classmethod
    def declare(cls, name: str, meaning: str) -> "ErrorCode":
        """Declare an error code, once. The schema and the manual are made from these declarations."""
        if any((known.kind, known.name) == (cls, name) for known in ERROR_CODES):
            raise TypeError(f"the error code {name} is declared twice")
        ERROR_CODES.append(declared := ErrorCode(cls, name, meaning, sys._getframe(1).f_globals["__name__"]))
        return declared


class ErrorCode(NamedTuple):
    """Called with a `detail` and the facts that apply, it gives the rejection to raise."""

    kind: type[Rejection]
    name: str
    meaning: str
    module: str
    """Where it is declared."""

    def __call__(self, detail: str, **facts: Unpack[Facts]) -> Rejection:
        return self.kind(self.name, detail, **facts)


ERROR_CODES: list[ErrorCode] = []


class Refusal(Rejection):
    """The rules refuse this as things stand. A retry under the same key gets the same answer."""


class Invalid(Refusal):
    """The rules would refuse this whatever the state of play."""


class Malformed(Rejection):
    """This could not be read as a request at all."""


class NotFound(Rejection):
    """The house has no such thing."""


class Unauthorized(Rejection):
    """The token is unknown or revoked."""


class Forbidden(Rejection):
    """The token's role may not do this."""
