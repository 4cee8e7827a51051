"""Alerts and exceptions are found by projections and are no events. This gives each new one its notice."""

from datetime import date, timedelta

from bryony_domain.edge.alerts import alerts
from bryony_service.base import clock
from bryony_service.node.house import House
from bryony_service.projections.cursors import snapshot
from bryony_service.reports.alerts import raised_monitors
from bryony_service.reports.exceptions import exceptions
from bryony_service.reports.notices import Notice, store_raised

DAYS_BACK = 7
_AT_ONCE = 1_000


async def raise_notices(house: House) -> None:
    day, rounds = await house.writer.read(lambda books: (books.house.day, dict(books.rounds)), fresh=False)
    async with snapshot(house.database, house.name) as (connection, cursor):
        monitors = await raised_monitors(connection, house.name, cursor)
        first = (date.fromisoformat(day[:10]) - timedelta(days=DAYS_BACK)).isoformat()
        unreviewed = await exceptions(connection, house.name, cursor, first, "~", True, _AT_ONCE)
    now, found = clock.now(), {}
    for alert in alerts(monitors, rounds, now):
        # One that has no beginning is told again each day that it stands.
        subject = " ".join((alert.kind, alert.table or "", *alert.players, alert.since or day))
        found[subject] = Notice(
            id="",
            type="alert.raised",
            position=0,
            at=now,
            kind=alert.kind,
            table=alert.table,
            players=alert.players or None,
            detail=alert.detail,
        )
    for row in unreviewed:
        found[row.id] = Notice(
            id="",
            type="exception.raised",
            position=0,
            at=now,
            exception=row.id,
            kind=row.kind,
            day=row.day,
            players=tuple(row.players) or None,
            amount=row.amount,
            detail=row.detail,
        )
    if found:
        await house.query(store_raised, found)
