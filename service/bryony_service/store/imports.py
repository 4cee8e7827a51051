"""Where in the log each imported list lies, so that it can be undone. It holds nothing of the list's names."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from bryony_service.postgres.database import Connection


class StoredImport(NamedTuple):
    first: int
    last: int
    """The positions of its first event and its last."""
    at: datetime
    actor: str
    guests: int
    bought_in: int
    removed: int = 0
    """How many of its guests have been taken out again."""


async def write_import(connection: Connection, house: str, done: StoredImport) -> None:
    await connection.execute(
        """INSERT INTO imports (house, first, last, at, actor, guests, bought_in, removed)
           VALUES ($1, $2, $3, $4, $5, $6, $7, $8)""",
        house,
        *done,
    )


async def imports_before(connection: Connection, house: str, position: int, limit: int) -> list[StoredImport]:
    """The newest first."""
    rows = await connection.fetch(
        """SELECT first, last, at, actor, guests, bought_in, removed FROM imports
           WHERE house = $1 AND first < $2 ORDER BY first DESC LIMIT $3""",
        house,
        position,
        limit,
    )
    return [StoredImport(*row) for row in rows]


async def everyone_named(connection: Connection, house: str) -> Sequence[tuple[str, str, str | None]]:
    """Each player's id, name and reference, in the order of registering."""
    rows = await connection.fetch(
        "SELECT player, name, ref FROM people WHERE house = $1 AND name IS NOT NULL ORDER BY player", house
    )
    return [(player, name, ref) for player, name, ref in rows]


async def movements_after(connection: Connection, house: str, players: Sequence[str], position: int) -> dict[str, int]:
    """How often each player's balance has moved since."""
    rows = await connection.fetch(
        """SELECT player, count(*) FROM entries
           WHERE house = $1 AND player = ANY($2) AND position > $3 AND balance IS NOT NULL GROUP BY player""",
        house,
        players,
        position,
    )
    return {row["player"]: row["count"] for row in rows}


async def remove_guests(connection: Connection, house: str, first: int, players: Sequence[str]) -> None:
    """Unlike an erasure it leaves other notes alone: the names in a list imported twice belong to real guests too."""
    await connection.execute(
        "UPDATE people SET name = NULL, ref = NULL, born = NULL, seal = NULL WHERE house = $1 AND player = ANY($2)",
        house,
        players,
    )
    await connection.execute("DELETE FROM notes WHERE house = $1 AND player = ANY($2)", house, players)
    await connection.execute(
        "UPDATE imports SET removed = removed + $3 WHERE house = $1 AND first = $2", house, first, len(players)
    )


async def write_reasons(connection: Connection, house: str, positions: Sequence[int], reason: str) -> None:
    await connection.execute(
        """INSERT INTO notes (house, subject, text)
           SELECT house, position::text, $3 FROM heads, unnest($2::bigint[]) AS position WHERE house = $1""",
        house,
        positions,
        reason,
    )
