"""The floor: every table at a glance, and what needs a manager."""

from bryony_domain.house.roles import STAFF
from bryony_service.web.console.naming import guests_in, table_names
from bryony_service.web.console.routing import page
from bryony_service.web.console.visit import Reply, Visit


@page("GET", "/floor", by=STAFF)
async def floor(visit: Visit) -> Reply:
    tables = await visit.every("/tables")
    audits = visit.may("GET", "/reports/luck")
    points = (await visit.get("/reports/luck"))["points"] if audits else []
    alerts = (await visit.get("/reports/alerts"))["alerts"] if audits else []
    return visit.render(
        "floor.html",
        tables=[table for table in tables if table["status"] != "closed"],
        closed=[table for table in tables if table["status"] == "closed"],
        audits=audits,
        night=points[-1] if points else None,
        alerts=alerts,
        approvals=await visit.every("/approvals") if visit.may("GET", "/approvals") else [],
        controls=await visit.get("/controls"),
        names=await guests_in(visit, alerts) | table_names(tables),
    )
