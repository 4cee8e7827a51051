"""Signing in and out."""

import re

from bryony_domain.house.sign_in import bad_code
from bryony_domain.ledger.refusals import NotFound
from bryony_service.node.house import House
from bryony_service.web.api.replies import encode
from bryony_service.web.console.calls import Refused, as_json, call_api, sending
from bryony_service.web.console.routing import SIGNED_IN, page
from bryony_service.web.console.sessions import SIDES, Session, Side, unseal
from bryony_service.web.console.visit import Reply, Visit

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
    is_code = not secret.startswith("bry_")
    side = await visit.sign_in(house, await _redeem(visit, house, secret) if is_code else secret, from_code=is_code)
    visit.set_cookie("house", house.name, HOUSE_KEPT_SECONDS)
    wanted = visit.form.text("next") or ""
    fits = _is_ours(wanted) and wanted.startswith(HOMES["guest"]) == (side == "guest")
    return visit.redirect(wanted if fits else HOMES[side])


async def _redeem(visit: Visit, house: House, code: str) -> str:
    headers = {b"idempotency-key": visit.form.id("key", "The key of the form").encode()}
    body = sending(encode({"code": code[:64]}))
    answer = await call_api(visit.node, house.name, "POST", "/sign-ins", b"", headers, body)
    if not answer.ok:
        raise Refused.of(answer)
    token: str | None = as_json(answer).get("token")
    if token is None:
        raise bad_code()
    return token


@page("GET", "/enter", by=None)
async def enter(visit: Visit) -> Reply:
    if (opened := await unseal(visit.node, "pass", visit.query.text("pass") or "")) is None:
        return visit.redirect("/console/sign-in?ended=link")
    return visit.redirect(HOMES[await visit.sign_in(*opened)])


@page("POST", "/sign-out", by=SIGNED_IN)
async def sign_out(visit: Visit) -> Reply:
    if visit.session and visit.session.from_code:
        await visit.post("/sign-outs")
    # Both sides: whoever walks away from a shared screen means to leave nothing open on it.
    for side in SIDES:
        visit.set_cookie(side, "", 0)
    return visit.redirect("/console/sign-in")
