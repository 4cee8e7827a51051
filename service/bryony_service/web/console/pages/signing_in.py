"""Signing in and out."""

import re
import secrets

from litestar import get, post

from bryony_domain.ledger.refusals import NotFound
from bryony_service.base.codes import HOUSE_NOT_FOUND
from bryony_service.node.house import House
from bryony_service.usecases import passwords, sign_in
from bryony_service.usecases.call import Call
from bryony_service.web.console.forms import Fields
from bryony_service.web.console.guards import ANYONE, csrf_cookie
from bryony_service.web.console.sessions import SIDES, ConsoleSession, Side, unseal
from bryony_service.web.console.visit import Form, Reply, Visit, Visiting

HOMES: dict[Side, str] = {"staff": "/console/floor", "guest": "/console/play"}
HOUSE_KEPT_SECONDS = 365 * 24 * 3600
BROWSER_KEPT_SECONDS = 24 * 3600

_is_ours = re.compile(r"/console/[!-\[\]-~]*").fullmatch


@get("/")
async def home(visit: Visiting) -> Reply:
    for side in SIDES:
        if await ConsoleSession.unsealed(visit.node, side, visit.cookie(side)):
            return visit.redirect(HOMES[side])
    return visit.redirect("/console/sign-in")


@get("/sign-in", middleware=[csrf_cookie])
async def sign_in_form(visit: Visiting) -> Reply:
    house = house_asked_for(visit)
    # Set before a code is sent, since the answer to that may be lost, and the session with it.
    visit.set_cookie("browser", _browser(visit), BROWSER_KEPT_SECONDS)
    return visit.render("sign_in.html", house=house, ended=visit.query.text("ended"), next=visit.query.text("next"))


@post("/sign-in", middleware=[csrf_cookie])
async def take_secret(visit: Visiting, form: Form) -> Reply:
    secret = form.required("secret", "A token or a code")
    house = await house_named(visit, form)
    is_code = not secret.startswith("bry_")
    token = await _redeem(visit, form, house, secret) if is_code else secret
    side = await visit.sign_in(house, token, own_token=is_code) if token else "guest"
    return arrive(visit, house, side)


def house_asked_for(visit: Visit) -> str:
    return visit.query.text("house") or visit.cookie("house") or "main"


async def house_named(visit: Visit, form: Fields) -> House:
    try:
        return await visit.node.house((form.text("house") or "main").lower())
    except NotFound:
        raise HOUSE_NOT_FOUND("There is no house of that name here. The first is called main.") from None


def arrive(visit: Visit, house: House, side: Side) -> Reply:
    visit.set_cookie("house", house.name, HOUSE_KEPT_SECONDS)
    wanted = visit.form.text("next") or ""
    fits = _is_ours(wanted) and wanted.startswith(HOMES["guest"]) == (side == "guest")
    return visit.redirect(wanted if fits else HOMES[side])


def _browser(visit: Visit) -> str:
    known = visit.cookie("browser")
    return known if re.fullmatch("[0-9a-f]{32}", known) else secrets.token_hex(16)


async def _redeem(visit: Visit, form: Form, house: House, code: str) -> str | None:
    """The token's secret, or None for a guest who is signed in with this very code."""
    key = form.id("key", "The key of the form").encode()
    call = Call(visit.node, house).once(key, "POST /console/sign-in", code.encode())
    own = visit.call.actor.id if await visit.resume("guest") else None
    return await sign_in.redeem_in_browser(call, sign_in.SignIn(code[:64]), _browser(visit), own)


@get("/enter")
async def enter(visit: Visiting) -> Reply:
    if (opened := await unseal(visit.node, "pass", visit.query.text("pass") or "")) is None:
        return visit.redirect("/console/sign-in?ended=link")
    return visit.redirect(HOMES[await visit.sign_in(*opened)])


@post("/sign-out", guards=ANYONE)
async def sign_out(visit: Visiting, form: Form) -> Reply:
    assert visit.session
    own = visit.session
    await _end(visit.call, own)
    # Both sides: whoever walks away from a shared screen means to leave nothing open on it.
    for side in SIDES:
        if side != own.side and await visit.resume(side):
            await _end(visit.call, visit.session)
        visit.set_cookie(side, "", 0)
    return visit.redirect("/console/sign-in/staff" if own.own_token and own.side == "staff" else "/console/sign-in")


async def _end(call: Call, session: ConsoleSession) -> None:
    if session.own_token:
        await (passwords.end_own_session if session.side == "staff" else sign_in.sign_out)(call)
    else:
        await session.end()
