"""The exceptions report, read from its projection."""

import msgspec

from bryony_domain.exceptions.report import Entry, ExceptionRow, report
from bryony_service.postgres.database import Connection
from bryony_service.projections.cursors import Cursor

_entry: msgspec.json.Decoder[Entry] = msgspec.json.Decoder(Entry)

_INCIDENTS = """SELECT day, incident FROM exceptions
                WHERE house = $1 AND generation = $2 AND day >= $3 AND day < $4
                GROUP BY day, incident
                HAVING max(through) FILTER (WHERE NOT review) > coalesce(max(through) FILTER (WHERE review AND $5), 0)"""


async def exceptions(
    connection: Connection, house: str, cursor: Cursor, first_day: str, end_day: str, unreviewed: bool, limit: int
) -> list[ExceptionRow]:
    """If there are more than `limit`, those of the latest days."""
    rows = await connection.fetch(
        f"""SELECT entry FROM ({_INCIDENTS} ORDER BY day DESC, incident LIMIT $6) AS wanted
            JOIN exceptions USING (day, incident)
            WHERE house = $1 AND generation = $2 AND day >= $3 AND day < $4""",
        house,
        cursor.generation,
        first_day,
        end_day,
        unreviewed,
        limit,
    )
    return report(_entry.decode(entry) for (entry,) in rows)


async def count_unreviewed(connection: Connection, house: str, cursor: Cursor, first_day: str, end_day: str) -> int:
    count: int = await connection.fetchval(
        f"SELECT count(*) FROM ({_INCIDENTS}) AS unreviewed", house, cursor.generation, first_day, end_day, True
    )
    return count


async def entries_of(connection: Connection, house: str, cursor: Cursor, day: str, incident: str) -> list[Entry]:
    rows = await connection.fetch(
        "SELECT entry FROM exceptions WHERE house = $1 AND generation = $2 AND day = $3 AND incident = $4",
        house,
        cursor.generation,
        day,
        incident,
    )
    return [_entry.decode(entry) for (entry,) in rows]
