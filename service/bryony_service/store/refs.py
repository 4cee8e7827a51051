"""A front end's own ids for players and tables. They stay out of the log."""

from collections.abc import Mapping, Sequence
from typing import Literal

import structlog

from bryony_service.postgres.database import Connection
from bryony_service.store.seals import ref_seal

log = structlog.get_logger()

Kind = Literal["player", "table"]
Ref = tuple[Kind, str]


async def ids_of(connection: Connection, house: str, key: bytes, refs: Sequence[Ref]) -> dict[Ref, str]:
    """A ref that has been made to name somebody else names nobody."""
    rows = await connection.fetch(
        """SELECT 'player', ref, player, seal FROM people WHERE house = $1 AND ref = ANY($2)
           UNION ALL SELECT 'table', ref, id, seal FROM table_refs WHERE house = $1 AND ref = ANY($3)""",
        house,
        [ref for kind, ref in refs if kind == "player"],
        [ref for kind, ref in refs if kind == "table"],
    )
    found = {}
    for kind, ref, id, seal in rows:
        if seal == ref_seal(key, id, ref):
            found[kind, ref] = id
        else:
            log.error("a changed ref was refused", house=house, id=id)
    return found


async def changed_refs(connection: Connection, house: str, key: bytes) -> list[str]:
    """The players and tables whose ref the house did not give them."""
    rows = await connection.fetch(
        """SELECT player, ref, seal FROM people WHERE house = $1 AND ref IS NOT NULL
           UNION ALL SELECT id, ref, seal FROM table_refs WHERE house = $1""",
        house,
    )
    return sorted(id for id, ref, seal in rows if seal != ref_seal(key, id, ref))


async def seal_player_refs(connection: Connection, house: str, key: bytes, refs: Mapping[str, str | None]) -> None:
    """`refs` is by player, as they have just been written."""
    if seals := {player: ref_seal(key, player, ref) for player, ref in refs.items() if ref}:
        await connection.execute(
            """UPDATE people SET seal = new.seal FROM unnest($2::text[], $3::bigint[]) AS new (player, seal)
               WHERE house = $1 AND people.player = new.player""",
            *(house, list(seals), list(seals.values())),
        )


async def table_with_ref(connection: Connection, house: str, ref: str) -> str | None:
    """Sealed or not, it keeps any other from having that ref."""
    holder: str | None = await connection.fetchval(
        "SELECT id FROM table_refs WHERE house = $1 AND ref = $2", house, ref
    )
    return holder


async def write_table_ref(connection: Connection, house: str, key: bytes, table: str, ref: str) -> None:
    await connection.execute(
        "INSERT INTO table_refs (house, id, ref, seal) VALUES ($1, $2, $3, $4)",
        house,
        table,
        ref,
        ref_seal(key, table, ref),
    )


async def refs_of_tables(connection: Connection, house: str, tables: Sequence[str]) -> dict[str, str]:
    rows = await connection.fetch("SELECT id, ref FROM table_refs WHERE house = $1 AND id = ANY($2)", house, tables)
    return {row["id"]: row["ref"] for row in rows}
