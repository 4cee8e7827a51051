"""Requests that wait for a second member of staff."""

from litestar import get, post
from litestar.params import FromPath

from bryony_service.usecases import approvals
from bryony_service.usecases.fields import Explained
from bryony_service.web.console.guards import staff
from bryony_service.web.console.visit import Form, Reply, Visiting


@get("/approvals", guards=staff(approvals.list_approvals))
async def waiting(visit: Visiting) -> Reply:
    found = await visit.every(approvals.list_approvals, approvals.ApprovalsPage())
    await visit.learn_names(found)
    return visit.render("approvals.html", approvals=found)


@get("/approvals/count", guards=staff(approvals.list_approvals))
async def count(visit: Visiting) -> Reply:
    waiting = await visit.every(approvals.list_approvals, approvals.ApprovalsPage())
    return visit.render("approvals_count.html", waiting=len(waiting))


@post("/approvals/{approval:str}", guards=staff(approvals.grant_approval))
async def decide(visit: Visiting, form: Form, approval: FromPath[str]) -> Reply:
    granted = form.required("verdict", "A verdict") == "grant"
    answer = approvals.grant_approval if granted else approvals.decline_approval
    done = await answer(visit.call, approval, form.into(Explained, "reason"))
    return visit.done(done, "/console/approvals", "It is approved, and done." if granted else "It is declined.")
