"""The exceptions report: its signs and reviews in `exceptions`, and what the search remembers in `exception_states`."""

from collections.abc import Collection, Sequence
from typing import Any, ClassVar

import msgspec

from bryony_domain.core.events import Event, Fact
from bryony_domain.exceptions.finder import FOLLOWED, THE_HOUSE, Finder, named, subjects
from bryony_domain.exceptions.report import Reviewed, day_of
from bryony_domain.exceptions.state import STATES, Subject, SubjectState
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection
from bryony_service.postgres.guarded import as_columns
from bryony_service.projections.interface import Projection, Rows, stored_states
from bryony_service.projections.slices import Slice

_BLANK = "{}"
"""A state that has nothing to remember needs no row."""


class Exceptions(Projection):
    follows: ClassVar[Collection[str]] = FOLLOWED
    tables: ClassVar[Sequence[str]] = ("exceptions", "exception_states")
    writes: ClassVar[Sequence[str]] = (
        """INSERT INTO exceptions (house, generation, day, incident, key, review, through, entry)
           SELECT $1, $2, new.* FROM guard,
               unnest($?::text[], $?::text[], $?::text[], $?::bool[], $?::bigint[], $?::text[]) new
           ON CONFLICT (house, generation, day, incident, key)
           DO UPDATE SET through = excluded.through, entry = excluded.entry""",
        """INSERT INTO exception_states (house, generation, kind, id, state)
           SELECT $1, $2, new.* FROM guard, unnest($?::text[], $?::text[], $?::text[]) new
           ON CONFLICT (house, generation, kind, id) DO UPDATE SET state = excluded.state""",
    )

    def __init__(self) -> None:
        self._finder = Finder()
        self._stored: dict[Subject, str] = {}

    async def resume(self, connection: Connection, house: str, generation: int, slice: Slice) -> None:
        states: dict[Subject, SubjectState] = {}
        wanted = {THE_HOUSE} | {subject async for event in paced(slice.events) for subject in subjects(event)}
        while wanted:
            found = await stored_states(connection, "exception_states", house, generation, wanted)
            self._stored |= found
            read = {key: msgspec.json.decode(text, type=STATES[key[0]]) async for key, text in paced(found.items())}
            states |= read
            wanted = {subject for state in read.values() for subject in named(state)} - states.keys()
        self._finder = Finder(states)

    def follow(self, event: Event[Fact]) -> None:
        self._finder.follow(event)

    async def _entries(self) -> list[tuple[Any, ...]]:
        return [
            (day_of(incident), incident, key, isinstance(entry, Reviewed), entry.through, _text(entry))
            async for (incident, key), entry in paced(self._finder.entries.items())
        ]

    async def _states(self) -> dict[Subject, str]:
        return {subject: _text(state) async for subject, state in paced(self._finder.states.items())}

    async def arguments(self) -> list[Any]:
        changed = [
            (*key, text) for key, text in (await self._states()).items() if text != self._stored.get(key, _BLANK)
        ]
        return [*as_columns(await self._entries(), 6), *as_columns(changed, 3)]

    async def rows(self) -> Rows:
        return {
            "exception": {row[:3]: row[3:] for row in await self._entries()},
            "exception state": {key: text for key, text in (await self._states()).items() if text != _BLANK},
        }

    async def stored(self, connection: Connection, house: str, generation: int) -> Rows:
        entries = await connection.fetch(
            "SELECT day, incident, key, review, through, entry FROM exceptions WHERE house = $1 AND generation = $2",
            house,
            generation,
        )
        states = await connection.fetch(
            "SELECT kind, id, state FROM exception_states WHERE house = $1 AND generation = $2", house, generation
        )
        return {
            "exception": {tuple(row[:3]): tuple(row[3:]) async for row in paced(entries)},
            "exception state": {(kind, id): state async for kind, id, state in paced(states) if state != _BLANK},
        }


def _text(value: msgspec.Struct) -> str:
    return msgspec.json.encode(value).decode()
