"""The accounts: edge against luck, the counts of pockets and faces, and the close of each day."""

from datetime import date, timedelta
from typing import Any, get_args

import msgspec

from bryony_domain.games.roulette_mat import RED
from bryony_domain.house.day import Figures
from bryony_domain.house.roles import AUDITORS, CASHIERS, MANAGERS
from bryony_service.reports.closes import sections
from bryony_service.reports.edge import By
from bryony_service.web.console.charts import levels_for, luck_chart
from bryony_service.web.console.forms import mistake
from bryony_service.web.console.naming import everything_in, table_names
from bryony_service.web.console.rendering import coins
from bryony_service.web.console.routing import page
from bryony_service.web.console.visit import PAGE_SIZE, Reply, Visit

ROWS_LISTED = 200
DAYS_LISTED = 62
STANDINGS_LISTED = 10


def _date(visit: Visit) -> date:
    try:
        day = date.fromisoformat((visit.query.text("day") or visit.settings["day"])[:10])
    except ValueError:
        day = date.min
    if not 2000 <= day.year < 3000:
        raise mistake("A gaming day is a date, such as 2026-12-21.")
    return day


@page("GET", "/accounts", by=AUDITORS)
async def accounts(visit: Visit) -> Reply:
    day, by = _date(visit), visit.query.text("by") or "game"
    scope = visit.query.given("players", "table")
    night = {"from": day, "to": day + timedelta(1)}
    # One night by day would be one row, so that breakdown looks back instead.
    edge = scope | night | {"by": by} | ({"from": day - timedelta(DAYS_LISTED)} if by == "day" else {})
    points = (await visit.get("/reports/luck", day=day, **scope))["points"]
    rows = (await visit.get("/reports/edge", limit=ROWS_LISTED + 1, **edge))["rows"]
    return visit.render(
        "accounts.html",
        day=day.isoformat(),
        by=by,
        groupings=get_args(By),
        so_far=points[-1] if points else None,
        chart=luck_chart(points, visit.zone) if points else None,
        rows=rows,
        shown=ROWS_LISTED,
        totals=(await visit.get("/reports/house", **night))["totals"],
        standings=(await visit.get("/reports/standings", day=day, limit=STANDINGS_LISTED, **scope))["standings"],
        tables=table_names(await visit.every("/tables")),
        queries={"edge": edge, "night": night, "day": scope | {"day": day}},
    )


@page("GET", "/accounts/counts", by=AUDITORS)
async def counts(visit: Visit) -> Reply:
    with_dice = {game["id"] for game in (await visit.get("/v1/games"))["games"] if not game["deck"]}
    tables = table_names(table for table in await visit.every("/tables") if table["game"] in with_dice)
    table = visit.query.text("table") or next(iter(tables), None)
    dice: dict[str, list[Any]] = {}
    for face in (await visit.get("/reports/faces", table=table))["faces"] if table else []:
        dice.setdefault(face["die"], []).append(face)
    return visit.render(
        "counts.html",
        tables=tables,
        table=table,
        dice=[(die, faces, levels_for(0, max(face["count"] for face in faces))) for die, faces in dice.items()],
        red=RED,
        alerts=[
            alert
            for alert in (await visit.get("/reports/alerts"))["alerts"]
            if (alert["kind"], alert["table"]) == ("bias", table)
        ],
    )


@page("GET", "/days", by=AUDITORS)
async def days(visit: Visit) -> Reply:
    until = _date(visit)
    earlier = until - timedelta(DAYS_LISTED)
    closed = (await visit.get("/days", from_=earlier + timedelta(1), to=until + timedelta(1), limit=PAGE_SIZE))["days"]
    return visit.render(
        "days.html",
        days=[await visit.get("/days/current"), *reversed(closed)],
        earlier=earlier if (await visit.get("/days", to=earlier + timedelta(1), limit=1))["days"] else None,
    )


@page("GET", "/days/{day}", by=AUDITORS)
async def day_sheet(visit: Visit, day: str) -> Reply:
    found = await visit.get(f"/days/{day}")
    figures = sections(msgspec.convert(found["figures"], Figures))
    return visit.render("day.html", day=found, sections=figures, names=await everything_in(visit))


@page("POST", "/days/{day}/close", by=MANAGERS)
async def close_day(visit: Visit, day: str) -> Reply:
    closed = await visit.post(f"/days/{day}/close", visit.form.given("note"))
    return visit.done(f"/console/days/{closed['day']}", "The day is closed. Count the cash, then print this sheet.")


@page("POST", "/counts", by=CASHIERS)
async def count_cash(visit: Visit) -> Reply:
    day = visit.form.id("day", "The gaming day")
    count = {"amount": visit.form.required_number("amount", "The amount")} | visit.form.given("note")
    difference = (await visit.post(f"/days/{day}/counts", count))["difference"]
    verdict = "exact" if not difference else f"{coins(abs(difference))} {'over' if difference > 0 else 'short'}"
    back = f"/console/days/{day}" if visit.may("GET", f"/days/{day}") else "/console/cage"
    return visit.done(back, f"The count is recorded: the cash is {verdict}.")
