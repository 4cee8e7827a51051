"""Each webhook's row: its place in the feed, its failures, and the lease that lets one node at a time send to it.

Leases run by the database's clock, which all nodes share.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from bryony_service.postgres.database import Connection, Database

LEASE_SECONDS = 15
RAISING_SECONDS = 5
"""How often a webhook that takes alerts or exceptions is looked at, though the log has not grown."""


class WebhookRow(NamedTuple):
    id: str
    url: str
    types: list[str]
    after: str
    delivered_at: datetime | None
    failures: int
    failed_at: datetime | None
    failure: str | None
    leased_until: datetime


_ROW = ", ".join(WebhookRow._fields)


async def insert(
    connection: Connection, house: str, id: str, url: str, origin: str, types: Sequence[str], after: str
) -> None:
    await connection.execute(
        """INSERT INTO webhooks (house, id, url, origin, types, after, checked, leased_until)
           VALUES ($1, $2, $3, $4, $5, $6, 0, now())""",
        *(house, id, url, origin, types, after),
    )


async def delete(connection: Connection, house: str, id: str) -> None:
    await connection.execute("DELETE FROM webhooks WHERE house = $1 AND id = $2", house, id)


async def of_house(connection: Connection, house: str) -> list[WebhookRow]:
    return [
        WebhookRow(*row)
        for row in await connection.fetch(f"SELECT {_ROW} FROM webhooks WHERE house = $1 ORDER BY id", house)
    ]


async def hurry(connection: Connection, house: str, id: str, after: str | None) -> None:
    """End any back-off, and perhaps go back in the feed. A node that is sending keeps its lease."""
    await connection.execute(
        "UPDATE webhooks SET after = least(after, $3), checked = 0 WHERE house = $1 AND id = $2", house, id, after
    )
    # Apart, since Citus refuses now() within a CASE.
    await connection.execute(
        "UPDATE webhooks SET leased_until = now() WHERE house = $1 AND id = $2 AND lease IS NULL", house, id
    )


async def find_due(
    database: Database, origins: Collection[str], raised: Collection[str], limit: int
) -> list[tuple[str, str]]:
    """The house and id of those that may have something to send, the longest waiting first."""
    async with database.reading() as connection:
        rows = await connection.fetch(
            """SELECT house, id FROM webhooks JOIN heads USING (house)
               WHERE origin = ANY($1) AND leased_until <= now()
                 AND (checked < size OR types && $2 AND leased_until <= now() - make_interval(secs => $3))
               ORDER BY leased_until LIMIT $4""",
            *(list(origins), list(raised), RAISING_SECONDS, limit),
        )
    return [(row["house"], row["id"]) for row in rows]


class Lease:
    def __init__(self, database: Database, house: str, id: str, holder: str) -> None:
        self._database = database
        self._key = house, id, holder

    async def _update(self, changes: str, where: str, *arguments: object) -> WebhookRow | None:
        async with self._database.reading() as connection:
            row = await connection.fetchrow(
                f"UPDATE webhooks SET {changes} WHERE house = $1 AND id = $2 AND {where} RETURNING {_ROW}",
                *self._key,
                *arguments,
            )
        return WebhookRow(*row) if row else None

    async def take(self) -> WebhookRow | None:
        return await self._update(
            "lease = $3, leased_until = now() + make_interval(secs => $4)", "leased_until <= now()", LEASE_SECONDS
        )

    async def advance(self, before: str, after: str) -> WebhookRow | None:
        """Note a delivery, and renew the lease. None if it is lost, or the owner has sent the webhook back."""
        return await self._update(
            """after = $5, checked = 0, delivered_at = now(), failures = 0,
               leased_until = now() + make_interval(secs => $6)""",
            "lease = $3 AND after = $4",
            *(before, after, LEASE_SECONDS),
        )

    async def fail(self, why: str, pause: float) -> None:
        await self._update(
            """lease = NULL, leased_until = now() + make_interval(secs => $5), checked = 0,
               failures = failures + 1, failed_at = now(), failure = $4""",
            "lease = $3",
            *(why, pause),
        )

    async def release(self, after: str | None = None, checked: int = 0) -> None:
        """With `checked`, nothing follows `after` up to that size of the log."""
        await self._update(
            "lease = NULL, leased_until = now(), checked = CASE WHEN after = $4 THEN $5::bigint ELSE 0 END",
            "lease = $3",
            *(after, checked),
        )
