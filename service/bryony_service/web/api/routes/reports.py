"""Reports, as JSON or as CSV."""

from collections.abc import Iterable, Sequence
from typing import Any

from litestar import Response, get, post
from litestar.types import ASGIApp

from bryony_domain.edge.alerts import Alert
from bryony_domain.edge.figures import EdgeFigures
from bryony_service.reports import night
from bryony_service.reports.alerts import FaceCount
from bryony_service.reports.spreadsheet import of_report
from bryony_service.usecases import exceptions, reports
from bryony_service.usecases.call import Call
from bryony_service.usecases.fields import Format
from bryony_service.usecases.reporting import DaysQuery, NightQuery, ReportQuery
from bryony_service.web.api.handlers import Given, as_json, house_router
from bryony_service.web.api.replies import CSV, TEXT, document, download, json_response, streamed

_FIGURES = EdgeFigures.__struct_fields__
_HOUSE_COLUMNS = "day", "players", "drop", "cash_outs", "gifts", "hold", *_FIGURES


async def _report(
    call: Call, format: Format, report: Any, name: str, columns: Sequence[str], rows: Iterable[Any]
) -> Response[bytes]:
    if format == "json":
        return json_response(report)
    return document(CSV, await of_report(columns, rows), download(call, name, report.position, "csv"))


@get("/reports/edge", usecase=reports.get_edge_report, media_types=[CSV])
async def get_edge_report(call: Given[Call], params: Given[reports.EdgeQuery]) -> Response[bytes]:
    report = await reports.get_edge_report(call, params)
    if params.format == "json":
        return json_response(report)
    table = await reports.edge_as_csv(params.by, report)
    return document(CSV, table, download(call, f"edge-by-{params.by}", report.position, "csv"))


@get("/reports/house", usecase=reports.get_house_report, media_types=[CSV])
async def get_house_report(call: Given[Call], params: Given[DaysQuery]) -> Response[bytes]:
    report = await reports.get_house_report(call, params)
    return await _report(call, params.format, report, "house", _HOUSE_COLUMNS, report.rows)


@get("/reports/luck", usecase=reports.get_luck_report, media_types=[CSV])
async def get_luck_report(call: Given[Call], params: Given[NightQuery]) -> Response[bytes]:
    report = await reports.get_luck_report(call, params)
    return await _report(call, params.format, report, "luck", night.LuckPoint.__struct_fields__, report.points)


@get("/reports/standings", usecase=reports.get_standings, media_types=[CSV])
async def get_standings(call: Given[Call], params: Given[reports.StandingsQuery]) -> Response[bytes]:
    report = await reports.get_standings(call, params)
    return await _report(call, params.format, report, "standings", night.Standing.__struct_fields__, report.standings)


@get("/reports/alerts", usecase=reports.get_alerts, media_types=[CSV])
async def get_alerts(call: Given[Call], params: Given[ReportQuery]) -> Response[bytes]:
    report = await reports.get_alerts(call, params)
    return await _report(call, params.format, report, "alerts", Alert.__struct_fields__, report.alerts)


@get("/reports/exceptions", usecase=exceptions.get_exceptions, media_types=[CSV])
async def get_exceptions(call: Given[Call], params: Given[exceptions.ExceptionsQuery]) -> Response[bytes]:
    report = await exceptions.get_exceptions(call, params)
    if params.format == "json":
        return json_response(report)
    return document(CSV, exceptions.as_csv(report), download(call, "exceptions", report.position, "csv"))


@get("/reports/faces", usecase=reports.get_face_counts, media_types=[CSV])
async def get_face_counts(call: Given[Call], params: Given[reports.FacesQuery]) -> Response[bytes]:
    report = await reports.get_face_counts(call, params)
    return await _report(call, params.format, report, "faces", FaceCount.__struct_fields__, report.faces)


@get("/reports/trial-balance", usecase=reports.get_trial_balance, media_types=[CSV], refusals=[409])
async def get_trial_balance(call: Given[Call], params: Given[reports.TrialBalanceQuery]) -> Response[bytes]:
    report = await reports.get_trial_balance(call, params)
    return await _report(call, params.format, report, "trial-balance", ("account", "balance"), report.accounts)


@get("/reports/journal", usecase=reports.get_journal, media_types=[TEXT, CSV])
async def get_journal(call: Given[Call], params: Given[reports.JournalQuery]) -> ASGIApp:
    position, text = await reports.get_journal(call, params)
    if params.format == "csv":
        return streamed(CSV, text, download(call, "summary", position, "csv"))
    return streamed(
        TEXT, text, download(call, "summary" if params.style == "summary" else "books", position, "journal")
    )


router = house_router(
    get_edge_report,
    get_house_report,
    get_luck_report,
    get_standings,
    get_alerts,
    get_exceptions,
    post("/reports/exceptions/{exception:str}/reviews", usecase=exceptions.review_exception)(as_json),
    get_face_counts,
    get_trial_balance,
    get_journal,
    post("/reports/rebuilds", usecase=reports.rebuild_reports, status_code=200)(as_json),
)
