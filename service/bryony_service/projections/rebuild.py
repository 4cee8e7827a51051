"""Building the projections again from the log, and holding the stored ones against it. The house may be open."""

from collections.abc import Mapping
from typing import Any

from bryony_service.base.codes import REBUILD_OVERTAKEN
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection, Database
from bryony_service.projections.cursors import (
    FOLLOWED,
    PROJECTIONS,
    SLICE,
    advance,
    begin_following,
    progress,
    snapshot,
)
from bryony_service.projections.slices import read_slice

SWEEP = 10_000
"""Rows of an old generation that one statement deletes."""


async def rebuild(database: Database, house: str) -> int:
    """Build a generation beside the live one, swap it in once it has caught up, and give the position it then reflects.

    A rebuild that is begun later takes over from this one, and so also from one that was cut short.
    """
    async with database.reading() as connection:
        await begin_following(connection, house)
        generation, target = await connection.fetchval(
            """UPDATE cursors SET next_generation = greatest(generation, next_generation) + 1, next_position = 0
               WHERE house = $1 RETURNING (next_generation, (SELECT size FROM heads WHERE house = $1))""",
            house,
        )
    while True:
        async with database.reading() as connection:
            size, _, building = await progress(connection, house)
            if building is None or building.generation != generation:
                raise REBUILD_OVERTAKEN("Another rebuild has begun since this one, and does its work.")
            if building.position >= min(target, size) and await _swap(connection, house, generation):
                break
        await advance(database, house, building, size)
    await _sweep(database, house, generation)
    return building.position


async def _swap(connection: Connection, house: str, generation: int) -> bool:
    """Reports never go back, unless their cursor lies beyond the log, where no rebuild could catch it."""
    swapped = await connection.fetchval(
        """UPDATE cursors SET generation = $2, position = next_position, next_generation = NULL, next_position = NULL
           WHERE house = $1 AND next_generation = $2
             AND next_position >= least(position, (SELECT size FROM heads WHERE house = $1))
           RETURNING true""",
        house,
        generation,
    )
    return bool(swapped)


async def _sweep(database: Database, house: str, live: int) -> None:
    for table in (table for projection in PROJECTIONS for table in projection.tables):
        while True:
            async with database.reading() as connection:
                deleted = await connection.execute(
                    f"""DELETE FROM {table} WHERE house = $1 AND ctid = ANY(ARRAY(
                            SELECT ctid FROM {table} WHERE house = $1 AND generation < $2 LIMIT {SWEEP}))""",
                    house,
                    live,
                )
            if deleted == "DELETE 0":
                break


async def differences(database: Database, house: str) -> list[str]:
    """Each stored row of a projection that is not what the log makes it. Nothing is written."""
    async with snapshot(database, house) as (connection, cursor):
        size = (await progress(connection, house)).size
        projections = [kind() for kind in PROJECTIONS]
        stored = [await projection.stored(connection, house, cursor.generation) for projection in projections]
    if cursor.position > size:
        return [f"The projections claim to reflect position {cursor.position}, and the log ends at {size}."]
    for after in range(0, cursor.position, SLICE):
        slice = await read_slice(database, house, after, min(after + SLICE, cursor.position), FOLLOWED)
        for projection in projections:
            await projection.follow_slice(slice.only(projection.follows))
    found = []
    for projection, held in zip(projections, stored, strict=True):
        for what, true in (await projection.rows()).items():
            found += await _compare(what, held[what], true)
    return found


async def _compare(what: str, stored: Mapping[Any, object], true: Mapping[Any, object]) -> list[str]:
    """A row's value is not quoted, since it may hold the dice under a live cup."""
    found = []
    async for key in paced(stored.keys() | true.keys()):
        if stored.get(key) != true.get(key):
            if key not in stored:
                fault = "is missing"
            elif key not in true:
                fault = "is not in the log"
            else:
                fault = "differs from the log"
            found.append(f"The {what} ({', '.join(str(part) for part in key if part)}) {fault}.")
    return sorted(found)
