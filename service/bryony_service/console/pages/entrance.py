"""Signing in and out."""

import re

from bryony_domain.refusals import NotFound
from bryony_service.console.calls import Refused
from bryony_service.console.routing import SIGNED_IN, page
from bryony_service.console.sessions import SIDES, Session, Side, unseal
from bryony_service.console.visit import Reply, Visit
from bryony_service.house import House

HOMES: dict[Side, str] = {"staff": "/console/floor", "guest": "/console/play"}
HOUSE_KEPT_SECONDS = 365 * 24 * 3600

_is_ours = re.compile(r"/console/[!-\[\]-~]*").fullmatch


@page("GET", "", by=None)
async def home(visit: Visit) -> Reply:
    for side in SIDES:
        if await Session.unsealed(visit.node, side, visit.cookie(side)):
            return visit.redirect(HOMES[side])
    return visit.redirect("/console/sign-in")


@page("GET", "/sign-in", by=None)
async def sign_in_form(visit: Visit) -> Reply:
    house = visit.query.text("house") or visit.cookie("house") or "main"
    return visit.render("sign_in.html", house=house, ended=visit.query.text("ended"), next=visit.query.text("next"))


@page("POST", "/sign-in", by=None)
async def sign_in(visit: Visit) -> Reply:
    secret = visit.form.required("secret", "A token or a code")
    try:
        house = await visit.node.house((visit.form.text("house") or "main").lower())
    except NotFound:
        raise Refused(
            404, "house_not_found", "There is no house of that name here. The first is called main."
        ) from None
    side = await visit.sign_in(house, secret if secret.startswith("bry_") else await _redeem(visit, house, secret))
    visit.set_cookie("house", house.name, HOUSE_KEPT_SECONDS)
    wanted = visit.form.text("next") or ""
    fits = _is_ours(wanted) and wanted.startswith(HOMES["guest"]) == (side == "guest")
    return visit.redirect(wanted if fits else HOMES[side])


async def _redeem(visit: Visit, house: House, code: str) -> str:
    raise Refused(401, "bad_code", "This is not a token of this house. A token starts with bry_.")


@page("GET", "/enter", by=None)
async def enter(visit: Visit) -> Reply:
    if (opened := await unseal(visit.node, "pass", visit.query.text("pass") or "")) is None:
        return visit.redirect("/console/sign-in?ended=link")
    return visit.redirect(HOMES[await visit.sign_in(*opened)])


@page("POST", "/sign-out", by=SIGNED_IN)
async def sign_out(visit: Visit) -> Reply:
    # Both sides: whoever walks away from a shared screen means to leave nothing open on it.
    for side in SIDES:
        visit.set_cookie(side, "", 0)
    return visit.redirect("/console/sign-in")
