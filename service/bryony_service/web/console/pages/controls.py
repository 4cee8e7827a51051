"""What holds for the whole house: approvals, the vault, the clocks, the games and the gaming day."""

from functools import cache
from zoneinfo import available_timezones

from bryony_domain.house.roles import AUDITORS, CASHIERS, MANAGERS, OWNERS
from bryony_domain.ledger.accounts import VAULT
from bryony_service.web.console.naming import everything_in
from bryony_service.web.console.pages.cage import reverse_chosen, reversible
from bryony_service.web.console.rendering import coins, counted, game_name
from bryony_service.web.console.routing import page
from bryony_service.web.console.visit import Reply, Visit

HERE = "/console/controls"


@page("GET", "/approvals", by=CASHIERS | AUDITORS)
async def approvals(visit: Visit) -> Reply:
    waiting = await visit.every("/approvals")
    return visit.render("approvals.html", approvals=waiting, names=await everything_in(visit, waiting))


@page("POST", "/approvals/{approval}", by=CASHIERS)
async def decide(visit: Visit, approval: str) -> Reply:
    granted = visit.form.required("verdict", "A verdict") == "grant"
    await visit.post(f"/approvals/{approval}/{'grant' if granted else 'decline'}", visit.form.given("reason"))
    return visit.done("/console/approvals", "It is approved, and done." if granted else "It is declined.")


@cache
def _zones() -> list[str]:
    return sorted(zone for zone in available_timezones() if "/" in zone or zone == "UTC")


@page("GET", "/controls", by=AUDITORS)
async def controls(visit: Visit) -> Reply:
    accounts = (await visit.get("/reports/trial-balance"))["accounts"]
    return visit.render(
        "controls.html",
        controls=await visit.get("/controls"),
        games=(await visit.get("/v1/games"))["games"],
        vault=next((account["balance"] for account in accounts if account["account"] == VAULT), 0),
        deposits=await reversible(visit, ("vault.deposited",)),
        waiting=len(await visit.every("/approvals")),
        zones=_zones(),
    )


@page("POST", "/controls/deposits", by=OWNERS)
async def deposit(visit: Visit) -> Reply:
    done = await visit.post("/vault/deposits", {"amount": visit.form.amount()} | visit.form.given("note"))
    return visit.done(HERE, f"The vault holds {coins(done['balance'])}.")


@page("POST", "/controls/reversals", by=MANAGERS)
async def reverse_deposit(visit: Visit) -> Reply:
    return await reverse_chosen(visit, HERE)


@page("POST", "/controls/threshold", by=OWNERS)
async def set_threshold(visit: Visit) -> Reply:
    threshold = visit.form.number("threshold", "The threshold")
    await visit.ask("PATCH", "/controls", {"approval_threshold": threshold})
    said = "Nothing needs approval now." if threshold is None else f"Amounts above {coins(threshold)} need approval."
    return visit.done(HERE, said)


@page("POST", "/controls/clocks", by=MANAGERS)
async def switch_clocks(visit: Visit) -> Reply:
    stop = visit.form.required("clocks", "What to do") == "stop"
    await visit.post("/clocks/stop" if stop else "/clocks/start", visit.form.given("reason"))
    return visit.done(HERE, "The clocks are stopped." if stop else "The clocks are running, each with a full period.")


@page("POST", "/controls/games/{game}", by=MANAGERS)
async def switch_game(visit: Visit, game: str) -> Reply:
    to = "on" if visit.form.required("switch", "What to do") == "on" else "off"
    await visit.post(f"/games/{game}/switch-{to}")
    return visit.done(HERE, f"{game_name(game)} is switched {to}.")


@page("POST", "/controls/day", by=MANAGERS)
async def set_day(visit: Visit) -> Reply:
    hour = visit.form.required_number("hour", "The hour")
    await visit.ask("PATCH", "/settings", {"time_zone": visit.form.required("zone", "The zone"), "cut_off_hour": hour})
    return visit.done(HERE, "The gaming day is set.")


@page("POST", "/controls/top-ups", by=MANAGERS)
async def top_up(visit: Visit) -> Reply:
    amount = visit.form.required_number("amount", "The amount")
    done = await visit.post("/top-ups", {"amount": amount, "reset": bool(visit.form.text("reset"))})
    guests, given, taken = (done.get(figure, 0) for figure in ("guests", "given", "taken_back"))
    return visit.done(HERE, f"Topped up {counted(guests, 'guest')}: gave {coins(given)}, and took back {coins(taken)}.")
