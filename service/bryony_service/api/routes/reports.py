"""Reports. Each says which position it reflects."""

import asyncio
from datetime import date

from msgspec import Struct, field

from bryony_domain.house.roles import AUDITORS
from bryony_domain.refusals import Invalid
from bryony_service.answers import Unavailable
from bryony_service.api.call import Call
from bryony_service.api.fields import Id, Position, Strict
from bryony_service.api.operations import route
from bryony_service.projections import edge

WAIT_SECONDS = 5


class ReportQuery(Strict, frozen=True, kw_only=True):
    min_position: Position | None = None


async def _log_size(call: Call, query: ReportQuery) -> int:
    size = await call.read(lambda books: books.position)
    if (query.min_position or 0) > size:
        raise Invalid("position_beyond_log", f"`min_position` can be at most {size}, the length of the log.")
    return size


class EdgeQuery(ReportQuery, frozen=True, kw_only=True):
    by: edge.By = "game"
    game: Id | None = None
    table: Id | None = None
    start: date | None = field(name="from", default=None)
    end: date | None = field(name="to", default=None)


class EdgeReport(Struct):
    position: int
    rows: list[edge.EdgeRow]


@route("GET", "/reports/edge", by=AUDITORS)
async def get_edge_report(call: Call, query: EdgeQuery) -> EdgeReport:
    """What the house won, against what it could expect to."""
    await _log_size(call, query)
    try:
        await asyncio.wait_for(asyncio.shield(call.house.follower.reach(query.min_position or 0)), WAIT_SECONDS)
    except TimeoutError:
        raise Unavailable(
            "report_behind", "The report has not reached `min_position` yet. Try again shortly."
        ) from None
    start, end = (day.isoformat() if day else None for day in (query.start, query.end))
    async with call.house.database.reading() as connection:
        return EdgeReport(
            *await edge.report(connection, call.house.name, query.by, query.game, query.table, start, end)
        )


class AccountBalance(Struct):
    account: str
    balance: int


class TrialBalance(Struct):
    position: int
    accounts: list[AccountBalance]


@route("GET", "/reports/trial-balance", by=AUDITORS)
async def get_trial_balance(call: Call, query: ReportQuery) -> TrialBalance:
    """Every account's balance. They sum to zero."""
    await _log_size(call, query)
    async with call.house.database.reading() as connection:
        rows = await connection.fetch(
            "SELECT size, account, balance FROM heads LEFT JOIN balances USING (house) WHERE house = $1 ORDER BY account",
            call.house.name,
        )
    return TrialBalance(rows[0]["size"], [AccountBalance(account, balance) for _, account, balance in rows if account])
