"""An index of the rounds that anyone entered, by table and by size of win: `ended_rounds`."""

from collections.abc import Collection, Sequence
from typing import Any, ClassVar, NamedTuple

import msgspec

from bryony_domain.core.events import Event, Fact
from bryony_domain.house.day import DayClosed
from bryony_domain.house.founding import HouseOpened
from bryony_domain.tables.correction_events import RoundResettled
from bryony_domain.tables.round_events import RoundSettled, RoundVoided
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection
from bryony_service.postgres.guarded import as_columns
from bryony_service.projections.edge import day_after, open_day
from bryony_service.projections.interface import Projection, Rows
from bryony_service.projections.slices import Slice
from bryony_service.store.log import round_span

_COLUMNS = 'position, latest, magnitude, "table", day, wins'


class _Row(NamedTuple):
    position: int
    latest: int
    magnitude: int
    table: str
    day: str
    wins: str


class Rounds(Projection):
    follows: ClassVar[Collection[str]] = {
        kind.event_type for kind in (HouseOpened, DayClosed, RoundSettled, RoundVoided, RoundResettled)
    }
    tables: ClassVar[Sequence[str]] = ("ended_rounds",)
    writes: ClassVar[Sequence[str]] = (
        f"""INSERT INTO ended_rounds (house, generation, {_COLUMNS})
            SELECT $1, $2, new.* FROM guard,
                unnest($?::bigint[], $?::bigint[], $?::smallint[], $?::text[], $?::text[], $?::text[]) new
            ON CONFLICT (house, generation, position)
            DO UPDATE SET latest = excluded.latest, magnitude = excluded.magnitude, wins = excluded.wins""",
    )

    def __init__(self) -> None:
        self._day = ""
        self._rounds: dict[str | None, _Row] = {}

    async def resume(self, connection: Connection, house: str, generation: int, slice: Slice) -> None:
        self._day = await open_day(connection, house, generation)
        for round in {event.round for event in slice.events if event.round and isinstance(event.data, RoundResettled)}:
            span = await round_span(connection, house, round)
            row = await connection.fetchrow(
                f"SELECT {_COLUMNS} FROM ended_rounds WHERE house = $1 AND generation = $2 AND position = $3",
                *(house, generation, span and span.last),
            )
            if row:
                self._rounds[round] = _Row(*row)

    def follow(self, event: Event[Fact]) -> None:
        self._day, data = day_after(event, self._day), event.data
        if not isinstance(data, RoundSettled | RoundVoided | RoundResettled):
            return
        if first := self._rounds.get(event.round):
            position, day = first.position, first.day
        elif data.results:
            position, day = event.position, self._day
        else:
            return
        wins = {result.player: result.net for result in data.results if result.net > 0}
        magnitude = max(wins.values(), default=0).bit_length()
        text = msgspec.json.encode(wins).decode()
        self._rounds[event.round] = _Row(position, event.position, magnitude, event.stream, day, text)

    async def arguments(self) -> list[Any]:
        return [*as_columns(list(self._rounds.values()), len(_Row._fields))]

    async def rows(self) -> Rows:
        return {"ended round": {row[:1]: row[1:] async for row in paced(self._rounds.values())}}

    async def stored(self, connection: Connection, house: str, generation: int) -> Rows:
        rows = await connection.fetch(
            f"SELECT {_COLUMNS} FROM ended_rounds WHERE house = $1 AND generation = $2", house, generation
        )
        return {"ended round": {tuple(row[:1]): tuple(row[1:]) async for row in paced(rows)}}
