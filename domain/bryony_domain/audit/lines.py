"""One line of an export: an event, or the stand-in for one that is withheld."""

import json
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from bryony_domain import rules
from bryony_domain.audit.findings import Unsound
from bryony_domain.audit.merkle import leaf_hash
from bryony_domain.core.events import Event, Fact

UNREADABLE = (msgspec.DecodeError, ValueError, RecursionError)
"""All that reading hostile JSON can raise."""

_NOT_KNOWN = ("Unknown event type", "Object contains unknown field", "Invalid enum value")
"""How decoding fails on what a later release may add without raising any version: a command, a field or a choice."""
WITHHELD = b'"withheld"'
_SHOWN = 120
_ABSENT: Any = object()


class Withheld(Struct, frozen=True, forbid_unknown_fields=True):
    """Stands for an event that holds a secret of a round still in play."""

    position: int
    round: str
    withheld: Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z", description="The event's leaf hash.")]


_withheld = msgspec.json.Decoder(Withheld)


def withhold(line: bytes, position: int, round: str) -> bytes:
    return msgspec.json.encode(Withheld(position, round, leaf_hash(line).hex()))


def read_withheld(line: bytes) -> Withheld | None:
    if WITHHELD not in line:
        return None
    try:
        return _withheld.decode(line)
    except UNREADABLE:
        return None


def leaf_of(line: bytes) -> bytes:
    withheld = read_withheld(line)
    return leaf_hash(line) if withheld is None else bytes.fromhex(withheld.withheld)


def read_event(line: bytes, position: int) -> Event[Fact]:
    try:
        event = rules.decode(line)
    except UNREADABLE as error:
        if str(error).startswith(_NOT_KNOWN):
            detail = f"This release cannot read the event: {str(error)[:300]}. If no release can, the log is false."
            raise Unsound(position, "unknown_version", detail) from None
        raise Unsound(position, "unreadable", f"This line is not an event: {str(error)[:300]}.") from None
    if event.position != position:
        raise out_of_sequence(event.position, position)
    return event


def out_of_sequence(stated: int, position: int) -> Unsound:
    detail = f"The event here says that it is number {stated}: an event was dropped, repeated or moved."
    return Unsound(position, "out_of_sequence", detail)


def require_same(line: bytes, due: Event[Fact]) -> None:
    """Pass a line that differs from the event only in spacing, escapes or the order of its keys."""
    logged = read_event(line, due.position)
    if logged.type != due.type:
        raise Unsound(
            due.position, "wrong_event", f"The rules call for {due.type} here, and the log has {logged.type}."
        )
    try:
        found = json.loads(line, object_pairs_hook=_unambiguous)
    except UNREADABLE as error:
        raise Unsound(due.position, "unreadable", f"This line is not an event: {str(error)[:300]}.") from None
    if difference := _difference(found, json.loads(rules.encode(due)), ""):
        raise Unsound(due.position, "wrong_event", f"In this {due.type}, {difference}.")


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    # Readers disagree on which of two values wins, so such a line could tell each of them a different story.
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"it gives `{key}` twice")
        fields[key] = value
    return fields


def _difference(found: Any, due: Any, path: str) -> str | None:
    if isinstance(found, dict) and isinstance(due, dict):
        inside = [(found.get(key, _ABSENT), due.get(key, _ABSENT), f"{path}.{key[:_SHOWN]}") for key in due | found]
    elif isinstance(found, list) and isinstance(due, list):
        inside = [(_item(found, n), _item(due, n), f"{path}[{n}]") for n in range(max(len(found), len(due)))]
    elif found == due and isinstance(found, bool) == isinstance(due, bool):
        return None
    else:
        return f"`{path[1:]}` is {_show(found, 'missing')}, where the rules give {_show(due, 'nothing')}"
    return next(filter(None, (_difference(*pair) for pair in inside)), None)


def _item(items: list[Any], index: int) -> Any:
    return items[index] if index < len(items) else _ABSENT


def _show(value: Any, absent: str) -> str:
    text = absent if value is _ABSENT else json.dumps(value)
    return text if len(text) <= _SHOWN else text[:_SHOWN] + "…"
