"""For the accountant: revenue by table, the cage report, a date read whole, and a month's pack."""

from datetime import timedelta
from typing import get_args

from litestar import get, post
from litestar.params import FromPath

from bryony_domain.ledger.accounts import Tender
from bryony_service.reports.closes import sections
from bryony_service.usecases import accounting, cage_report, pack, reports, tables, trails
from bryony_service.web.console.guards import staff
from bryony_service.web.console.pages.accounts import chosen_date, chosen_dates
from bryony_service.web.console.visit import Form, Reply, Visiting

ENTRIES_LISTED = 500
ROUNDS_LISTED = 50


@get("/accounts/revenue", guards=staff(accounting.get_revenue_report))
async def revenue(visit: Visiting) -> Reply:
    day = chosen_date(visit)
    report = await accounting.get_revenue_report(visit.call, accounting.RevenueQuery(day=str(day)))
    month = {"from": str(day.replace(day=1)), "to": str(day + timedelta(1))}
    return visit.render("revenue.html", report=report, month=month)


@get("/accounts/cage", guards=staff(cage_report.get_cage_report))
async def cage(visit: Visiting) -> Reply:
    first, last = chosen_dates(visit)
    days = {"from": str(first), "to": str(last + timedelta(1))}
    asked = days | visit.query.given("cashier", "till", "tender")
    report = whole = await cage_report.get_cage_report(
        visit.call, visit.query.into(cage_report.CageReportQuery, **days)
    )
    if asked != days:
        report = await cage_report.get_cage_report(visit.call, visit.query.into(cage_report.CageReportQuery, **asked))
    entries = report.entries[-ENTRIES_LISTED:]
    await visit.learn_names(whole.rows, entries, asked)
    return visit.render(
        "cage_report.html",
        first=first,
        last=last,
        report=report,
        entries=entries,
        asked=asked,
        cashiers=sorted({row.cashier for row in whole.rows} | set(visit.query.given("cashier").values())),
        tills=sorted({row.till for row in whole.rows if row.till} | set(visit.query.given("till").values())),
        tenders=get_args(Tender),
    )


@get("/accounts/month", guards=staff(pack.get_pack))
async def month_end(visit: Visiting) -> Reply:
    played = await reports.get_edge_report(visit.call, reports.EdgeQuery(by="month"))
    wins = {row.month: row for row in played.rows}
    months = [pack.PackQuery(month) for month in await accounting.list_months(visit.call)]
    accounts = (await accounting.list_journal_accounts(visit.call)).accounts
    return visit.render("month_end.html", months=months, wins=wins, accounts=accounts)


@post("/accounts/names", guards=staff(accounting.name_journal_accounts))
async def name_accounts(visit: Visiting, form: Form) -> Reply:
    ids = [account.id for account in (await accounting.list_journal_accounts(visit.call)).accounts]
    if not (names := {id: form.text(id) for id in ids if form.changed(id)}):
        return visit.unchanged("/console/accounts/month")
    named = await accounting.name_journal_accounts(visit.call, form.into(accounting.JournalNames, names=names))
    return visit.done(named, "/console/accounts/month", "The summary journal now uses these names.")


@get("/days/{day:str}/whole", guards=staff(accounting.get_whole_date))
async def whole_date(visit: Visiting, day: FromPath[str]) -> Reply:
    whole = await accounting.get_whole_date(visit.call, day, accounting.WholeDateQuery())
    return visit.render("whole_date.html", day=whole, sections=sections(whole.figures))


@get("/audit/rounds", guards=staff(trails.list_rounds))
async def rounds(visit: Visiting) -> Reply:
    least = visit.query.optional_amount("min_win", "The least win") or 0
    filters = visit.query.given("table", "player", "day") | {"min_win": least}
    asked = visit.query.into(trails.RoundQuery, "after", order="newest", limit=ROUNDS_LISTED + 1, **filters)
    found = (await trails.list_rounds(visit.call, asked)).rounds
    await visit.learn_names(found, asked)
    every = await visit.every(tables.list_tables, tables.TableQuery())
    return visit.render(
        "rounds.html",
        rounds=found,
        shown=ROUNDS_LISTED,
        filters=filters,
        tables=[(each.id, each.name) for each in every],
    )
