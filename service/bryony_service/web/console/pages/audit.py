"""The audit: searching the trail, and what an auditor takes away."""

from litestar import get

from bryony_domain.core.events import EVENT_TYPES
from bryony_service.usecases import audit, players, significant_events, tables, trails
from bryony_service.web.console.guards import staff
from bryony_service.web.console.pages.staff import everyone, staff_tokens
from bryony_service.web.console.rendering import as_json
from bryony_service.web.console.visit import Reply, Visiting

EVENTS_LISTED = 50
GUESTS_OFFERED = 20

_NEWEST = {"order": "newest", "limit": EVENTS_LISTED + 1}


@get("/audit", guards=staff(trails.list_events))
async def trail(visit: Visiting) -> Reply:
    call, query, namesakes = visit.call, visit.query, None
    if search := query.text("guest"):
        if search.startswith("ply_"):
            return visit.redirect(visit.here(guest=None, player=search))
        found = await players.list_players(call, query.into(players.PlayerQuery, search=search, limit=GUESTS_OFFERED))
        if len(namesakes := found.players) == 1:
            return visit.redirect(visit.here(guest=None, player=namesakes[0].id))
    filters = ("player", "table", "round", "type", "actor", "after")
    asked = query.into(trails.EventQuery, *filters, **visit.period(), **_NEWEST)
    events = as_json((await trails.list_events(call, asked)).events)
    await visit.learn_names(events, asked)
    return visit.render(
        "audit.html",
        events=events,
        shown=EVENTS_LISTED,
        namesakes=namesakes,
        types=sorted(EVENT_TYPES),
        tables={table.id: table.name for table in await visit.every(tables.list_tables, tables.TableQuery())},
        staff={each.id: each.name or each.role for each in await everyone(visit)}
        | {token.id: token.name or token.role for token in await staff_tokens(visit)},
        house_key=await audit.get_key(call),
        checkpoint=await audit.get_checkpoint(call),
    )


@get("/audit/changes", guards=staff(significant_events.list_significant_events))
async def changes(visit: Visiting) -> Reply:
    asked = visit.query.into(significant_events.SignificantQuery, "after", **_NEWEST)
    events = as_json((await significant_events.list_significant_events(visit.call, asked)).events)
    await visit.learn_names(events)
    return visit.render("changes.html", events=events, shown=EVENTS_LISTED)
