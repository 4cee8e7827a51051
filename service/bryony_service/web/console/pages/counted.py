"""A counted table: opening it, its counts, and the ratings of its guests."""

from litestar import get, post
from litestar.params import FromPath

from bryony_domain.tables.counted import CountedKind
from bryony_service.usecases import counted, lookups, players, reports, tables, transactions
from bryony_service.web.console.guards import staff
from bryony_service.web.console.pages.approvals import requests_about
from bryony_service.web.console.table_options import EDGE, table_url
from bryony_service.web.console.visit import Form, Reply, Visit, Visiting

GUESTS_OFFERED = 8
LISTED = 50
DAYS_LISTED = 14


@get("/counted", guards=staff(tables.open_table))
async def counted_form(visit: Visiting) -> Reply:
    return visit.render("open_counted.html", edge=EDGE)


@post("/counted", guards=staff(tables.open_table))
async def open_counted(visit: Visiting, form: Form) -> Reply:
    bank, options = form.amount("bank", "The opener"), {"edge": EDGE.read(form)}
    opened = await tables.open_table(
        visit.call, form.into(tables.TableRequest, "name", game=CountedKind.id, bank=bank, options=options)
    )
    return visit.done(opened, table_url(opened.value.id), "The table is open.")


async def counted_page(visit: Visit, table: tables.TableEntry) -> Reply:
    call, entries, nights, days = visit.call, [], [], []
    if visit.may(reports.get_edge_report):
        asked = transactions.CageQuery(table=table.id, order="newest", limit=LISTED)
        entries = (await transactions.list_cage_transactions(call, asked)).transactions
        nights = (await reports.get_edge_report(call, reports.EdgeQuery(by="day", table=table.id))).rows
        days = await lookups.list_recent_days(call)
    await visit.learn_names(entries)
    nights = nights[::-1][:DAYS_LISTED]
    return visit.render(
        "counted.html",
        table=table,
        entries=entries,
        nights=nights,
        days=days,
        edge=EDGE,
        requests=await requests_about(visit, table.id),
    )


@get("/counted/guests", guards=staff(counted.rate_player))
async def offer_rated(visit: Visiting) -> Reply:
    asked = visit.query.into(players.PlayerQuery, "search", limit=GUESTS_OFFERED)
    found = (await players.list_players(visit.call, asked)).players if asked.search else []
    return visit.render("rated_guests.html", search=asked.search, guests=found)


@post("/tables/{table:str}/counts", guards=staff(counted.count_table))
async def count_table(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    found = {name: form.optional_amount(name, f"The {name}") for name in ("closer", "drop")}
    done = await counted.count_table(visit.call, table, form.into(counted.TableCount, "day", "note", **found))
    win = 0 if done.waiting else done.value.win
    said = f"The count is entered: it {'adds' if win >= 0 else 'takes'} {visit.money.write(abs(win))}"
    return visit.done(done, table_url(table), f"{said} {'to' if win >= 0 else 'from'} the table’s win.")


@post("/tables/{table:str}/ratings", guards=staff(counted.rate_player))
async def rate_guest(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    play = {"average_bet": form.amount("average_bet", "The average bet"), "rounds": form.number("rounds", "The rounds")}
    asked = form.into(counted.Rating, "day", player=form.id("player", "The guest"), **play)
    return visit.done(await counted.rate_player(visit.call, table, asked), table_url(table), "The rating is entered.")
