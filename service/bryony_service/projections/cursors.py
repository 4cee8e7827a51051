"""Keeping the projections level with the log, a slice at a time.

Nothing is held between slices. A slice is written in one statement, and only if its generation still stands where the slice
began, so any number of nodes may follow one house and no event counts twice.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from bryony_service.postgres.database import Connection, Database
from bryony_service.postgres.guarded import GuardedWrite
from bryony_service.projections.edge import Edge
from bryony_service.projections.exceptions import Exceptions
from bryony_service.projections.interface import Projection
from bryony_service.projections.ledger import Ledger
from bryony_service.projections.rounds import Rounds
from bryony_service.projections.slices import read_slice

PROJECTIONS: tuple[type[Projection], ...] = (Edge, Exceptions, Ledger, Rounds)
FOLLOWED = {type for projection in PROJECTIONS for type in projection.follows}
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


async def advance(database: Database, house: str, cursor: Cursor, size: int) -> int | None:
    """Follow one slice, and give the position reached. None if another node got there first."""
    through = min(size, cursor.position + SLICE)
    slice = await read_slice(database, house, cursor.position, through, FOLLOWED)
    arguments = []
    for kind in PROJECTIONS:
        projection, its_own = kind(), slice.only(kind.follows)
        async with database.reading() as connection:
            await projection.resume(connection, house, cursor.generation, its_own)
        await projection.follow_slice(its_own)
        arguments += await projection.arguments()
    async with database.reading() as connection:
        if not cursor.position:
            await begin_following(connection, house)
        return through if await ADVANCE.run(connection, house, *cursor, through, *arguments) else None


ADVANCE = GuardedWrite(
    "advance",
    """UPDATE cursors SET position = CASE WHEN generation = $2 THEN $4 ELSE position END,
                          next_position = CASE WHEN next_generation = $2 THEN $4 ELSE next_position END
       WHERE house = $1 AND ($2, $3) IN ((generation, position), (next_generation, next_position))""",
    *(write for projection in PROJECTIONS for write in projection.writes),
)


async def begin_following(connection: Connection, house: str) -> None:
    await connection.execute(
        "INSERT INTO cursors (house, generation, position) VALUES ($1, 1, 0) ON CONFLICT DO NOTHING", house
    )
