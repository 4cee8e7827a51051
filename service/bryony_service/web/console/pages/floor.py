"""The floor: every table at a glance, and what needs a manager."""

from litestar import get

from bryony_service.usecases import approvals, controls, reports, tables
from bryony_service.usecases.reporting import NightQuery, ReportQuery
from bryony_service.web.console.guards import staff
from bryony_service.web.console.visit import Reply, Visiting


@get("/floor", guards=staff())
async def floor(visit: Visiting) -> Reply:
    call, audits = visit.call, visit.may(reports.get_luck_report)
    every = await visit.every(tables.list_tables, tables.TableQuery())
    points = (await reports.get_luck_report(call, NightQuery())).points if audits else []
    alerts = (await reports.get_alerts(call, ReportQuery())).alerts if audits else []
    approves = visit.may(approvals.list_approvals)
    await visit.learn_names(alerts)
    return visit.render(
        "floor.html",
        tables=[table for table in every if table.status != "closed"],
        closed=[table for table in every if table.status == "closed"],
        night=points[-1] if points else None,
        alerts=alerts,
        approvals=await visit.every(approvals.list_approvals, approvals.ApprovalsPage()) if approves else [],
        controls=await controls.get_controls(call),
    )
