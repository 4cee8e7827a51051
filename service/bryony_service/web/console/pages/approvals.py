"""Requests that wait for a second member of staff."""

from litestar import get, post
from litestar.params import FromPath

from bryony_domain.ledger.refusals import Refusal
from bryony_service.usecases import approvals, requests
from bryony_service.usecases.fields import Explained
from bryony_service.web.console.guards import staff
from bryony_service.web.console.visit import Form, Reply, Visit, Visiting


async def requests_about(visit: Visit, stream: str) -> list[requests.Request]:
    """For `requests_list`: those of a guest, a table, a till or the house that wait, or were declined."""
    found = await requests.list_requests(visit.call, stream) if visit.may(requests.list_requests) else []
    await visit.learn_names(found)
    return found


async def refuse_if_waiting(visit: Visit, stream: str, event_type: str, amount: int) -> None:
    """Keyed again by someone who took the first for lost, it would be approved twice and paid twice."""
    for request in await requests.list_requests(visit.call, stream):
        if not request.declined_by and (request.approval.type, request.approval.amount) == (event_type, amount):
            raise Refusal("already_waiting", "The same is waiting for approval already, so it was not asked for again.")


@get("/approvals", guards=staff(approvals.list_approvals))
async def waiting(visit: Visiting) -> Reply:
    await visit.learn_names(found := await requests.list_requests(visit.call))
    return visit.render("approvals.html", requests=found)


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
