"""A front end's own ids for players and tables. They stay out of the log."""

from collections.abc import Sequence
from typing import Literal

from bryony_service.postgres.database import Connection

Kind = Literal["player", "table"]
Ref = tuple[Kind, str]


async def ids_of(connection: Connection, house: str, refs: Sequence[Ref]) -> dict[Ref, str]:
    rows = await connection.fetch(
        """SELECT 'player', ref, player FROM people WHERE house = $1 AND ref = ANY($2)
           UNION ALL SELECT 'table', ref, id FROM table_refs WHERE house = $1 AND ref = ANY($3)""",
        house,
        [ref for kind, ref in refs if kind == "player"],
        [ref for kind, ref in refs if kind == "table"],
    )
    return {(kind, ref): id for kind, ref, id in rows}


async def write_table_ref(connection: Connection, house: str, table: str, ref: str) -> None:
    await connection.execute("INSERT INTO table_refs (house, id, ref) VALUES ($1, $2, $3)", house, table, ref)


async def refs_of_tables(connection: Connection, house: str, tables: Sequence[str]) -> dict[str, str]:
    rows = await connection.fetch("SELECT id, ref FROM table_refs WHERE house = $1 AND id = ANY($2)", house, tables)
    return {row["id"]: row["ref"] for row in rows}
