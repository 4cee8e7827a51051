"""Reports. Each says which position it reflects."""

from collections.abc import AsyncGenerator
from typing import Literal

from msgspec import Struct, field

from bryony_domain.edge.alerts import Alert, alerts
from bryony_domain.edge.figures import EdgeFigures
from bryony_domain.house.currency import COIN, Currency, currency
from bryony_domain.house.day import DAY_NOT_FOUND, DAY_OPEN
from bryony_domain.house.ordinary_accounts import naming
from bryony_domain.house.roles import AUDITORS, CLIENTS, MANAGERS
from bryony_domain.tables.table import find_table
from bryony_service.base import clock
from bryony_service.base.answers import Answer
from bryony_service.base.codes import POSITION_BEYOND_LOG
from bryony_service.base.pacing import paced
from bryony_service.node.house import Done
from bryony_service.projections.cursors import snapshot
from bryony_service.reports import edge, night, summary
from bryony_service.reports.alerts import FaceCount, face_counts, raised_monitors
from bryony_service.reports.balances import journal_text, past_balances, trial_balance
from bryony_service.reports.hledger import Journal
from bryony_service.reports.spreadsheet import of_report
from bryony_service.store import texts
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Id, Limit, Position
from bryony_service.usecases.reporting import (
    MAX_ROWS,
    Day,
    DayOrRange,
    DayRange,
    DaysQuery,
    NightQuery,
    ReportQuery,
    catch_up,
    days_in_log,
    require_dates,
    require_day,
    require_few,
    require_in_log,
    table_names,
)


class EdgeQuery(DaysQuery, frozen=True, kw_only=True):
    by: edge.By = "game"
    game: Id | None = None
    table: Id | None = None
    players: edge.Players = "all"
    limit: Limit | None = None
    after: Id | None = None


class EdgeReport(Struct):
    position: int
    rows: list[edge.EdgeRow]


@usecase(by=AUDITORS)
async def get_edge_report(call: Call, query: EdgeQuery) -> EdgeReport:
    """What the house won, against what it could expect to."""
    await catch_up(call, query.min_position)
    house, by = call.house.name, query.by
    scope = edge.Scope(query.players, query.game, query.table, query.first_day, query.end_day)
    async with snapshot(call.house.database, house) as (connection, cursor):
        groups = await edge.groups(connection, house, cursor, by, scope, query.after or "", query.limit or MAX_ROWS + 1)
    require_few(groups)
    names = await _names(call, by, [group.id for group in groups])
    rows = [edge.edge_row(by, group, names.get(group.id)) async for group in paced(groups)]
    return EdgeReport(cursor.position, rows)


async def _names(call: Call, by: edge.By, ids: list[str]) -> dict[str, str | None]:
    if by == "table":
        return await table_names(call, ids)
    if by == "dealer":
        return {**await call.house.query(texts.notes, ids)}
    if by != "player":
        return {}
    return {person.player: person.name for person in await call.house.query(texts.people, ids)}


async def edge_as_csv(report: EdgeReport, query: EdgeQuery) -> bytes:
    return await of_report(edge.NAMED_BY[query.by] + EdgeFigures.__struct_fields__, report.rows)


class HouseReport(Struct):
    position: int
    rows: list[night.HouseRow]
    totals: list[night.HouseRow]
    """The guests', and then the house players'."""


@usecase(by=AUDITORS)
async def get_house_report(call: Call, query: DaysQuery) -> HouseReport:
    """Each day's drop, win and hold, with house players apart from guests."""
    await catch_up(call, query.min_position)
    async with snapshot(call.house.database, call.house.name) as (connection, cursor):
        rows, totals = await night.house_rows(connection, call.house.name, cursor, query.first_day, query.end_day)
    return HouseReport(cursor.position, rows, totals)


class LuckReport(Struct):
    position: int
    day: str | None
    points: list[night.LuckPoint]


@usecase(by=AUDITORS)
async def get_luck_report(call: Call, query: NightQuery) -> LuckReport:
    """The house's win through a night, against its expected win and the band around that."""
    await catch_up(call, query.min_position)
    scope = await query.scope(call)
    async with snapshot(call.house.database, call.house.name) as (connection, cursor):
        points = await night.luck_points(connection, call.house.name, cursor, scope)
    return LuckReport(cursor.position, scope.first_day, points)


class StandingsQuery(NightQuery, frozen=True, kw_only=True):
    first_day: Day | None = field(name="from", default=None)
    """In place of `day`: the first of several gaming days."""
    end_day: Day | None = field(name="to", default=None)
    player: Id | None = None
    """Give this player's standing alone, with their rank among all."""
    players: edge.Players = "guests"
    limit: Limit | None = None
    after: Id | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        DayRange(first_day=self.first_day, end_day=self.end_day)
        if self.day and (self.first_day or self.end_day):
            raise ValueError("Give `day`, or `from` and `to`, but not both")


class Standings(Struct):
    position: int
    day: str | None
    standings: list[night.Standing]


@usecase(by=AUDITORS | CLIENTS)
async def get_standings(call: Call, query: StandingsQuery) -> Standings:
    """Those who have played in a night, or in several, from the greatest winner down."""
    await catch_up(call, query.min_position)
    house, scope = call.house.name, await query.scope(call)
    day, limit = scope.first_day, query.limit or MAX_ROWS + 1
    if query.first_day or query.end_day:
        day, scope = None, scope._replace(first_day=query.first_day or "", end_day=query.end_day or "~")
    async with snapshot(call.house.database, house) as (connection, cursor):
        standings = await night.standings(connection, house, cursor, scope, query.after, limit, query.player)
    require_few(standings)
    return Standings(cursor.position, day, standings)


