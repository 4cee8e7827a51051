"""Keeping the rows behind the reports, `edge` and `watches`, level with the log, a slice at a time.

Nothing is held between slices. A slice is written in one statement, and only if its generation still stands where the slice
began, so any number of nodes may follow one house and no event counts twice.
"""

from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

import msgspec

from bryony_domain.core.books import HOUSE
from bryony_domain.core.events import Event, Fact
from bryony_domain.edge.monitors import MONITORS, DayMonitor, HouseMonitor, Monitor
from bryony_domain.edge.projection import FOLLOWED, EdgeProjection, Subject, subjects
from bryony_domain.rules import decode
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection, Database
from bryony_service.postgres.guarded import GuardedWrite
from bryony_service.store.log import IN_BLOCKS

SLICE = 20_000


class Cursor(NamedTuple):
    """One build of a house's projections, and the last event that it reflects."""

    generation: int
    position: int


class Progress(NamedTuple):
    size: int
    """The length of the log."""
    live: Cursor
    """What reports are read from."""
    next: Cursor | None
    """What is being built beside it."""


async def progress(connection: Connection, house: str) -> Progress:
    row = await connection.fetchrow(
        """SELECT size, generation, position, next_generation, next_position
           FROM heads LEFT JOIN cursors USING (house) WHERE house = $1""",
        house,
    )
    assert row is not None
    size, generation, position, next_generation, next_position = row
    building = Cursor(next_generation, next_position) if next_generation else None
    return Progress(size, Cursor(generation or 1, position or 0), building)


@asynccontextmanager
async def snapshot(database: Database, house: str) -> AsyncIterator[tuple[Connection, Cursor]]:
    """The live generation as of one moment, whatever is followed or swapped meanwhile."""
    async with database.snapshot(house) as connection:
        yield connection, (await progress(connection, house)).live


async def followed_events(database: Database, house: str, after: int, through: int) -> list[Event[Fact]]:
    async with database.reading() as connection:
        rows = await connection.fetch(
            f"""SELECT line FROM events
                WHERE house = $1 AND position > $2 AND position <= $3 AND {IN_BLOCKS} AND type = ANY($4)
                ORDER BY position""",
            house,
            after,
            through,
            FOLLOWED,
        )
    return [decode(line) async for (line,) in paced(rows)]


async def advance(database: Database, house: str, cursor: Cursor, size: int) -> int | None:
    """Follow one slice, and give the position reached. None if another node got there first."""
    through = min(size, cursor.position + SLICE)
    events = await followed_events(database, house, cursor.position, through)
    wanted = {(HouseMonitor.kind, HOUSE)} | {subject async for event in paced(events) for subject in subjects(event)}
    async with database.reading() as connection:
        stored = await _stored_monitors(connection, house, cursor.generation, wanted)
        if state := stored.get((HouseMonitor.kind, HOUSE)):
            open_day = DayMonitor.kind, msgspec.json.decode(state, type=HouseMonitor).day
            stored |= await _stored_monitors(connection, house, cursor.generation, [open_day])
    projection = EdgeProjection(
        {subject: read_monitor(subject[0], state) async for subject, state in paced(stored.items())}
    )
    async for event in paced(events):
        projection.follow(event)
    return through if await _write(database, house, cursor, through, projection, stored) else None


def read_monitor(kind: str, state: str) -> Monitor:
    return msgspec.json.decode(state, type=MONITORS[kind])


def monitor_text(monitor: Monitor) -> str:
    return msgspec.json.encode(monitor).decode()


async def _stored_monitors(
    connection: Connection, house: str, generation: int, wanted: Collection[Subject]
) -> dict[Subject, str]:
    # LIMIT keeps it to a look-up for each, even where the statistics have yet to hear of a new generation.
    rows = await connection.fetch(
        """SELECT kind, id, state FROM unnest($3::text[], $4::text[]) AS wanted (kind, id),
           LATERAL (SELECT state FROM watches
                    WHERE house = $1 AND generation = $2 AND kind = wanted.kind AND id = wanted.id LIMIT 1) AS found""",
        house,
        generation,
        [kind for kind, _ in wanted],
        [id for _, id in wanted],
    )
    return {(kind, id): state for kind, id, state in rows}


# The numbers go as text, which is several times quicker to send than decimals.
ADVANCE = GuardedWrite(
    "advance",
    """UPDATE cursors SET position = CASE WHEN generation = $2 THEN $4 ELSE position END,
                          next_position = CASE WHEN next_generation = $2 THEN $4 ELSE next_position END
       WHERE house = $1 AND ($2, $3) IN ((generation, position), (next_generation, next_position))""",
    """INSERT INTO edge (house, generation, grouping, day, "table", key, circle, scale, game,
                         rounds, turnover, house_win, rake, expected, variance, net)
       SELECT $1, $2, new.* FROM guard, unnest(
           $5::text[], $6::text[], $7::text[], $8::text[], $9::text[], $10::bigint[], $11::text[], $12::text[]::bigint[],
           $13::text[]::numeric[], $14::text[]::numeric[], $15::text[]::numeric[], $16::text[]::numeric[],
           $17::text[]::numeric[], $18::text[]::numeric[]) new
       ON CONFLICT (house, generation, grouping, day, "table", key, circle, scale) DO UPDATE SET
           rounds = edge.rounds + excluded.rounds, turnover = edge.turnover + excluded.turnover,
           house_win = edge.house_win + excluded.house_win, rake = edge.rake + excluded.rake,
           expected = edge.expected + excluded.expected, variance = edge.variance + excluded.variance,
           net = edge.net + excluded.net""",
    """INSERT INTO watches (house, generation, kind, id, raised, state)
       SELECT $1, $2, new.* FROM guard, unnest($19::text[], $20::text[], $21::bool[], $22::text[]) new
       ON CONFLICT (house, generation, kind, id) DO UPDATE SET raised = excluded.raised, state = excluded.state""",
)


async def _write(
    database: Database,
    house: str,
    cursor: Cursor,
    through: int,
    projection: EdgeProjection,
    stored: Mapping[Subject, str],
) -> bool:
    sums = [(*line, *map(str, tally)) async for line, tally in paced(projection.sums.items())]
    monitors = [
        (*subject, monitor.raised, state)
        async for subject, monitor in paced(projection.monitors.items())
        if (state := monitor_text(monitor)) != stored.get(subject)
    ]
    async with database.reading() as connection:
        if not cursor.position:
            await begin_following(connection, house)
        return await ADVANCE.run(connection, house, *cursor, through, *_columns(sums, 14), *_columns(monitors, 4))


def _columns(rows: Sequence[tuple[object, ...]], width: int) -> list[tuple[object, ...]]:
    return list(zip(*rows, strict=True)) if rows else [()] * width


async def begin_following(connection: Connection, house: str) -> None:
    await connection.execute(
        "INSERT INTO cursors (house, generation, position) VALUES ($1, 1, 0) ON CONFLICT DO NOTHING", house
    )
