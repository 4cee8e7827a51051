"""Staff, and the tokens that they sign in with."""

from bryony_domain.house.roles import AUDITORS, OWNERS
from bryony_service.web.console.calls import Refused
from bryony_service.web.console.forms import mistake
from bryony_service.web.console.naming import staff_tokens
from bryony_service.web.console.routing import page
from bryony_service.web.console.visit import Reply, Visit


@page("GET", "/staff", by=AUDITORS)
async def staff(visit: Visit) -> Reply:
    return visit.render("staff.html", tokens=await staff_tokens(visit))


@page("POST", "/staff", by=OWNERS)
async def issue(visit: Visit) -> Reply:
    asked = {"name": visit.form.required("name", "The name"), "role": visit.form.required("role", "The role")}
    issued = await visit.post("/tokens", asked)
    if "token" not in issued:
        detail = "This token was issued before, and is shown only once. If nobody saw it, revoke it and issue another."
        raise Refused(409, "shown_once", detail)
    return visit.show_once("token.html", token=issued["token"], **asked)


@page("POST", "/tokens/{token}/revoke", by=OWNERS)
async def revoke(visit: Visit, token: str) -> Reply:
    if token == visit.me["id"]:
        raise mistake("You are signed in with this token. Sign in with another owner's to revoke it.")
    await visit.ask("DELETE", f"/tokens/{token}")
    back = f"/console/guests/{visit.form.id('player', 'The guest')}" if visit.form.text("player") else "/console/staff"
    return visit.done(back, "The token is revoked, and its sessions have ended.")
