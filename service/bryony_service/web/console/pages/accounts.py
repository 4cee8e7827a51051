"""The accounts: edge against luck, the counts of pockets and faces, and the close of each day."""

from datetime import date, timedelta
from math import hypot
from typing import get_args

from litestar import get, post
from litestar.params import FromPath
from msgspec import Struct

from bryony_domain.games.roulette_mat import RED
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.tables.roundless import ROUNDLESS
from bryony_service.reports.alerts import FaceCount
from bryony_service.reports.closes import sections
from bryony_service.reports.edge import By, EdgeRow
from bryony_service.reports.night import LuckPoint
from bryony_service.usecases import days, games, lookups, reports, tables
from bryony_service.usecases.reporting import DaysQuery, NightQuery, ReportQuery
from bryony_service.web.console.charts import levels_for, luck_chart
from bryony_service.web.console.guards import staff
from bryony_service.web.console.visit import PAGE_SIZE, Form, Reply, Visit, Visiting

ROWS_LISTED = 200
DAYS_LISTED = 62
STANDINGS_LISTED = 10


def chosen_date(visit: Visit, name: str = "day") -> date:
    assert visit.settings
    try:
        day = date.fromisoformat((visit.query.text(name) or visit.settings.day)[:10])
    except ValueError:
        day = date.min
    if not 2000 <= day.year < 3000:
        raise INVALID_REQUEST("A gaming day is a date, such as 2026-12-21.")
    return day


def chosen_dates(visit: Visit) -> tuple[date, date]:
    """The first and the last."""
    first = chosen_date(visit)
    last = chosen_date(visit, "through") if visit.query.text("through") else first
    if last < first:
        raise INVALID_REQUEST("The last day must not come before the first.")
    return first, last


def _exact_play(games: list[EdgeRow]) -> LuckPoint | None:
    """Different games share no round, so their variances add."""
    if not (rows := [row for row in games if row.game not in ROUNDLESS]):
        return None
    rounds, turnover, win = (sum(getattr(row, name) for row in rows) for name in ("rounds", "turnover", "house_win"))
    bands = [row.band for row in rows if row.band is not None]
    band = hypot(*bands) if len(bands) == len(rows) else None
    return LuckPoint("", rounds, turnover, win, win - sum(row.luck for row in rows), band)


@get("/accounts", guards=staff(reports.get_edge_report))
async def accounts(visit: Visiting) -> Reply:
    call, query, (day, through) = visit.call, visit.query, chosen_dates(visit)
    scope, by = query.given("players", "table"), query.text("by") or "game"
    night, tonight = {"from": str(day), "to": str(through + timedelta(1))}, scope | {"day": str(day)}
    edge, points = scope | night | {"by": by}, []
    if day == through:
        # One night by day or by month would be one row, so those breakdowns look back instead.
        since = {"day": day - timedelta(DAYS_LISTED), "month": date(day.year - 1, day.month, 1)}
        edge["from"] = str(since.get(by, day))
        points = (await reports.get_luck_report(call, query.into(NightQuery, **tonight))).points
        so_far = points[-1] if points else None
    else:
        tonight = scope | night
        so_far = _exact_play((await reports.get_edge_report(call, query.into(reports.EdgeQuery, **tonight))).rows)
    best = query.into(reports.StandingsQuery, limit=STANDINGS_LISTED, **tonight)
    return visit.render(
        "accounts.html",
        day=str(day),
        by=by,
        groupings=get_args(By),
        so_far=so_far,
        through=str(through),
        chart=luck_chart(points, visit.zone) if points else None,
        rows=(await reports.get_edge_report(call, query.into(reports.EdgeQuery, limit=ROWS_LISTED + 1, **edge))).rows,
        shown=ROWS_LISTED,
        totals=(await reports.get_house_report(call, query.into(DaysQuery, **night))).totals,
        standings=(await reports.get_standings(call, best)).standings,
        tables={table.id: table.name for table in await visit.every(tables.list_tables, tables.TableQuery(all=True))},
        queries={"edge": edge, "night": night, "day": tonight},
    )


@get("/accounts/counts", guards=staff(reports.get_face_counts))
async def counts(visit: Visiting) -> Reply:
    with_dice = {game.id for game in games.list_games().games if not game.deck}
    every = await visit.every(tables.list_tables, tables.TableQuery())
    offered = {table.id: table.name for table in every if table.game in with_dice}
    dice: dict[str, list[FaceCount]] = {}
    if table := visit.query.text("table") or next(iter(offered), None):
        for face in (
            await reports.get_face_counts(visit.call, visit.query.into(reports.FacesQuery, table=table))
        ).faces:
            dice.setdefault(face.die, []).append(face)
    alerts = (await reports.get_alerts(visit.call, ReportQuery())).alerts
    return visit.render(
        "counts.html",
        tables=offered,
        table=table,
        dice=[(die, faces, levels_for(0, max(face.count for face in faces))) for die, faces in dice.items()],
        red=RED,
        alerts=[alert for alert in alerts if (alert.kind, alert.table) == ("bias", table)],
    )


@get("/days", guards=staff(days.list_days))
async def gaming_days(visit: Visiting) -> Reply:
    end = chosen_date(visit) + timedelta(1)
    first = end - timedelta(DAYS_LISTED)
    closed = await days.list_days(visit.call, days.DayPage(first_day=str(first), end_day=str(end), limit=PAGE_SIZE))
    before = await days.list_days(visit.call, days.DayPage(end_day=str(first), limit=1))
    return visit.render(
        "days.html",
        days=[await days.get_day(visit.call, days.CURRENT, days.DayQuery()), *reversed(closed.days)],
        earlier=first - timedelta(1) if before.days else None,
    )


@get("/days/{day:str}", guards=staff(days.get_day))
async def day_sheet(visit: Visiting, day: FromPath[str]) -> Reply:
    found = await days.get_day(visit.call, day, days.DayQuery())
    noted = [count.position for count in found.counts] + ([found.position] if found.closed_at else [])
    await visit.learn_names(found)
    notes = await lookups.get_notes(visit.call, noted)
    return visit.render("day.html", day=found, sections=sections(found.figures), notes=notes)


@post("/days/{day:str}/close", guards=staff(days.close_day))
async def close_day(visit: Visiting, form: Form, day: FromPath[str]) -> Reply:
    closed = await days.close_day(visit.call, day, form.into(days.Closing, "note"))
    said = "The day is closed. Count the cash, then print this sheet."
    return visit.done(closed, f"/console/days/{closed.value.day}", said)


class _Told(Struct):
    difference: int | None = None
    """A blind count's answer has none."""


@post("/counts", guards=staff(days.count_cash))
async def count_cash(visit: Visiting, form: Form) -> Reply:
    day = form.id("day", "The gaming day")
    count = await days.count_cash(visit.call, day, form.into(days.Count, "note", amount=form.amount()))
    back = f"/console/days/{day}" if visit.may(days.get_day) else "/console/cage"
    if count.waiting or (over := count.read(_Told).difference) is None:
        return visit.done(count, back, "The count is recorded.")
    verdict = "exact" if not over else f"{visit.money.write(abs(over))} {'over' if over > 0 else 'short'}"
    return visit.done(count, back, f"The count is recorded: the cash is {verdict}.")
