"""Staff, and tokens."""

from typing import get_args

from litestar import get, post
from litestar.params import FromPath

from bryony_domain.core.times import later
from bryony_domain.house.roles import Role, StaffRole
from bryony_domain.house.tokens import STAFF_NOT_FOUND
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.refusals import Refusal
from bryony_service.base import clock
from bryony_service.usecases import staff as accounts
from bryony_service.usecases import tokens
from bryony_service.usecases.fields import Explained, PageQuery
from bryony_service.web.console.guards import staff
from bryony_service.web.console.rendering import qr_code
from bryony_service.web.console.visit import Form, Reply, Visit, Visiting

ROLES = [role for role in get_args(Role) if role != "player"]


async def staff_tokens(visit: Visit) -> list[tokens.TokenEntry]:
    return [token for role in ROLES for token in await visit.every(tokens.list_tokens, tokens.TokenQuery(role=role))]


async def everyone(visit: Visit) -> list[accounts.StaffEntry]:
    return await visit.every(accounts.list_staff, PageQuery())


@get("/staff", guards=staff(tokens.list_tokens))
async def the_staff(visit: Visiting) -> Reply:
    members = await everyone(visit)
    visit.names |= {member.id: member.name or "Unnamed" for member in members}
    return visit.render("staff.html", members=members, tokens=await staff_tokens(visit), now=clock.now())


async def _member(visit: Visit, id: str) -> accounts.StaffEntry:
    for member in await everyone(visit):
        if member.id == id:
            visit.names[id] = member.name or "Unnamed"
            return member
    raise STAFF_NOT_FOUND("There is no such member of staff.")


@get("/staff/{id:str}", guards=staff(accounts.list_staff))
async def one_member(visit: Visiting, id: FromPath[str]) -> Reply:
    return visit.render(
        "member.html",
        member=await _member(visit, id),
        tokens=[token for token in await staff_tokens(visit) if token.staff == id],
        roles=[(role, role.capitalize()) for role in get_args(StaffRole)],
        now=clock.now(),
    )


def _hand_over(visit: Visit, name: str | None, invited: accounts.Invitation) -> Reply:
    return visit.show_once("invitation.html", name=name, invited=invited, qr=qr_code(str(invited.url)))


@post("/invitations", guards=staff(accounts.invite_staff))
async def invite(visit: Visiting, form: Form) -> Reply:
    asked = form.into(accounts.StaffRequest, "name", "role")
    return _hand_over(visit, asked.name, (await accounts.invite_staff(visit.call, asked)).value)


@post("/staff/{id:str}/reset", guards=staff(accounts.reset_password))
async def reset_password(visit: Visiting, form: Form, id: FromPath[str]) -> Reply:
    name = (await _member(visit, id)).name
    return _hand_over(visit, name, (await accounts.reset_password(visit.call, id)).value)


@post("/staff/{id:str}/role", guards=staff(accounts.change_role))
async def change_role(visit: Visiting, form: Form, id: FromPath[str]) -> Reply:
    if not form.changed("role"):
        return visit.unchanged(f"/console/staff/{id}")
    done = await accounts.change_role(visit.call, id, form.into(accounts.RoleRequest, "role"))
    return visit.done(done, f"/console/staff/{id}", "The role is changed, and their sessions have ended.")


@post("/staff/{id:str}/dismissal", guards=staff(accounts.dismiss_staff))
async def dismiss(visit: Visiting, form: Form, id: FromPath[str]) -> Reply:
    name = (await _member(visit, id)).name
    done = await accounts.dismiss_staff(visit.call, id, form.into(Explained, "reason"))
    return visit.done(done, f"/console/staff/{id}", f"{name} is dismissed, and all that they held or issued has ended.")


@post("/staff", guards=staff(tokens.issue_token))
async def issue(visit: Visiting, form: Form) -> Reply:
    days = min(max(form.number("days", "The number of days"), 0), 36_500) if form.text("days") else None
    expires = None if days is None else later(clock.now(), days * 86_400)
    asked = form.into(tokens.TokenRequest, "name", "role", "staff", expires=expires)
    return visit.show_once("token.html", token=await new_token(visit, asked), name=asked.name, role=asked.role)


@post("/tokens/{token:str}/revoke", guards=staff(tokens.revoke_token))
async def revoke(visit: Visiting, form: Form, token: FromPath[str]) -> Reply:
    if token == visit.call.actor.id:
        raise INVALID_REQUEST("You are signed in with this token. Sign in with another owner's to revoke it.")
    back = f"/console/guests/{form.id('player', 'The guest')}" if form.text("player") else "/console/staff"
    done = await tokens.revoke_token(visit.call, token, tokens.RevocationQuery(codes=True))
    return visit.done(done, back, "The token is revoked, and its sessions and unused sign-in codes have ended.")


async def new_token(visit: Visit, asked: tokens.TokenRequest) -> str:
    if (token := (await tokens.issue_token(visit.call, asked)).value.token) is None:
        detail = "This token was issued before, and is shown only once. If nobody saw it, revoke it and issue another."
        raise Refusal("shown_once", detail)
    return token
