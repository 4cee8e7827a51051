"""What holds for the whole house: the vault, the threshold, the clocks, the games and the gaming day."""

from functools import cache
from zoneinfo import available_timezones

from litestar import get, post
from litestar.params import FromPath

from bryony_domain.core.books import HOUSE
from bryony_domain.house.controls import REPORTING_THRESHOLD, ControlChanges, recommended
from bryony_domain.ledger.accounts import VAULT
from bryony_service.audit.wording import count
from bryony_service.usecases import cage, controls, days, games, guests, lookups, reports
from bryony_service.usecases.fields import Explained
from bryony_service.web.console.guards import staff
from bryony_service.web.console.pages.approvals import requests_about
from bryony_service.web.console.rendering import game_name
from bryony_service.web.console.visit import Form, Reply, Visiting
from bryony_service.web.console.wording import AMOUNTS, capital, field_words

HERE = "/console/controls"
DEPOSITS_LISTED = 20


@cache
def _zones() -> list[str]:
    return sorted(zone for zone in available_timezones() if "/" in zone or zone == "UTC")


@get("/controls", guards=staff(reports.get_trial_balance))
async def the_controls(visit: Visiting) -> Reply:
    call = visit.call
    accounts = (await reports.get_trial_balance(call, reports.TrialBalanceQuery())).accounts
    return visit.render(
        "controls.html",
        controls=await controls.get_controls(call),
        requests=await requests_about(visit, HOUSE),
        games=games.list_games().games,
        vault=next((each.balance for each in accounts if each.account == VAULT), 0),
        deposits=await lookups.list_reversible(call, HOUSE, DEPOSITS_LISTED) if visit.may(cage.deposit) else [],
        zones=_zones(),
    )


@post("/controls/deposits", guards=staff(cage.deposit))
async def deposit(visit: Visiting, form: Form) -> Reply:
    done = await cage.deposit(visit.call, form.into(cage.Coins, "note", "tender", amount=form.amount()))
    return visit.done(done, HERE, "" if done.waiting else f"The vault holds {visit.money.write(done.value.balance)}.")


@post("/controls/threshold", guards=staff(controls.set_threshold))
async def set_threshold(visit: Visiting, form: Form) -> Reply:
    if not form.changed("threshold"):
        return visit.unchanged(HERE)
    above = form.optional_amount("threshold", "The threshold")
    done = await controls.set_threshold(visit.call, form.into(controls.ThresholdRequest, approval_threshold=above))
    said = (
        "Nothing needs approval now." if above is None else f"Amounts above {visit.money.write(above)} need approval."
    )
    return visit.done(done, HERE, said)


@post("/controls/recommended", guards=staff(controls.set_threshold))
async def set_recommended(visit: Visiting, form: Form) -> Reply:
    done = await controls.set_threshold(visit.call, form.into(controls.ThresholdRequest, **recommended(form.amount())))
    return visit.done(done, HERE, "The recommended controls are on.")


@post("/controls/each", guards=staff(controls.set_threshold))
async def set_each(visit: Visiting, form: Form) -> Reply:
    def read(name: str) -> int | bool | None:
        label = capital(field_words(name))
        if name in ("blind_counts", "one_time_codes"):
            return form.text(name) is not None
        if form.text(name) is None:
            return REPORTING_THRESHOLD if name == "reporting_threshold" else None
        return form.amount(name, label) if name in AMOUNTS else form.number(name, label)

    changed = {name: read(name) for name in ControlChanges.__struct_fields__ if form.changed(name)}
    if not changed:
        return visit.unchanged(HERE)
    done = await controls.set_threshold(visit.call, form.into(controls.ThresholdRequest, **changed))
    return visit.done(done, HERE, "The controls are set.")


@post("/controls/clocks", guards=staff(controls.stop_clocks))
async def switch_clocks(visit: Visiting, form: Form) -> Reply:
    stop = form.required("clocks", "What to do") == "stop"
    done = await (controls.stop_clocks if stop else controls.start_clocks)(visit.call, form.into(Explained, "reason"))
    said = "The clocks are stopped." if stop else "The clocks are running, each with a full period."
    return visit.done(done, HERE, said)


@post("/controls/games/{game:str}", guards=staff(controls.switch_game_on))
async def switch_game(visit: Visiting, form: Form, game: FromPath[str]) -> Reply:
    on = form.required("switch", "What to do") == "on"
    done = await (controls.switch_game_on if on else controls.switch_game_off)(visit.call, game, Explained())
    return visit.done(done, HERE, f"{game_name(game)} is switched {'on' if on else 'off'}.")


@post("/controls/day", guards=staff(days.change_settings))
async def set_day(visit: Visiting, form: Form) -> Reply:
    typed = {"zone": ("time_zone", "The zone"), "hour": ("cut_off_hour", "The hour")}
    changed = {field: form.required(name, label) for name, (field, label) in typed.items() if form.changed(name)}
    if not changed:
        return visit.unchanged(HERE)
    done = await days.change_settings(visit.call, form.into(days.SettingsChange, **changed))
    return visit.done(done, HERE, "The gaming day is set.")


@post("/controls/currency", guards=staff(days.change_settings))
async def set_currency(visit: Visiting, form: Form) -> Reply:
    changed = {name: form.required(name, "The currency") for name in ("currency", "decimals") if form.changed(name)}
    if not changed:
        return visit.unchanged(HERE)
    done = await days.change_settings(visit.call, form.into(days.SettingsChange, **changed))
    return visit.done(done, HERE, "The currency is set.")


@post("/controls/top-ups", guards=staff(guests.top_up_guests))
async def top_up(visit: Visiting, form: Form) -> Reply:
    done = await guests.top_up_guests(visit.call, form.into(guests.TopUp, "reset", amount=form.amount()))
    if done.waiting:
        return visit.done(done, HERE, "")
    given, taken = visit.money.write(done.value.given), visit.money.write(done.value.taken_back)
    said = f"Topped up {count(done.value.guests, 'guest')}: gave {given}, and took back {taken}."
    return visit.done(done, HERE, said)
