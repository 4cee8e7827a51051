"""A guest's pages: the lobby, their table, and their purse."""

from typing import Any

from litestar import get, post
from litestar.params import FromPath

from bryony_domain.games.catalogue import GAMES
from bryony_domain.house.players import PERIODS
from bryony_domain.ledger.codes import FORBIDDEN
from bryony_domain.ledger.refusals import Forbidden
from bryony_domain.tables.outside import Outside
from bryony_service.base import clock
from bryony_service.usecases import limits, lookups, outside, tables, witnesses
from bryony_service.web.console.guards import GUEST
from bryony_service.web.console.visit import Form, Reply, Visit, Visiting

LOBBY, PURSE = "/console/play", "/console/play/purse"


def _player(visit: Visit) -> str:
    assert visit.call.actor.player
    return visit.call.actor.player


def _seated_at(visit: Visit) -> tuple[str, ...]:
    return (visit.me and visit.me.tables) or ()


async def _render(visit: Visit, template: str, **context: Any) -> Reply:
    player = _player(visit)
    name, own = (await visit.learn_names(player))[player], await limits.get_limits(visit.call, player)
    return visit.render(f"parlour/{template}", name=name, limits=own, games=GAMES, **context)


@get("/play", guards=GUEST)
async def lobby(visit: Visiting) -> Reply:
    every, own = await visit.every(tables.list_tables, tables.TableQuery()), _seated_at(visit)
    mine = [await tables.get_table(visit.call, id, tables.As()) for id in own]
    others = [table for table in every if table.round and table.id not in own]
    elsewhere = await visit.every(tables.list_tables, tables.TableQuery(game=Outside.id))
    live = (await outside.list_sessions(visit.call, _player(visit))).sessions if elsewhere else []
    sessions = {session.table: session for session in live}
    offered = [game for game in elsewhere if game.status == "open" or game.id in sessions]
    return await _render(visit, "lobby.html", mine=mine, others=others, outside_games=offered, sessions=sessions)


@post("/play/tables/{table:str}/sit", guards=GUEST)
async def sit(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    if table not in _seated_at(visit):
        await tables.take_seat(visit.call, table, tables.SeatRequest(_player(visit)))
    return visit.redirect(f"{LOBBY}/tables/{table}")


@get("/play/tables/{table:str}", guards=GUEST)
async def own_table(visit: Visiting, table: FromPath[str]) -> Reply:
    view = await tables.get_table(visit.call, table, tables.As())
    named = {witness.key: witness.name for witness in (await witnesses.list_witnesses(visit.call)).witnesses}
    return await _render(visit, "table.html", witnesses=named, table=view, now=clock.now())


@get("/play/tables/{table:str}/names", guards=GUEST)
async def neighbours(visit: Visiting, table: FromPath[str]) -> dict[str, str | None]:
    return await lookups.name_neighbours(visit.call, table)


@get("/play/purse", guards=GUEST)
async def purse(visit: Visiting) -> Reply:
    return await _render(visit, "purse.html")


@post("/play/purse/loss-limit", guards=GUEST)
async def limit_losses(visit: Visiting, form: Form) -> Reply:
    period = next((each for each in PERIODS if each == form.text("period")), None)
    asked = form.into(
        limits.LimitsRequest, **{f"{period}_loss" if period else "loss": form.amount("loss", "The limit")}
    )
    try:
        done = await limits.set_limits(visit.call, _player(visit), asked)
    except Forbidden:
        raise FORBIDDEN("You can lower your limit here, but only a manager can raise it.") from None
    return visit.done(done, PURSE, f"Your {period or 'daily'} loss limit is set.")


@post("/play/purse/self-exclusion", guards=GUEST)
async def exclude_self(visit: Visiting, form: Form) -> Reply:
    done = await limits.exclude_player(visit.call, _player(visit), form.into(limits.ExclusionRequest, "days"))
    return visit.done(done, PURSE, "You are excluded, as you asked.")
