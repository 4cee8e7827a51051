"""A table: opening it, dealing at it, and a manager's hand on it."""

from litestar import get, post
from litestar.exceptions import NotFoundException
from litestar.params import FromPath

from bryony_service.base import clock
from bryony_service.base.codes import GAME_NOT_FOUND
from bryony_service.usecases import cage, controls, games, pit, play, players, rounds, tables, witnesses
from bryony_service.usecases.fields import Explained
from bryony_service.web.console.guards import staff
from bryony_service.web.console.pages.approvals import requests_about
from bryony_service.web.console.pages.counted import counted_page
from bryony_service.web.console.pages.outside import outside_page
from bryony_service.web.console.rendering import as_json
from bryony_service.web.console.table_options import EDGE, OF_OUTSIDE, options_of, table_url
from bryony_service.web.console.visit import Form, Reply, Visiting

GUESTS_OFFERED = 8

_WITHOUT_ROUNDS = {"counted": counted_page, "outside": outside_page}
_THEIR_CHANGES = {
    "counted": ([EDGE], "The table is changed. Earlier ratings keep the edge that they had."),
    "outside": (OF_OUTSIDE, "The table is changed."),
}
_CHANGES = {"pause": pit.pause_table, "resume": pit.resume_table, "close": pit.close_table}
_STATUS_WORDS = {
    "open": "The table is open.",
    "paused": "The table is paused. What is staked already will be played out.",
    "closing": "The table will close once nothing is in play.",
    "closed": "The table is closed, and its bank and rake are in the vault.",
}


def _game(id: str) -> games.GameEntry:
    if (game := next((game for game in games.list_games().games if game.id == id), None)) is None:
        raise GAME_NOT_FOUND("The house has no such game.")
    return game


def _last_throw(round: rounds.RoundRecord) -> list[int] | None:
    """As it stands, after any correction."""
    throws = (event for event in reversed(as_json(round.events)) if event["type"] in ("draw.thrown", "round.corrected"))
    return next((event["data"]["faces"] for event in throws), None) if round.phase == "settled" else None


@get("/open", guards=staff(tables.open_table))
async def choose_game(visit: Visiting) -> Reply:
    off = (await controls.get_controls(visit.call)).games_off
    return visit.render("games.html", games=games.list_games().games, off=off)


@get("/open/{id:str}", guards=staff(tables.open_table))
async def opening_form(visit: Visiting, id: FromPath[str]) -> Reply:
    serving = [(it.id, it.name) for it in (await witnesses.list_witnesses(visit.call)).witnesses if not it.dismissed]
    return visit.render("open_table.html", game=_game(id), options=options_of(_game(id)), witnesses=serving)


@post("/open/{id:str}", guards=staff(tables.open_table))
async def open_table(visit: Visiting, form: Form, id: FromPath[str]) -> Reply:
    # What was left alone takes the rules' own default, which depends on the kind of chance.
    options = {each.name: each.read(form) for each in options_of(_game(id)) if form.changed(f"option.{each.name}")}
    bank = form.optional_amount("bank", "The bank") or 0
    asked = form.into(tables.TableRequest, "name", "chance", "witness", game=id, bank=bank, options=options)
    opened = await tables.open_table(visit.call, asked)
    return visit.done(opened, table_url(opened.value.id), _STATUS_WORDS["open"])


@get("/tables/{table:str}", guards=staff(tables.get_table))
async def table_page(visit: Visiting, table: FromPath[str]) -> Reply:
    entry = await tables.get_table_entry(visit.call, table)
    if entry.game in _WITHOUT_ROUNDS:
        return await _WITHOUT_ROUNDS[entry.game](visit, entry)
    view = await tables.get_table(visit.call, table, tables.As())
    last = await rounds.get_round(visit.call, view.last_round) if view.last_round else None
    await visit.learn_names(view, entry, last and last.results)
    return visit.render(
        "table.html",
        view=view,
        table=entry,
        game=_game(view.game),
        options=options_of(_game(view.game)),
        last=last,
        last_throw=last and _last_throw(last),
        requests=await requests_about(visit, table),
        now=clock.now(),
    )


@get("/tables/{table:str}/guests", guards=staff(tables.take_seat))
async def offer_guests(visit: Visiting, table: FromPath[str]) -> Reply:
    asked = visit.query.into(players.PlayerQuery, "search", limit=GUESTS_OFFERED + 1)
    found = (await players.list_players(visit.call, asked)).players if asked.search else []
    return visit.render("table_guests.html", table=table, search=asked.search, guests=found, shown=GUESTS_OFFERED)


@post("/tables/{table:str}/seats", guards=staff(tables.take_seat))
async def seat(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    player = form.id("player", "The guest")
    seated = await tables.take_seat(visit.call, table, tables.SeatRequest(player))
    return visit.done(
        seated, table_url(table), f"{(await visit.learn_names(player))[player]} has seat {seated.value.seat}."
    )


@post("/tables/{table:str}/retire", guards=staff(tables.retire))
async def retire(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    done = await tables.retire(visit.call, table, form.id("player", "The guest"))
    return visit.done(done, table_url(table), "The seat is free.")


@post("/tables/{table:str}/deal", guards=staff(play.deal))
async def deal(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    done = await play.deal(visit.call, table, play.DealRequest(form.id("round", "The round")))
    return visit.done(done, table_url(table), "Betting has been closed.")


@post("/tables/{table:str}/status/{change:str}", guards=staff(pit.pause_table))
async def change_status(visit: Visiting, form: Form, table: FromPath[str], change: FromPath[str]) -> Reply:
    if change == "reopen":
        bank = form.optional_amount("bank", "The bank") or 0
        done = await pit.reopen_table(visit.call, table, form.into(pit.Reopening, "reason", bank=bank))
    elif change in _CHANGES:
        done = await _CHANGES[change](visit.call, table, form.into(Explained, "reason"))
    else:
        raise NotFoundException
    return visit.done(done, table_url(table), _STATUS_WORDS[done.value.status])


@post("/tables/{table:str}/fills", guards=staff(cage.fill_bank))
async def fill(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    done = await cage.fill_bank(visit.call, table, form.into(cage.Coins, amount=form.amount()))
    said = "" if done.waiting else f"The bank is filled, and holds {visit.money.write(done.value.balance)}."
    return visit.done(done, table_url(table), said)


@post("/tables/{table:str}/credits", guards=staff(cage.credit_vault))
async def credit(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    asked = form.into(cage.Credit, "account", amount=form.amount())
    done = await cage.credit_vault(visit.call, table, asked)
    return visit.done(done, table_url(table), f"Sent {visit.money.write(asked.amount)} to the vault.")


@post("/tables/{table:str}/options", guards=staff(pit.change_table))
async def change_options(visit: Visiting, form: Form, table: FromPath[str]) -> Reply:
    game = (await tables.get_table_entry(visit.call, table)).game
    offered, said = _THEIR_CHANGES.get(game) or (options_of(_game(game)), None)
    options = {each.name: each.read(form) for each in offered if form.changed(f"option.{each.name}")}
    name = form.required("name", "The name") if form.changed("name") else None
    if not options and not name:
        return visit.unchanged(table_url(table))
    done = await pit.change_table(visit.call, table, form.into(pit.TableChange, "reason", name=name, options=options))
    said = said or ("The change holds from the next round that anyone enters." if options else "The table is renamed.")
    return visit.done(done, table_url(table), said)
