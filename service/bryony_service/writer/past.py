"""How tables stood in the recent past, replayed from the log for a stream that resumes."""

from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.rules import decode
from bryony_domain.tables.round_events import RoundOpened
from bryony_domain.tables.table import Table
from bryony_service.postgres.database import Connection
from bryony_service.store.log import find_events
from bryony_service.writer.feed import Command, TableSnapshot, snapshots_after

RESUME_EVENTS = 5_000
"""A reader who has missed more events than this, at the tables they follow, gets the current view instead."""
_REPLAY_EVENTS = 30_000


async def snapshots_since(
    connection: Connection, house: str, scratch: Books, tables: list[Table], after: int, through: int
) -> list[TableSnapshot] | None:
    """A snapshot for each command at these tables after a position, or None if there are too many."""
    snapshots: list[TableSnapshot] = []
    allowance = RESUME_EVENTS
    for table in tables:
        if not table.has_rounds:
            continue
        missed = await connection.fetchval(
            """SELECT count(*) FROM (SELECT FROM events WHERE house = $1 AND stream = $2 AND position > $3
                                     AND position <= $4 ORDER BY position LIMIT $5) AS missed""",
            house,
            table.id,
            after,
            through,
            allowance + 1,
        )
        allowance -= missed
        replayed = await _replay(connection, house, scratch, table, after, through) if allowance >= 0 else None
        if replayed is None:
            return None
        snapshots += replayed
    return sorted(snapshots, key=lambda snapshot: snapshot.position)


async def _replay(
    connection: Connection, house: str, books: Books, table: Table, after: int, through: int
) -> list[TableSnapshot] | None:
    rows = await connection.fetch(
        """SELECT line, ends_command FROM events
           WHERE house = $1 AND stream = $2 AND position <= $4 AND position >= coalesce(
               (SELECT position FROM events WHERE house = $1 AND stream = $2 AND position <= $3
                AND type || '' = 'round.opened'  -- Not by the index of types, which holds every table's rounds.
                ORDER BY position DESC LIMIT 1), 0)
           ORDER BY position LIMIT $5""",
        house,
        table.id,
        after,
        through,
        _REPLAY_EVENTS,
    )
    if len(rows) == _REPLAY_EVENTS:
        return None
    snapshots: list[TableSnapshot] = []
    command: Command = []
    for index, (line, ends_command) in enumerate(rows):
        command.append(event := decode(line))
        if index == 0 and isinstance(opened := event.data, RoundOpened):
            books.put(replace(table, seats=opened.seats, status=opened.status, game_off=opened.game_off, position=0))
        books.evolve(event)
        books.rule_off()
        # A command that touches several tables ends on only one of their streams.
        if ends_command or index == len(rows) - 1:
            if event.position > after:
                snapshots += snapshots_after(books, command)
            command = []
    return snapshots


async def tables_since(
    connection: Connection, house: str, player: str | None, after: int, through: int
) -> set[str] | None:
    """The tables with events after a position, or with events of one player's. None if there are too many events."""
    rows = await find_events(connection, house, after, through, RESUME_EVENTS + 1, player=player)
    return None if len(rows) > RESUME_EVENTS else {row.stream for row in rows if row.stream.startswith("tbl_")}
