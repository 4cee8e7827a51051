"""An outside game: opening it, its provider's tokens, its transactions, and a guest's sessions at it."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath

from bryony_domain.ledger.refusals import Refusal
from bryony_domain.tables.outside import Outside
from bryony_service.usecases import days, lookups, outside, pit, reports, tables, tokens
from bryony_service.usecases.outside_transactions import OutsideQuery, list_outside_transactions
from bryony_service.web.console.guards import GUEST, staff
from bryony_service.web.console.pages.approvals import requests_about
from bryony_service.web.console.table_options import EDGE, Option
from bryony_service.web.console.visit import Form, Reply, Visit, Visiting

LISTED = 50
DAYS_LISTED = 14

_THRESHOLD = Option(
    "payout_threshold",
    "Payout threshold",
    "Payouts wait for a manager once the game would lose more than this in a day. Blank for never.",
    "integer",
    [],
    None,
    True,
)
_OPTIONS = (EDGE, _THRESHOLD)


def _at(table: str) -> str:
    return f"/console/tables/{table}"


@get("/outside", guards=staff(tables.open_table))
async def outside_form(visit: Visiting) -> Reply:
    return visit.render("open_outside.html", options=_OPTIONS)


@post("/outside", guards=staff(tables.open_table))
async def open_outside(visit: Visiting, form: Form) -> Reply:
    options = {option.name: option.read(form) for option in _OPTIONS}
    asked = form.into(tables.TableRequest, "name", game=Outside.id, options=options)
    opened = await tables.open_table(visit.call, asked)
    return visit.done(opened, _at(opened.value.id), "The table is open. Its provider now needs a token.")


async def outside_page(visit: Visit, table: tables.TableEntry) -> Reply:
    books = await _books_of(visit, table.id) if visit.may(list_outside_transactions) else {}
    requests = await requests_about(visit, table.id)
    return visit.render("outside.html", table=table, options=_OPTIONS, requests=requests, **books)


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


@post("/tables/{table:str}/terms", guards=staff(pit.change_table))
async def change_terms(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    options = {option.name: option.read(form) for option in _OPTIONS if form.changed(f"option.{option.name}")}
    name = form.required("name", "The name") if form.changed("name") else None
    if not options and not name:
        return visit.unchanged(_at(table))
    done = await pit.change_table(visit.call, table, form.into(pit.TableChange, name=name, options=options))
    return visit.done(done, _at(table), "The table is changed.")


@post("/tables/{table:str}/providers", guards=staff(tokens.issue_token))
async def issue_to_provider(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    asked = form.into(tokens.TokenRequest, "name", role="provider", table=table)
    if (token := (await tokens.issue_token(visit.call, asked)).value.token) is None:
        detail = "This token was issued before, and is shown only once. If nobody saw it, revoke it and issue another."
        raise Refusal("shown_once", detail)
    return visit.show_once("provider_token.html", token=token, name=asked.name, table=table)


@post("/tables/{table:str}/providers/{token:str}/revoke", guards=staff(tokens.revoke_token))
async def revoke_provider(visit: Visiting, form: Form, table: FromPath[str], token: FromPath[str]) -> Reply:
    done = await tokens.revoke_token(visit.call, token, tokens.RevocationQuery())
    return visit.done(done, _at(table), "The token is revoked.")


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
