"""The audit: searching the trail, and what an auditor takes away."""

from bryony_domain.events import EVENT_TYPES
from bryony_domain.house.roles import AUDITORS
from bryony_service.console.naming import guests_in, staff_tokens, table_names
from bryony_service.console.routing import page
from bryony_service.console.visit import Reply, Visit

EVENTS_LISTED = 50
GUESTS_OFFERED = 20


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
    events = (await visit.get("/events", order="newest", limit=EVENTS_LISTED + 1, **asked))["events"]
    tables = table_names(await visit.every("/tables"))
    staff = {token["id"]: token["name"] or token["role"] for token in await staff_tokens(visit)}
    return visit.render(
        "audit.html",
        events=events[:EVENTS_LISTED],
        older=events[EVENTS_LISTED - 1]["position"] if len(events) > EVENTS_LISTED else None,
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
    asked = visit.query.given("after")
    events = (await visit.get("/significant-events", order="newest", limit=EVENTS_LISTED + 1, **asked))["events"]
    return visit.render(
        "changes.html",
        events=events[:EVENTS_LISTED],
        older=events[EVENTS_LISTED - 1]["position"] if len(events) > EVENTS_LISTED else None,
        names=await guests_in(visit, events) | table_names(await visit.every("/tables")),
    )
