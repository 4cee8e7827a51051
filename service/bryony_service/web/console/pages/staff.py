"""Staff, and the tokens that they sign in with."""

from typing import get_args

from litestar import get, post
from litestar.params import FromPath

from bryony_domain.house.roles import Role
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.refusals import Refusal
from bryony_service.usecases import tokens
from bryony_service.web.console.guards import staff
from bryony_service.web.console.visit import Form, Reply, Visit, Visiting

ROLES = [role for role in get_args(Role) if role != "player"]


async def staff_tokens(visit: Visit) -> list[tokens.TokenEntry]:
    return [token for role in ROLES for token in await visit.every(tokens.list_tokens, tokens.TokenQuery(role=role))]


@get("/staff", guards=staff(tokens.list_tokens))
async def the_staff(visit: Visiting) -> Reply:
    return visit.render("staff.html", tokens=await staff_tokens(visit))


@post("/staff", guards=staff(tokens.issue_token))
async def issue(visit: Visiting, form: Form) -> Reply:
    asked = form.into(tokens.TokenRequest, "name", "role")
    if (token := (await tokens.issue_token(visit.call, asked)).value.token) is None:
        detail = "This token was issued before, and is shown only once. If nobody saw it, revoke it and issue another."
        raise Refusal("shown_once", detail)
    return visit.show_once("token.html", token=token, name=asked.name, role=asked.role)


@post("/tokens/{token:str}/revoke", guards=staff(tokens.revoke_token))
async def revoke(visit: Visiting, form: Form, token: FromPath[str]) -> Reply:
    if token == visit.call.actor.id:
        raise INVALID_REQUEST("You are signed in with this token. Sign in with another owner's to revoke it.")
    back = f"/console/guests/{form.id('player', 'The guest')}" if form.text("player") else "/console/staff"
    done = await tokens.revoke_token(visit.call, token)
    return visit.done(done, back, "The token is revoked, and its sessions have ended.")
