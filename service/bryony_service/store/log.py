"""Reading a house's log."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

import msgspec

from bryony_domain.audit.merkle import leaf_hash
from bryony_domain.books import Books
from bryony_service.store.database import Connection


class Stored(NamedTuple):
    position: int
    stream: str
    round: str | None
    secret: bool
    line: bytes


class Horizon(NamedTuple):
    """The log as it stood at one moment: how long it was, and which round was live at each table."""

    size: int
    live: Mapping[str, str]

    @classmethod
    def of(cls, books: Books) -> "Horizon":
        return cls(books.position, {table: round.id for table, round in books.rounds.items()})

    def show(self, event: Stored) -> bytes:
        """The event's line or, while it holds a secret of a live round, its leaf hash."""
        if event.secret and self.live.get(event.stream) == event.round:
            withheld = {"position": event.position, "round": event.round, "withheld": leaf_hash(event.line).hex()}
            return msgspec.json.encode(withheld)
        return event.line


class RoundSpan(NamedTuple):
    table: str
    first: int
    last: int | None
    """None while it is live."""


async def round_span(connection: Connection, house: str, round: str) -> RoundSpan | None:
    row = await connection.fetchrow(
        """SELECT stream, min(position), max(position), bool_or(type IN ('round.settled', 'round.voided'))
           FROM events WHERE house = $1 AND round = $2 AND type LIKE 'round.%' GROUP BY stream""",
        house,
        round,
    )
    return RoundSpan(row[0], row[1], row[2] if row[3] else None) if row else None


async def position_before(connection: Connection, house: str, size: int, at: datetime) -> int:
    """The last position earlier than `at`. Time never goes back in a log, so halving finds it, and needs no index."""
    position: int = await connection.fetchval(
        """WITH RECURSIVE search (low, high) AS (
               SELECT 0::bigint, $2::bigint
               UNION ALL
               SELECT CASE WHEN at < $3 THEN position ELSE low END, CASE WHEN at < $3 THEN high ELSE position - 1 END
               FROM search, LATERAL (SELECT position, at FROM events
                                     WHERE house = $1 AND position = (low + high + 1) / 2 LIMIT 1) AS middle
               WHERE low < high
           )
           SELECT max(low) FROM search""",
        house,
        size,
        at,
    )
    return position


async def find_events(
    connection: Connection,
    house: str,
    after: int,
    through: int,
    limit: int | None,
    *,
    player: str | None = None,
    stream: str | None = None,
    round: str | None = None,
    type: str | None = None,
    actor: str | None = None,
) -> list[Stored]:
    if round is not None:
        span = await round_span(connection, house, round)
        if span is None or stream not in (None, span.table):
            return []
        stream, after, through = span.table, max(after, span.first - 1), min(through, span.last or through)
    filters = {"player": player, "stream": stream, "round": round, "type": type, "actor": actor}
    given: dict[str, Any] = {column: value for column, value in filters.items() if value is not None}
    rows = await connection.fetch(
        f"""SELECT position, stream, round, secret, line
            FROM {"entries JOIN events USING (house, position)" if player else "events"}
            WHERE house = $1 AND position > $2 AND position <= $3
            {" ".join(f"AND {column} = ${number}" for number, column in enumerate(given, 5))}
            ORDER BY position LIMIT $4""",
        house,
        after,
        through,
        limit,
        *given.values(),
    )
    return [Stored(*row) for row in rows]
