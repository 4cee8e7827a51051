"""The floor: every table at a glance, and what needs a manager."""

from litestar import get

from bryony_domain.tables.roundless import ROUNDLESS
from bryony_service.usecases import approvals, controls, exceptions, reports, tables
from bryony_service.usecases.reporting import DayRange, DaysQuery, NightQuery, ReportQuery
from bryony_service.web.console.guards import staff
from bryony_service.web.console.visit import Reply, Visiting


@get("/floor", guards=staff())
async def floor(visit: Visiting) -> Reply:
    call, audits = visit.call, visit.may(reports.get_luck_report)
    every = await visit.every(tables.list_tables, tables.TableQuery(all=True))
    points = (await reports.get_luck_report(call, NightQuery())).points if audits else []
    alerts = (await reports.get_alerts(call, ReportQuery())).alerts if audits else []
    declared = 0
    if audits and visit.settings and any(table.game in ROUNDLESS for table in every):
        tonight = visit.query.into(DaysQuery, **{"from": visit.settings.day[:10]})
        declared = sum(row.declared_win for row in (await reports.get_house_report(call, tonight)).totals)
    approves = visit.may(approvals.list_approvals)
    await visit.learn_names(alerts)
    return visit.render(
        "floor.html",
        tables=[table for table in every if table.status != "closed"],
        closed=[table for table in every if table.status == "closed"],
        night=points[-1] if points else None,
        declared=declared,
        roundless=ROUNDLESS,
        alerts=alerts,
        unreviewed=await exceptions.count_unreviewed(call, DayRange()) if audits else 0,
        approvals=await visit.every(approvals.list_approvals, approvals.ApprovalsPage()) if approves else [],
        controls=await controls.get_controls(call),
    )
