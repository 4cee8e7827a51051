"""A table: opening it, dealing at it, and a manager's hand on it."""

from typing import Any

from bryony_domain.house.roles import DEALERS, MANAGERS, STAFF
from bryony_service.web.console.calls import Refused
from bryony_service.web.console.naming import guests_in, table_name
from bryony_service.web.console.rendering import coins
from bryony_service.web.console.routing import page
from bryony_service.web.console.table_options import options_of
from bryony_service.web.console.visit import Reply, Visit

GUESTS_OFFERED = 8

_STATUS_WORDS = {
    "open": "The table is open.",
    "paused": "The table is paused. What is staked already will be played out.",
    "closing": "The table will close once nothing is in play.",
    "closed": "The table is closed, and its bank and rake are in the vault.",
}


def _at(table: str) -> str:
    return f"/console/tables/{table}"


async def _game(visit: Visit, id: str) -> Any:
    for game in (await visit.get("/v1/games"))["games"]:
        if game["id"] == id:
            return game
    raise Refused(404, "game_not_found", "The house has no such game.")


@page("GET", "/open", by=MANAGERS)
async def choose_game(visit: Visit) -> Reply:
    games, controls = await visit.get("/v1/games"), await visit.get("/controls")
    return visit.render("games.html", games=games["games"], off=controls["games_off"])


@page("GET", "/open/{id}", by=MANAGERS)
async def opening_form(visit: Visit, id: str) -> Reply:
    game = await _game(visit, id)
    return visit.render("open_table.html", game=game, options=options_of(game))


@page("POST", "/open/{id}", by=MANAGERS)
async def open_table(visit: Visit, id: str) -> Reply:
    form = visit.form
    options = {option.name: option.read(form) for option in options_of(await _game(visit, id))}
    asked = {"game": id, "bank": form.number("bank", "The bank") or 0, "options": options}
    opened = await visit.post("/tables", asked | form.given("name", "chance"))
    return visit.done(_at(opened["id"]), _STATUS_WORDS["open"])


@page("GET", "/tables/{table}", by=STAFF)
async def table_page(visit: Visit, table: str) -> Reply:
    view = await visit.get(f"/tables/{table}")
    entry = next(each for each in await visit.every("/tables", game=view["game"]) if each["id"] == table)
    last = await visit.get(f"/rounds/{view['last_round']}") if view["last_round"] else None
    game = await _game(visit, view["game"])
    return visit.render(
        "table.html",
        view=view,
        table=entry,
        title=table_name(entry),
        game=game,
        options=options_of(game),
        last=last,
        names=await guests_in(visit, view, last and last["results"]),
    )


@page("GET", "/tables/{table}/guests", by=DEALERS)
async def offer_guests(visit: Visit, table: str) -> Reply:
    search = visit.query.text("search")
    guests = (await visit.get("/players", search=search, limit=GUESTS_OFFERED + 1))["players"] if search else []
    return visit.render("table_guests.html", table=table, search=search, guests=guests, shown=GUESTS_OFFERED)


@page("POST", "/tables/{table}/seats", by=DEALERS)
async def seat(visit: Visit, table: str) -> Reply:
    player = visit.form.id("player", "The guest")
    seated = await visit.post(f"/tables/{table}/seats", {"player": player})
    return visit.done(_at(table), f"{(await visit.names([player]))[player]} has seat {seated['seat']}.")


@page("POST", "/tables/{table}/retire", by=DEALERS)
async def retire(visit: Visit, table: str) -> Reply:
    await visit.ask("DELETE", f"/tables/{table}/seats/{visit.form.id('player', 'The guest')}")
    return visit.done(_at(table), "The seat is free.")


@page("POST", "/tables/{table}/deal", by=DEALERS)
async def deal(visit: Visit, table: str) -> Reply:
    await visit.post(f"/tables/{table}/deal", {"round": visit.form.id("round", "The round")})
    return visit.done(_at(table), "Betting has been closed.")


@page("POST", "/tables/{table}/status/{change}", by=MANAGERS)
async def change_status(visit: Visit, table: str, change: str) -> Reply:
    if change not in ("pause", "resume", "close", "reopen"):
        raise Refused(404, "not_found", "A table can be paused, resumed, closed or reopened.")
    bank = {"bank": visit.form.number("bank", "The bank") or 0} if change == "reopen" else {}
    changed = await visit.post(f"/tables/{table}/{change}", visit.form.given("reason") | bank)
    return visit.done(_at(table), _STATUS_WORDS[changed["status"]])


@page("POST", "/tables/{table}/fills", by=MANAGERS)
async def fill(visit: Visit, table: str) -> Reply:
    filled = await visit.post(f"/tables/{table}/fills", {"amount": visit.form.amount()})
    return visit.done(_at(table), f"The bank is filled, and holds {coins(filled['balance'])}.")


@page("POST", "/tables/{table}/credits", by=MANAGERS)
async def credit(visit: Visit, table: str) -> Reply:
    amount = visit.form.amount()
    await visit.post(f"/tables/{table}/credits", {"amount": amount} | visit.form.given("account"))
    return visit.done(_at(table), f"Sent {coins(amount)} to the vault.")


@page("POST", "/tables/{table}/options", by=MANAGERS)
async def change_options(visit: Visit, table: str) -> Reply:
    game = await _game(visit, (await visit.get(f"/tables/{table}"))["game"])
    options = {option.name: option.read(visit.form) for option in options_of(game)}
    await visit.ask("PATCH", f"/tables/{table}", {"options": options} | visit.form.given("name", "reason"))
    return visit.done(_at(table), "The change holds from the next round that anyone enters.")
