"""One round: its results, its steps and draws, and voiding or correcting it."""

from bryony_domain.house.roles import MANAGERS, STAFF
from bryony_service.web.console.forms import whole_number
from bryony_service.web.console.naming import everything_in
from bryony_service.web.console.rendering import coins
from bryony_service.web.console.routing import page
from bryony_service.web.console.visit import Reply, Visit

EVENTS_LISTED = 300


@page("GET", "/rounds/{round}", by=STAFF)
async def round_page(visit: Visit, round: str) -> Reply:
    record = await visit.get(f"/rounds/{round}")
    return visit.render(
        "round.html",
        round=record,
        opened=record["events"][0],
        draws=await visit.get(f"/rounds/{round}/draws") if record["seed"] else None,
        names=await everything_in(visit, record),
        shown=EVENTS_LISTED,
    )


@page("POST", "/rounds/{round}/void", by=MANAGERS)
async def void(visit: Visit, round: str) -> Reply:
    await visit.post(f"/rounds/{round}/void", {"reason": visit.form.required("reason", "A reason")})
    return visit.done(f"/console/rounds/{round}", "The round is void, and its stakes are returned.")


@page("POST", "/rounds/{round}/corrections", by=MANAGERS)
async def correct(visit: Visit, round: str) -> Reply:
    typed = visit.form.required("faces", "The true throw").replace(",", " ").split()
    faces, reason = [whole_number(face, "Each face") for face in typed], visit.form.required("reason", "A reason")
    corrected = await visit.post(f"/rounds/{round}/corrections", {"faces": faces, "reason": reason})
    changes = [change for change in corrected.get("differences", []) if change["amount"]]
    names = await visit.names(change["player"] for change in changes)
    said = ", ".join(f"{names[change['player']]} {coins(change['amount'], signed=True)}" for change in changes)
    return visit.done(f"/console/rounds/{round}", f"The throw is corrected: {said or 'no result changes'}.")
