"""Signing in and out."""

import re

from litestar import get, post

from bryony_domain.house.sign_in import bad_code
from bryony_domain.ledger.refusals import NotFound
from bryony_service.base.codes import HOUSE_NOT_FOUND
from bryony_service.usecases import sign_in
from bryony_service.usecases.call import Call
from bryony_service.web.console.guards import ANYONE, csrf_cookie
from bryony_service.web.console.sessions import SIDES, Session, Side, unseal
from bryony_service.web.console.visit import Form, Reply, Visiting

HOMES: dict[Side, str] = {"staff": "/console/floor", "guest": "/console/play"}
HOUSE_KEPT_SECONDS = 365 * 24 * 3600

_is_ours = re.compile(r"/console/[!-\[\]-~]*").fullmatch


@get("/")
async def home(visit: Visiting) -> Reply:
    for side in SIDES:
        if await Session.unsealed(visit.node, side, visit.cookie(side)):
            return visit.redirect(HOMES[side])
    return visit.redirect("/console/sign-in")


@get("/sign-in", middleware=[csrf_cookie])
async def sign_in_form(visit: Visiting) -> Reply:
    house = visit.query.text("house") or visit.cookie("house") or "main"
    return visit.render("sign_in.html", house=house, ended=visit.query.text("ended"), next=visit.query.text("next"))


@post("/sign-in", middleware=[csrf_cookie])
async def take_secret(visit: Visiting, form: Form) -> Reply:
    secret = form.required("secret", "A token or a code")
    try:
        house = await visit.node.house((form.text("house") or "main").lower())
    except NotFound:
        raise HOUSE_NOT_FOUND("There is no house of that name here. The first is called main.") from None
    token: str | None = secret
    if is_code := not secret.startswith("bry_"):
        key = form.id("key", "The key of the form").encode()
        call = Call(visit.node, house).once(key, "POST /console/sign-in", secret.encode())
        token = (await sign_in.redeem_code(call, sign_in.SignIn(secret[:64]))).value.token
    if token is None:
        raise bad_code()
    side = await visit.sign_in(house, token, from_code=is_code)
    visit.set_cookie("house", house.name, HOUSE_KEPT_SECONDS)
    wanted = form.text("next") or ""
    fits = _is_ours(wanted) and wanted.startswith(HOMES["guest"]) == (side == "guest")
    return visit.redirect(wanted if fits else HOMES[side])


@get("/enter")
async def enter(visit: Visiting) -> Reply:
    if (opened := await unseal(visit.node, "pass", visit.query.text("pass") or "")) is None:
        return visit.redirect("/console/sign-in?ended=link")
    return visit.redirect(HOMES[await visit.sign_in(*opened)])


@post("/sign-out", guards=ANYONE)
async def sign_out(visit: Visiting, form: Form) -> Reply:
    if visit.session and visit.session.from_code:
        await sign_in.sign_out(visit.call)
    # Both sides: whoever walks away from a shared screen means to leave nothing open on it.
    for side in SIDES:
        visit.set_cookie(side, "", 0)
    return visit.redirect("/console/sign-in")
