"""How tables stood in the recent past, replayed from the log for a stream that resumes."""

from bisect import bisect_right
from collections.abc import AsyncGenerator, Sequence

from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.rules import decode
from bryony_domain.tables.round_events import LastResult, RoundOpened, RoundSettled, RoundVoided, TableResult, Thrown
from bryony_domain.tables.table import Table
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection, Database
from bryony_service.store.log import find_events, in_stream, last_throws
from bryony_service.writer.feed import Command, TableSnapshot, snapshots_after

RESUME_EVENTS = 5_000
"""A reader who has missed more events than this, at the tables they follow, gets the current view instead."""
REPLAY_EVENTS = 50_000
"""So does one for whom more than this must be replayed, from the openings of those tables' rounds."""
_PAGE = 200


async def to_replay(
    connection: Connection, house: str, tables: Sequence[Table], after: int, through: int
) -> dict[str, list[int]] | None:
    """Each table's positions, from the opening of the round that was live at `after`. None if there are too many."""
    found, missed, allowance = {}, 0, REPLAY_EVENTS
    for table in tables:
        positions = await connection.fetchval(
            f"""SELECT ARRAY(SELECT position FROM events
               WHERE house = $1 AND {in_stream("$2")} AND position <= $4 AND position >= coalesce(
                   (SELECT position FROM events WHERE house = $1 AND {in_stream("$2")} AND position <= $3
                    AND type || '' = 'round.opened'  -- Not by the index of types, which holds every table's rounds.
                    ORDER BY position DESC LIMIT 1), 0)
               ORDER BY position LIMIT $5)""",
            house,
            table.id,
            after,
            through,
            allowance + 1,
        )
        allowance -= len(positions)
        missed += len(positions) - bisect_right(positions, after)
        if allowance < 0 or missed > RESUME_EVENTS:
            return None
        if positions:
            found[table.id] = positions
    return found


async def result_before(connection: Connection, house: str, table: str, position: int) -> TableResult | None:
    """As the round ended, without any later correction."""
    line = await connection.fetchval(
        f"""SELECT line FROM events WHERE house = $1 AND {in_stream("$2")} AND position < $3
           AND type || '' IN ('round.settled', 'round.voided') AND position('"results"' IN line) > 0
           ORDER BY position DESC LIMIT 1""",
        *(house, table, position),
    )
    if line is None:
        return None
    end = decode(line)
    assert end.round and isinstance(end.data, RoundSettled | RoundVoided)
    throws = [decode(line).data for line in (await last_throws(connection, house, [end.position])).values()]
    faces = next((throw.faces for throw in throws if isinstance(throw, Thrown)), None)
    settled = isinstance(end.data, RoundSettled)
    return TableResult(
        table, LastResult(end.round, end.position, "settled" if settled else "void", faces, end.data.results)
    )


async def snapshots_since(
    database: Database, house: str, books: Books, tables: Sequence[Table], positions: dict[str, list[int]], after: int
) -> AsyncGenerator[TableSnapshot, None]:
    """One for each command after a position. They are made as they are asked for, since each may be as large as its round."""
    by_id = {table.id: table for table in tables}
    commands: dict[str, Command] = {}
    every = sorted(position for own in positions.values() for position in own)
    for start in range(0, len(every), _PAGE):
        async with database.reading() as connection:
            rows = await connection.fetch(
                "SELECT line, ends_command FROM events WHERE house = $1 AND position = ANY($2::bigint[]) ORDER BY position",
                house,
                every[start : start + _PAGE],
            )
        async for line, ends_command in paced(rows):
            event = decode(line)
            own = positions[event.stream]
            if event.position == own[0] and isinstance(opened := event.data, RoundOpened):
                table = by_id[event.stream]
                books.put(
                    replace(table, seats=opened.seats, status=opened.status, game_off=opened.game_off, position=0)
                )
            books.evolve(event)
            books.rule_off()
            commands.setdefault(event.stream, []).append(event)
            # A command that touches several tables ends on only one of their streams.
            if ends_command or event.position == own[-1]:
                command = commands.pop(event.stream)
                for snapshot in snapshots_after(books, command) if event.position > after else ():
                    yield snapshot


async def tables_since(
    connection: Connection, house: str, player: str | None, after: int, through: int
) -> set[str] | None:
    """The tables with events after a position, or with events of one player's. None if there are too many events."""
    rows = await find_events(connection, house, after, through, RESUME_EVENTS + 1, player=player)
    return None if len(rows) > RESUME_EVENTS else {row.stream for row in rows if row.stream.startswith("tbl_")}