class Alerts(Struct):
    position: int
    alerts: list[Alert]


@usecase(by=AUDITORS)
async def get_alerts(call: Call, query: ReportQuery) -> Alerts:
    """What a manager should look into now."""
    await catch_up(call, query.min_position)
    async with snapshot(call.house.database, call.house.name) as (connection, cursor):
        monitors = await raised_monitors(connection, call.house.name, cursor)
    found = alerts(monitors, await call.read(lambda books: dict(books.rounds), fresh=False), clock.now())
    return Alerts(cursor.position, found)


class FacesQuery(ReportQuery, frozen=True, kw_only=True):
    table: Id


class Faces(Struct):
    position: int
    faces: list[FaceCount]


@usecase(by=AUDITORS)
async def get_face_counts(call: Call, query: FacesQuery) -> Faces:
    """How often each pocket or face has come up at a table. A secret throw counts once its round has ended."""
    await catch_up(call, query.min_position)
    await call.read(lambda books: find_table(books, query.table), fresh=False)
    async with snapshot(call.house.database, call.house.name) as (connection, cursor):
        faces = await face_counts(connection, call.house.name, cursor, query.table)
    return Faces(cursor.position, faces)


class AccountBalance(Struct):
    account: str
    balance: int


class TrialBalance(Struct):
    position: int
    accounts: list[AccountBalance]


class TrialBalanceQuery(ReportQuery, frozen=True, kw_only=True):
    at: Position | None = None
    """Just after this position, instead of now."""
    day: Day | None = None
    """At this day's close. That of a date is the last of its parts'."""

    def __post_init__(self) -> None:
        require_day("day", self.day)
        if self.day and self.at is not None:
            raise ValueError("Give `at` or `day`, but not both")


@usecase(by=AUDITORS)
async def get_trial_balance(call: Call, query: TrialBalanceQuery) -> TrialBalance:
    """Every account's balance: now, at a position, or at a day's close. They sum to zero."""
    size = await require_in_log(call, query.min_position)
    position = await _close_of(call, query.day) if query.day else query.at
    if position is None:
        position, balances = await trial_balance(call.house.database, call.house.name)
    elif position > size:
        raise POSITION_BEYOND_LOG(f"`at` can be at most {size}, the length of the log.", field="at", limit=size)
    else:
        await catch_up(call, position)
        async with snapshot(call.house.database, call.house.name) as (connection, cursor):
            balances = await past_balances(connection, call.house.name, cursor, position)
    accounts = [AccountBalance(account, balance) for account, balance in balances.items()]
    return TrialBalance(position, accounts)


async def _close_of(call: Call, day: str) -> int:
    days = await days_in_log(call, DayOrRange(day=day))
    after, through = days.span
    if days.first <= days.open_day < days.end:
        raise DAY_OPEN(f"{days.open_day} is still open. Leave `day` out for the balances now.", field="day")
    if after == through:
        raise DAY_NOT_FOUND(f"There is no gaming day {day}. The open one is {days.open_day}.", id=day)
    return through


JournalFormat = Literal["hledger", "csv"]


class JournalQuery(DayRange, frozen=True, kw_only=True):
    decimals: bool = False
    """In the house's currency, as 12.50 EUR, instead of its smallest units."""
    min_position: Position | None = None
    style: Literal["ledger", "summary"] = "ledger"
    """A summary has one entry for each date, in ordinary accounts."""
    format: JournalFormat = "hledger"
    """Only a summary can be CSV."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.format == "csv" and self.style != "summary":
            raise ValueError("`format=csv` needs `style=summary`")


@usecase(by=AUDITORS)
async def get_journal(call: Call, query: JournalQuery) -> tuple[int, AsyncGenerator[bytes, None]]:
    """The books as an hledger journal: every movement and then an assertion of every balance, or a summary."""
    await require_in_log(call, query.min_position)
    database, house = call.house.database, call.house.name
    money = await call.read(currency) if query.decimals else COIN
    if query.style == "summary":
        return await _summary(call, query, money)
    position, balances = await trial_balance(database, house)
    return position, journal_text(database, house, position, balances, Journal(query.first_day, query.end_day, money))


async def _summary(call: Call, query: JournalQuery, money: Currency) -> tuple[int, AsyncGenerator[bytes, None]]:
    require_dates(query.first_day, query.end_day)
    await catch_up(call, query.min_position)
    house, names = call.house.name, await call.read(naming, fresh=False)
    async with snapshot(call.house.database, house) as (connection, cursor):
        books = await summary.summary(connection, house, cursor, query.first_day or "", query.end_day or "~")

    async def text() -> AsyncGenerator[bytes, None]:
        if query.format == "csv":
            yield summary.as_csv(books, house, names, money)
        else:
            yield summary.as_journal(books, house, names, money).encode()

    return books.position, text()


@usecase(by=MANAGERS)
async def rebuild_reports(call: Call) -> Answer[Done]:
    """Build every report again from the log.

    It answers when the new ones are in use, and reflect `position` at least. Until then the old ones answer.
    """
    answer = await call.submit(lambda decider: Done(decider.position))
    await call.house.follower.rebuild(start=not answer.replayed)
    return answer
