"""The cage: finding and registering guests, their coin, and what limits their play."""

from datetime import date, timedelta
from typing import Any

from bryony_domain.house.roles import AUDITORS, CASHIERS, MANAGERS
from bryony_service.web.console.calls import Refused
from bryony_service.web.console.naming import table_names
from bryony_service.web.console.rendering import coins
from bryony_service.web.console.routing import page
from bryony_service.web.console.visit import PAGE_SIZE, Reply, Visit

GUESTS_LISTED = 50
MOVEMENTS_LISTED = 20
STATEMENT_LINES = 1_000
REVERSIBLE = ("cage.bought_in", "cage.cashed_out", "cage.gift_given")

_SAID = {"buy-ins": "Bought in for", "cash-outs": "Cashed out", "gifts": "Gave"}


def _guest(player: str) -> str:
    return f"/console/guests/{player}"


async def find_guests(visit: Visit, limit: int) -> tuple[list[Any], str | None]:
    """Those that the query asks for, and the `after` of the next page if there is one."""
    found = (await visit.get("/players", limit=limit + 1, **visit.query.given("search", "after")))["players"]
    return found[:limit], found[limit - 1]["id"] if len(found) > limit else None


@page("GET", "/cage", by=CASHIERS | AUDITORS)
async def cage(visit: Visit) -> Reply:
    guests, after = await find_guests(visit, GUESTS_LISTED)
    return visit.render("cage.html", guests=guests, after=after, last_day=_day_before(visit.settings["day"]))


def _day_before(day: str) -> str:
    """A day that is closed early is followed by its parts, .02, .03 and so on."""
    when, _, part = day.partition(".")
    if not part:
        return (date.fromisoformat(when) - timedelta(1)).isoformat()
    return when if int(part) == 2 else f"{when}.{int(part) - 1:02}"


@page("POST", "/guests", by=CASHIERS)
async def register(visit: Visit) -> Reply:
    form = visit.form
    name = form.required("name", "The name")
    guest = await visit.post("/players", {"name": name, "ref": form.text("ref"), "house": bool(form.text("house"))})
    return visit.done(_guest(guest["id"]), f"{name} is registered.")


@page("GET", "/guests/{player}", by=CASHIERS | AUDITORS)
async def guest(visit: Visit, player: str) -> Reply:
    return visit.render(
        "guest.html",
        guest=await visit.get(f"/players/{player}"),
        limits=await visit.get(f"/players/{player}/limits"),
        statement=await visit.get(f"/players/{player}/statement", latest="true", limit=MOVEMENTS_LISTED),
        reversible=await reversible(visit, REVERSIBLE, player=player) if visit.may("POST", "/reversals") else [],
        tokens=await visit.every("/tokens", player=player, role="player") if visit.me["role"] == "owner" else [],
        names=table_names(await visit.every("/tables", player=player)),
    )


async def reversible(visit: Visit, types: tuple[str, ...], **filters: str) -> list[Any]:
    """The newest transactions of these types that still stand."""

    async def newest(type: str, limit: int) -> list[Any]:
        events: list[Any] = (await visit.get("/events", type=type, order="newest", limit=limit, **filters))["events"]
        return events

    undone = {event["data"]["original"] for event in await newest("cage.reversed", PAGE_SIZE)}
    found = [event for type in types for event in await newest(type, MOVEMENTS_LISTED)]
    standing = (event for event in found if event["position"] not in undone)
    return sorted(standing, key=lambda event: -event["position"])[:MOVEMENTS_LISTED]


@page("POST", "/guests/{player}/coin/{kind}", by=CASHIERS)
async def move_coin(visit: Visit, player: str, kind: str) -> Reply:
    if kind not in _SAID:
        raise Refused(404, "not_found", "The cage does no such thing.")
    amount = visit.form.amount()
    await visit.post(f"/players/{player}/{kind}", {"amount": amount, "note": visit.form.text("note")})
    return visit.done(_guest(player), f"{_SAID[kind]} {coins(amount)}.")


async def reverse_chosen(visit: Visit, url: str) -> Reply:
    position = visit.form.positive("position", "The transaction")
    await visit.post("/reversals", {"position": position, "reason": visit.form.required("reason", "A reason")})
    return visit.done(url, "The transaction is reversed. Both entries stay in the books.")


@page("POST", "/guests/{player}/reversals", by=MANAGERS)
async def reverse(visit: Visit, player: str) -> Reply:
    return await reverse_chosen(visit, _guest(player))


@page("POST", "/guests/{player}/limits", by=CASHIERS)
async def set_limits(visit: Visit, player: str) -> Reply:
    form, labels = visit.form, {"buy_in": "The limit on buy-ins", "loss": "The limit on losses"}
    # Only what was changed here, so that an old page cannot lift a limit that the guest has set since.
    changed = {
        name: form.number(name, label) for name, label in labels.items() if form.text(name) != form.text(f"was_{name}")
    }
    if not changed:
        return visit.done(_guest(player), "The limits are as they were.")
    await visit.ask("PATCH", f"/players/{player}/limits", changed | form.given("reason"))
    return visit.done(_guest(player), "The limits are set.")


@page("POST", "/guests/{player}/bar", by=MANAGERS)
async def bar(visit: Visit, player: str) -> Reply:
    await visit.post(f"/players/{player}/bar", {"reason": visit.form.required("reason", "A reason")})
    return visit.done(_guest(player), "The guest is barred. They can still finish a round and cash out.")


@page("POST", "/guests/{player}/unbar", by=MANAGERS)
async def unbar(visit: Visit, player: str) -> Reply:
    await visit.post(f"/players/{player}/unbar", visit.form.given("reason"))
    return visit.done(_guest(player), "The bar is lifted.")


@page("POST", "/guests/{player}/self-exclusions", by=CASHIERS)
async def exclude(visit: Visit, player: str) -> Reply:
    await visit.post(f"/players/{player}/self-exclusions", {"days": visit.form.positive("days", "The number of days")})
    return visit.done(_guest(player), "The guest is excluded, at their own wish.")


@page("POST", "/guests/{player}/erasure", by=MANAGERS)
async def erase(visit: Visit, player: str) -> Reply:
    await visit.post(f"/players/{player}/erasure")
    return visit.done(_guest(player), "The name, reference and notes are erased.")


@page("GET", "/guests/{player}/statement", by=CASHIERS | AUDITORS)
async def statement(visit: Visit, player: str) -> Reply:
    period = {"from": visit.time("from"), "to": visit.time("to")}
    asked = {name: at for name, at in period.items() if at} | visit.query.given("after") | {"limit": STATEMENT_LINES}
    return visit.render(
        "statement.html",
        statement=await visit.get(f"/players/{player}/statement", **asked),
        refusals=(await visit.get(f"/players/{player}/refusals", **period))["refusals"],
        period=period,
        asked=asked,
    )
