"""A player's own history: what moved their coin, and what was refused them."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from bryony_service.postgres.database import Connection

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)

# A lost round moves nothing, but its result belongs on a statement.
_MOVEMENTS = """entries, LATERAL (SELECT type, line FROM events
                                  WHERE house = $1 AND position = entries.position LIMIT 1) AS event
    WHERE house = $1 AND player = $2
      AND (balance IS NOT NULL OR type IN ('round.settled', 'round.voided', 'round.resettled'))"""


async def movements(
    connection: Connection, house: str, player: str, after: int, through: int, limit: int
) -> list[tuple[bytes, int | None]]:
    """Each event's line, with the balance after it if that moved."""
    rows = await connection.fetch(
        f"SELECT line, balance FROM {_MOVEMENTS} AND position > $3 AND position <= $4 ORDER BY position LIMIT $5",
        house,
        player,
        after,
        through,
        limit,
    )
    return [(line, balance) for line, balance in rows]


async def before_the_latest(connection: Connection, house: str, player: str, through: int, count: int) -> int:
    """The position after which the last `count` movements come."""
    position: int | None = await connection.fetchval(
        f"SELECT position FROM {_MOVEMENTS} AND position <= $3 ORDER BY position DESC OFFSET $4 LIMIT 1",
        house,
        player,
        through,
        count,
    )
    return position or 0


class StoredRefusal(NamedTuple):
    at: datetime
    key: bytes
    actor: str
    request: str
    answer: bytes

    @property
    def id(self) -> str:
        """Says where the list stands, so that it still serves as `after` once its row has been forgotten."""
        return f"ref_{(self.at - _EPOCH) // _MICROSECOND:014x}{self.key.hex()}"


async def refusals(
    connection: Connection,
    house: str,
    player: str,
    start: datetime | None,
    end: datetime | None,
    after: str | None,
    limit: int,
) -> list[StoredRefusal]:
    at, key = (_EPOCH + int(after[4:18], 16) * _MICROSECOND, bytes.fromhex(after[18:])) if after else (_EPOCH, b"")
    rows = await connection.fetch(
        """SELECT at, key, actor, request, answer FROM requests
           WHERE house = $1 AND player = $2 AND at >= $3 AND at < coalesce($4::timestamptz, 'infinity')
             AND (at, key) > ($5, $6)
           ORDER BY at, key LIMIT $7""",
        house,
        player,
        max(at, start or at),
        end,
        at,
        key,
        limit,
    )
    return [StoredRefusal(*row) for row in rows]
