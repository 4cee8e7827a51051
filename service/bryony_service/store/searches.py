"""Pages of records, and the searches of the log that go by an event's type."""

from collections.abc import Collection

import msgspec

from bryony_domain.audit.significant import STAFF_VOIDS
from bryony_domain.core.books import HOUSE
from bryony_domain.house.day import ClosedDay
from bryony_domain.house.founding import HouseRecord
from bryony_domain.house.tokens import Token
from bryony_service.postgres.database import Connection
from bryony_service.store.log import BLOCK, IN_BLOCKS, done_by, in_stream

_DATA = "convert_from(line, 'UTF8')::json -> 'data'"


async def houses(connection: Connection) -> list[tuple[str, int, HouseRecord]]:
    """Each open house's name, the size of its log, and its record."""
    rows = await connection.fetch(
        "SELECT house, size, value FROM heads JOIN records USING (house) WHERE kind = $1 ORDER BY house", HOUSE
    )
    return [(name, size, msgspec.json.decode(value, type=HouseRecord)) for name, size, value in rows]


async def table_ids(
    connection: Connection,
    house: str,
    after: str,
    limit: int,
    games: Collection[str] | None,
    among: list[str] | None,
    status: str | None,
    viewer: str | None,
) -> list[str]:
    rows = await connection.fetch(
        """SELECT id FROM records
           WHERE house = $1 AND kind = 'table' AND id > $2
             AND ($4::text[] IS NULL OR value::json ->> 'game' = ANY($4)) AND ($5::text[] IS NULL OR id = ANY($5))
             AND ($6::text IS NULL OR coalesce(value::json ->> 'status', 'open') = $6)
             AND coalesce(value::jsonb -> 'invited' ? $7::text, true)
           ORDER BY id LIMIT $3""",
        *(house, after, limit, games and list(games), among, status, viewer),
    )
    return [id for (id,) in rows]


async def till_ids(
    connection: Connection, house: str, kind: str, before: str | None, limit: int, cashier: str | None
) -> list[str]:
    rows = await connection.fetch(
        """SELECT id FROM records
           WHERE house = $1 AND kind = $2 AND id < coalesce($3, '~')
             AND ($5::text IS NULL OR coalesce(value::json -> 'shift', value::json) ->> 'cashier' = $5)
           ORDER BY id DESC LIMIT $4""",
        *(house, kind, before, limit, cashier),
    )
    return [id for (id,) in rows]


async def named_tokens(
    connection: Connection, house: str, after: str, limit: int, role: str | None, player: str | None
) -> list[tuple[Token, str | None]]:
    rows = await connection.fetch(
        """SELECT value, text FROM records LEFT JOIN notes ON notes.house = $1 AND subject = id
           WHERE records.house = $1 AND kind = 'token' AND id > $2 AND value::json -> 'session' IS NULL
             AND ($4::text IS NULL OR value::json ->> 'role' = $4)
             AND ($5::text IS NULL OR value::json ->> 'player' = $5)
           ORDER BY id LIMIT $3""",
        *(house, after, limit, role, player),
    )
    return [(msgspec.json.decode(value, type=Token), name) for value, name in rows]


async def tokens_of_players(connection: Connection, house: str, players: Collection[str]) -> list[str]:
    """Their sign-in codes too."""
    rows = await connection.fetch(
        "SELECT id FROM records WHERE house = $1 AND kind = 'token' AND value::json ->> 'player' = ANY($2) ORDER BY id",
        *(house, list(players)),
    )
    return [id for (id,) in rows]


async def closed_days(
    connection: Connection, house: str, after: str, limit: int, first: str, end: str | None
) -> list[ClosedDay]:
    rows = await connection.fetch(
        """SELECT value FROM records
           WHERE house = $1 AND kind = $2 AND id > $3 AND id >= $5 AND ($6::text IS NULL OR id < $6)
           ORDER BY id LIMIT $4""",
        *(house, ClosedDay.kind, after, limit, first, end),
    )
    return [msgspec.json.decode(value, type=ClosedDay) for (value,) in rows]


async def closed_months(connection: Connection, house: str) -> list[str]:
    rows = await connection.fetch(
        "SELECT DISTINCT left(id, 7) FROM records WHERE house = $1 AND kind = $2", house, ClosedDay.kind
    )
    return [month for (month,) in rows]


async def last_close_before(connection: Connection, house: str, label: str) -> int:
    """The position of the last close whose day sorts before `label`, or 0."""
    position: int | None = await connection.fetchval(
        """SELECT (value::json ->> 'last_position')::bigint FROM records
           WHERE house = $1 AND kind = $2 AND id < $3 ORDER BY id DESC LIMIT 1""",
        *(house, ClosedDay.kind, label),
    )
    return position or 0


async def lines_at(connection: Connection, house: str, positions: list[int], types: Collection[str]) -> list[bytes]:
    """Those that are of these types."""
    rows = await connection.fetch(
        "SELECT line FROM events WHERE house = $1 AND position = ANY($2::bigint[]) AND type || '' = ANY($3)",
        *(house, positions, list(types)),
    )
    return [line for (line,) in rows]


async def next_settled_round(connection: Connection, house: str, table: str, after: int) -> str | None:
    round: str | None = await connection.fetchval(
        f"""SELECT round FROM events
           WHERE house = $1 AND {in_stream("$2")} AND position > $3 AND type || '' = 'round.settled'
           ORDER BY position LIMIT 1""",
        *(house, table, after),
    )
    return round


async def significant_lines(
    connection: Connection,
    house: str,
    span: tuple[int, int],
    types: Collection[str],
    limit: int,
    *,
    newest: bool,
    actor: str | None = None,
    table: str | None = None,
    player: str | None = None,
    till: str | None = None,
    tender: str | None = None,
) -> list[bytes]:
    order = f"{BLOCK} DESC, position DESC" if newest else f"{BLOCK}, position"
    # A page of each type from the index of types, so that the bets between them are never read.
    rows = await connection.fetch(
        f"""SELECT line FROM unnest($4::text[]) AS wanted (type), LATERAL (
                SELECT position, line FROM events
                WHERE house = $1 AND type = wanted.type AND position > $2 AND position <= $3 AND {IN_BLOCKS}
                  AND ($5::text IS NULL OR {done_by("$5", actor)}) AND ($6::text IS NULL OR stream = $6)
                  AND ($7::text IS NULL OR EXISTS (
                      SELECT FROM entries WHERE house = $1 AND player = $7 AND position = events.position))
                  AND ($10::text IS NULL OR $10 IN (stream, {_DATA} ->> 'till'))
                  AND ($11::text IS NULL OR coalesce({_DATA} ->> 'tender', 'cash') = $11)
                  AND CASE WHEN type = 'round.voided' THEN {_DATA} ->> 'cause' = ANY($8) ELSE true END
                ORDER BY {order} LIMIT $9) AS page
            ORDER BY {order} LIMIT $9""",
        *(house, *span, list(types), actor, table, player, STAFF_VOIDS, limit, till, tender),
    )
    return [line for (line,) in rows]
