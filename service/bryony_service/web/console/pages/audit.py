"""The audit: searching the trail, and what an auditor takes away."""

from typing import Any

from bryony_domain.core.events import EVENT_TYPES
from bryony_domain.house.roles import AUDITORS
from bryony_service.web.console.naming import guests_in, staff_names, table_names
from bryony_service.web.console.routing import page
from bryony_service.web.console.visit import Reply, Visit

EVENTS_LISTED = 50
GUESTS_OFFERED = 20


async def _newest(visit: Visit, path: str, **query: str | None) -> tuple[list[Any], int | None]:
    """A page of events, and the `after` of the older ones if there are any."""
    found = (await visit.get(path, order="newest", limit=EVENTS_LISTED + 1, **query))["events"]
    return found[:EVENTS_LISTED], found[EVENTS_LISTED - 1]["position"] if len(found) > EVENTS_LISTED else None


@page("GET", "/audit", by=AUDITORS)
async def audit(visit: Visit) -> Reply:
    asked: dict[str, str | None] = {"from": visit.time("from"), "to": visit.time("to")}
    asked |= visit.query.given("player", "table", "round", "type", "actor", "after")
    namesakes = None
    if search := visit.query.text("guest"):
        by_id = search.startswith("ply_")
        namesakes = [] if by_id else (await visit.get("/players", search=search, limit=GUESTS_OFFERED))["players"]
        if by_id or len(namesakes) == 1:
            return visit.redirect(visit.here(guest=None, player=search if by_id else namesakes[0]["id"]))
    events, older = await _newest(visit, "/events", **asked)
    tables = table_names(await visit.every("/tables"))
    staff = await staff_names(visit)
    return visit.render(
        "audit.html",
        events=events,
        older=older,
        namesakes=namesakes,
        types=sorted(EVENT_TYPES),
        tables=tables,
        staff=staff,
        names=await guests_in(visit, events, asked) | tables | staff,
        house_key=(await visit.ask("GET", "/key")).body.decode(),
        checkpoint=(await visit.ask("GET", "/checkpoint")).body.decode(),
    )


@page("GET", "/audit/changes", by=AUDITORS)
async def changes(visit: Visit) -> Reply:
    events, older = await _newest(visit, "/significant-events", **visit.query.given("after"))
    return visit.render(
        "changes.html",
        events=events,
        older=older,
        names=await guests_in(visit, events) | table_names(await visit.every("/tables")),
    )
