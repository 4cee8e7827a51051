"""Reading a house's log."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from bryony_domain.audit.lines import withhold
from bryony_domain.core.books import Books
from bryony_service.postgres.database import Connection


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
            return withhold(event.line, event.position, self.live[event.stream])
        return event.line


class RoundSpan(NamedTuple):
    table: str
    first: int
    last: int | None
    """None while it is live."""
    latest: int
    """Later than `last` if it has been corrected since."""


async def round_span(connection: Connection, house: str, round: str) -> RoundSpan | None:
    row = await connection.fetchrow(
        """SELECT stream, min(position), min(position) FILTER (WHERE type IN ('round.settled', 'round.voided')), max(position)
           FROM events WHERE house = $1 AND round = $2 AND type LIKE 'round.%' GROUP BY stream""",
        house,
        round,
    )
    return RoundSpan(*row) if row else None


async def command_end(connection: Connection, house: str, position: int, size: int) -> int:
    """The last position of the command that holds `position`, in a log of `size` events."""
    end: int | None = await connection.fetchval(
        """SELECT position FROM events WHERE house = $1 AND position BETWEEN $2 AND $3 AND ends_command
           ORDER BY position LIMIT 1""",
        house,
        position,
        size,
    )
    return end or size


async def times_of(connection: Connection, house: str, positions: Sequence[int]) -> dict[int, datetime]:
    rows = await connection.fetch(
        "SELECT position, at FROM events WHERE house = $1 AND position = ANY($2::bigint[])", house, positions
    )
    return {row["position"]: row["at"] for row in rows}


async def positions_between(
    connection: Connection, house: str, size: int, after: int, start: datetime | None, end: datetime | None
) -> tuple[int, int]:
    """The positions after which, and through which, a page from `start` and before `end` is to be read."""
    if start is not None:
        after = max(after, await position_before(connection, house, size, start))
    return min(after, size), size if end is None else await position_before(connection, house, size, end)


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
    no_secrets_of: Sequence[str] | None = None,
    newest: bool = False,
) -> list[Stored]:
    asked = {"player": player, "stream": stream, "round": round, "type": type, "actor": actor}
    filters = {name: value for name, value in (asked | {"no_secrets_of": no_secrets_of}).items() if value is not None}
    select = partial(_select, connection, house, limit=limit, newest=newest)
    if round is None:
        return await select(after, through, filters)
    span = await round_span(connection, house, round)
    if span is None or stream not in (None, span.table):
        return []
    after, last = max(after, span.first - 1), min(through, span.last or through)
    found = await select(after, last, filters | {"stream": span.table})
    if span.latest > last:
        # A correction may come a million events later, so it is found by the index of rounds and not along the table.
        found += await select(max(after, last), through, filters, also="AND type LIKE 'round.%'")
    return sorted(found, key=lambda event: event.position, reverse=newest)[:limit]


BLOCK = "position >> 11"
"""What the indexes of types and of actors hold in place of a position. To read along one, order by this first."""
IN_BLOCKS = f"{BLOCK} BETWEEN $2::bigint >> 11 AND $3::bigint >> 11"
"""Lets those indexes narrow a search to the positions from `$2` through `$3`."""

# Lateral, or the planner may merge the two tables by reading every event before the first that it needs.
_BY_PLAYER = """entries, LATERAL (SELECT stream, round, actor, type, secret, line FROM events
                                  WHERE house = $1 AND position = entries.position LIMIT 1) AS event"""


def in_stream(stream: str) -> str:
    """The condition by which the index of streams is read. `stream` is an expression, and `$1` the house."""
    # CASE hides the name from the planner, which would count on it to rule out nearly all that the hash lets through.
    return f"""hashtext(house) = hashtext($1) AND hashtext(stream) = hashtext({stream})
               AND CASE WHEN stream = {stream} THEN true END"""


def done_by(parameter: str, actor: str | None) -> str:
    """A member of staff's events are their own, and those of all their sessions and tokens."""
    if not (actor or "").startswith("stf_"):
        return f"actor = {parameter}"
    return f"""actor = ANY({parameter}::text || array(
        SELECT id FROM records WHERE house = $1 AND kind = 'token' AND value::json ->> 'staff' = {parameter}))"""


def _condition(name: str, parameter: str, value: Any) -> str:
    if name == "no_secrets_of":
        return f"NOT (secret AND round = ANY({parameter}))"
    if name == "stream":
        return in_stream(parameter)
    return done_by(parameter, value) if name == "actor" else f"{name} = {parameter}"


async def _select(
    connection: Connection,
    house: str,
    after: int,
    through: int,
    filters: Mapping[str, Any],
    *,
    limit: int | None,
    newest: bool,
    also: str = "",
) -> list[Stored]:
    where = [f"AND {_condition(name, f'${number}', filters[name])}" for number, name in enumerate(filters, 5)]
    way = "DESC" if newest else "ASC"
    order = f"position {way}"
    if filters.keys() & {"type", "actor"} and not filters.keys() & {"player", "stream", "round"}:
        where.append(f"AND {IN_BLOCKS}")
        order = f"{BLOCK} {way}, {order}"
    rows = await connection.fetch(
        f"""SELECT position, stream, round, secret, line FROM {_BY_PLAYER if "player" in filters else "events"}
            WHERE house = $1 AND position > $2 AND position <= $3 {also} {" ".join(where)}
            ORDER BY {order} LIMIT $4""",
        house,
        after,
        through,
        limit,
        *filters.values(),
    )
    return [Stored(*row) for row in rows]


async def last_throws(connection: Connection, house: str, ends: Sequence[int]) -> dict[int, bytes]:
    """By the position of a round's end, the line of its last open throw, if it had one."""
    rows = await connection.fetch(
        f"""SELECT ended.position, found.line FROM events AS ended, LATERAL (
               SELECT type, line FROM events
               WHERE house = $1 AND {in_stream("ended.stream")} AND position < ended.position AND NOT secret
                 AND type || '' IN ('draw.thrown', 'round.opened')
               ORDER BY position DESC LIMIT 1) AS found
           WHERE ended.house = $1 AND ended.position = ANY($2::bigint[]) AND found.type = 'draw.thrown'""",
        house,
        ends,
    )
    return {row["position"]: row["line"] for row in rows}


async def balances_at(
    connection: Connection, house: str, asked: Sequence[tuple[str, int]]
) -> dict[tuple[str, int], int]:
    """What each player had just after each position."""
    rows = await connection.fetch(
        """SELECT asked.*, coalesce((SELECT balance FROM entries
                                     WHERE house = $1 AND player = asked.player AND position <= asked.position
                                       AND balance IS NOT NULL ORDER BY position DESC LIMIT 1), 0)
           FROM unnest($2::text[], $3::bigint[]) AS asked (player, position)""",
        house,
        [player for player, _ in asked],
        [position for _, position in asked],
    )
    return {(player, position): balance for player, position, balance in rows}
