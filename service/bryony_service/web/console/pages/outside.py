"""An outside game: opening it, its provider's tokens, its transactions, and a guest's sessions at it."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath

from bryony_domain.tables.outside import Outside
from bryony_service.usecases import days, lookups, outside, reports, tables, tokens
from bryony_service.usecases.outside_transactions import OutsideQuery, list_outside_transactions
from bryony_service.web.console.guards import GUEST, staff
from bryony_service.web.console.pages.approvals import requests_about
from bryony_service.web.console.pages.staff import new_token
from bryony_service.web.console.table_options import OF_OUTSIDE, table_url
from bryony_service.web.console.visit import Form, Reply, Visit, Visiting

LISTED = 50
DAYS_LISTED = 14


@get("/outside", guards=staff(tables.open_table))
async def outside_form(visit: Visiting) -> Reply:
    return visit.render("open_outside.html", options=OF_OUTSIDE)


@post("/outside", guards=staff(tables.open_table))
async def open_outside(visit: Visiting, form: Form) -> Reply:
    options = {option.name: option.read(form) for option in OF_OUTSIDE}
    asked = form.into(tables.TableRequest, "name", game=Outside.id, options=options)
    opened = await tables.open_table(visit.call, asked)
    return visit.done(opened, table_url(opened.value.id), "The table is open. Its provider now needs a token.")


async def outside_page(visit: Visit, table: tables.TableEntry) -> Reply:
    books = await _books_of(visit, table.id) if visit.may(list_outside_transactions) else {}
    requests = await requests_about(visit, table.id)
    return visit.render("outside.html", table=table, options=OF_OUTSIDE, requests=requests, **books)


async def _books_of(visit: Visit, table: str) -> dict[str, Any]:
    call, filters = visit.call, visit.query.given("ref", "round", "unsettled")
    if label := visit.query.text("day"):
        day = await days.get_day(call, label, days.DayQuery())
        filters |= {"from": day.opened_at} | ({"to": day.closed_at} if day.closed_at else {})
    asked = visit.query.into(OutsideQuery, "after", order="newest", limit=LISTED + 1, **filters)
    found = (await list_outside_transactions(call, table, asked)).transactions
    await visit.learn_names(found)
    nights = (await reports.get_edge_report(call, reports.EdgeQuery(by="day", table=table))).rows
    providers = await visit.every(tokens.list_tokens, tokens.TokenQuery(role="provider"))
    return {
        "transactions": found[:LISTED],
        "more": len(found) > LISTED,
        "filters": filters,
        "days": await lookups.list_recent_days(call),
        "nights": nights[::-1][:DAYS_LISTED],
        "providers": [token for token in providers if token.table == table and not token.revoked],
    }


@post("/tables/{table:str}/providers", guards=staff(tokens.issue_token))
async def issue_to_provider(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    asked = form.into(tokens.TokenRequest, "name", role="provider", table=table)
    return visit.show_once("provider_token.html", token=await new_token(visit, asked), name=asked.name, table=table)


@post("/tables/{table:str}/providers/{token:str}/revoke", guards=staff(tokens.revoke_token))
async def revoke_provider(visit: Visiting, form: Form, table: FromPath[str], token: FromPath[str]) -> Reply:
    done = await tokens.revoke_token(visit.call, token, tokens.RevocationQuery())
    return visit.done(done, table_url(table), "The token is revoked.")


@post("/play/games/{table:str}/start", guards=GUEST)
async def start_session(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    asked = form.into(outside.SessionRequest, "minutes", player=visit.call.actor.player)
    done = await outside.start_session(visit.call, table, asked)
    return visit.done(done, "/console/play", "The game may now take your bets.")


@post("/play/games/{table:str}/end", guards=GUEST)
async def end_session(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    done = await outside.end_session(visit.call, table, visit.call.actor.player or "")
    return visit.done(
        done, "/console/play", "The game can take no more of your bets. What it owes you will still come."
    )
