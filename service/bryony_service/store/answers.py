"""The answer given under each idempotency key. One that only restates the log is stored as the positions to read.

Its seal is of the whole answer either way, so a repeat gets the very same bytes or none.
"""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import structlog
from msgspec import UNSET, Raw, Struct, UnsetType

from bryony_domain.tables.round_events import RoundSettled, RoundVoided
from bryony_service.base.answers import Answer, rejected
from bryony_service.base.codes import LOG_DAMAGED
from bryony_service.postgres.database import Connection
from bryony_service.store.seals import answer_seal

Remembered = tuple[bytes | None, Answer[Any]]
"""A request's fingerprint, and the answer to give again. With no fingerprint, any request under the key gets it."""

EventRow = Sequence[Any]
"""It begins with an event's position, round, type and line."""

_CHANGED = rejected(LOG_DAMAGED("The answer stored under this key has been changed. The operator must look into it."))
_ENDS = {RoundSettled.event_type, RoundVoided.event_type}
_POSITIONS = re.compile(rb"\d{1,18}( \d{1,18}){0,2}")

log = structlog.get_logger()


class _Played(Struct, gc=False):
    """Part of the stored format: it must go on giving these bytes, whatever the routes of play come to answer."""

    position: int
    round: str | None
    results: Raw | UnsetType = UNSET


class _Ended(Struct):
    results: Raw


class _Line(Struct):
    data: _Ended


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(_Line).decode


def to_store(answer: bytes, events: Sequence[EventRow]) -> bytes:
    """`events` are those of the request that got this answer."""
    if not events or events[0][1] is None:
        return answer
    if len(events) == 1:
        return b"%d" % events[0][0] if _restated(events) == answer else answer
    ends = [event for event in events[1:-1] if event[2] in _ENDS]
    events = [events[0], *ends[:1], events[-1]]
    return b" ".join([b"%d" % event[0] for event in events]) if _restated(events) == answer else answer


def _restated(events: Sequence[EventRow]) -> bytes:
    played = _Played(events[-1][0], events[0][1])
    for event in events:
        if event[2] in _ENDS:
            try:
                played.results = _decode(event[3]).data.results
            except msgspec.DecodeError:
                return b""
    return _encode(played)


async def recall(connection: Connection, house: str, seal_key: bytes, keys: list[bytes]) -> dict[bytes, Remembered]:
    if not keys:
        return {}
    rows = await connection.fetch(
        "SELECT key, fingerprint, status, answer, seal FROM requests WHERE house = $1 AND key = ANY($2::bytea[])",
        house,
        keys,
    )
    restated = await _from_the_log(connection, house, [row["answer"] for row in rows])
    known: dict[bytes, Remembered] = {}
    for key, fingerprint, status, stored, seal in rows:
        answer = restated.get(stored, stored)
        if seal == answer_seal(seal_key, key, fingerprint, status, answer):
            known[key] = fingerprint, Answer(status, answer, replayed=True)
        else:
            log.error("a changed answer was not repeated", house=house)
            known[key] = None, _CHANGED
    return known


async def _from_the_log(connection: Connection, house: str, stored: Sequence[bytes]) -> Mapping[bytes, bytes]:
    """Those that were stored as positions, each with its answer."""
    wanted = {each: list(map(int, each.split())) for each in stored if _POSITIONS.fullmatch(each)}
    if not wanted:
        return {}
    rows = await connection.fetch(
        "SELECT position, round, type, line FROM events WHERE house = $1 AND position = ANY($2::bigint[])",
        house,
        [position for positions in wanted.values() for position in positions],
    )
    events = {row["position"]: tuple(row) for row in rows}
    return {
        each: _restated([events[position] for position in positions])
        for each, positions in wanted.items()
        if events.keys() >= set(positions)
    }
