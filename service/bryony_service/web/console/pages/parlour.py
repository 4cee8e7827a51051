"""A guest's pages: the lobby, their table, and their purse."""

from typing import Any

from bryony_domain.games.catalogue import GAMES
from bryony_service.base import clock
from bryony_service.store import texts
from bryony_service.web.api.replies import encode
from bryony_service.web.console.calls import Refused
from bryony_service.web.console.routing import GUESTS, page
from bryony_service.web.console.visit import Reply, Visit

LOBBY, PURSE = "/console/play", "/console/play/purse"


async def _render(visit: Visit, template: str, **context: Any) -> Reply:
    player = visit.me["player"]
    name, limits = (await visit.names([player]))[player], await visit.get(f"/players/{player}/limits")
    return visit.render(f"parlour/{template}", name=name, limits=limits, games=GAMES, **context)


@page("GET", "/play", by=GUESTS)
async def lobby(visit: Visit) -> Reply:
    tables = [table for table in await visit.every("/tables") if table["round"]]
    mine = [await visit.get(f"/tables/{id}") for id in visit.me["tables"]]
    others = [table for table in tables if table["id"] not in visit.me["tables"]]
    return await _render(visit, "lobby.html", mine=mine, others=others)


@page("POST", "/play/tables/{table}/sit", by=GUESTS)
async def sit(visit: Visit, table: str) -> Reply:
    if table not in visit.me["tables"]:
        await visit.post(f"/tables/{table}/seats", {"player": visit.me["player"]})
    return visit.redirect(f"{LOBBY}/tables/{table}")


@page("GET", "/play/tables/{table}", by=GUESTS)
async def own_table(visit: Visit, table: str) -> Reply:
    return await _render(visit, "table.html", table=await visit.get(f"/tables/{table}"), now=clock.now())


@page("GET", "/play/tables/{table}/names", by=GUESTS)
async def neighbours(visit: Visit, table: str) -> Reply:
    """The names of those at a table, for a guest who sits there. One who only watches learns none."""
    seated = [seat["player"] for seat in (await visit.get(f"/tables/{table}"))["seats"]]
    people = []
    if visit.me["player"] in seated:
        async with visit.house.database.reading() as connection:
            people = await texts.people(connection, visit.house.name, seated)
    names = {person.player: person.name for person in people}
    return Reply(200, encode(names), {b"content-type": b"application/json"})


@page("GET", "/play/purse", by=GUESTS)
async def purse(visit: Visit) -> Reply:
    return await _render(visit, "purse.html")


@page("POST", "/play/purse/loss-limit", by=GUESTS)
async def limit_losses(visit: Visit) -> Reply:
    loss = visit.form.required_number("loss", "The limit")
    try:
        await visit.ask("PATCH", f"/players/{visit.me['player']}/limits", {"loss": loss})
    except Refused as refused:
        if refused.status == 403:
            refused.detail = "You can lower your limit here, but only a manager can raise it."
        raise
    return visit.done(PURSE, "Your daily loss limit is set.")


@page("POST", "/play/purse/self-exclusion", by=GUESTS)
async def exclude_self(visit: Visit) -> Reply:
    await visit.post(
        f"/players/{visit.me['player']}/self-exclusions", {"days": visit.form.positive("days", "The number of days")}
    )
    return visit.done(PURSE, "You are excluded, as you asked.")
