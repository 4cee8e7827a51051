"""Reports, as JSON or as CSV."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from litestar import get, post
from litestar.handlers import HTTPRouteHandler
from litestar.types import ASGIApp

from bryony_domain.edge.alerts import Alert
from bryony_domain.edge.figures import EdgeFigures
from bryony_service.reports.alerts import FaceCount
from bryony_service.reports.night import LuckPoint, Standing
from bryony_service.reports.spreadsheet import of_report
from bryony_service.usecases import exceptions, reports
from bryony_service.usecases.call import Call, UseCase
from bryony_service.web.api.handlers import Given, T, as_json, house_router
from bryony_service.web.api.replies import CSV, TEXT, download, streamed
from bryony_service.web.api.spreadsheets import json_or_csv

_HOUSE_COLUMNS = "day", "players", "drop", "cash_outs", "gifts", "hold", *EdgeFigures.__struct_fields__


def _report(
    name: str, usecase: UseCase[..., T], columns: Sequence[str], rows: Callable[[T], Iterable[object]], **options: Any
) -> HTTPRouteHandler:
    return json_or_csv(f"/reports/{name}", usecase, name, lambda it, _: of_report(columns, rows(it)), **options)


@get("/reports/journal", usecase=reports.get_journal, media_types=[TEXT, CSV])
async def get_journal(call: Given[Call], params: Given[reports.JournalQuery]) -> ASGIApp:
    position, text = await reports.get_journal(call, params)
    media_type, extension = (CSV, "csv") if params.format == "csv" else (TEXT, "journal")
    name = "summary" if params.style == "summary" else "books"
    return streamed(media_type, text, download(call, name, position, extension))


router = house_router(
    json_or_csv("/reports/edge", reports.get_edge_report, "edge-by-{query.by}", reports.edge_as_csv),
    _report("house", reports.get_house_report, _HOUSE_COLUMNS, lambda it: it.rows),
    _report("luck", reports.get_luck_report, LuckPoint.__struct_fields__, lambda it: it.points),
    _report("standings", reports.get_standings, Standing.__struct_fields__, lambda it: it.standings),
    _report("alerts", reports.get_alerts, Alert.__struct_fields__, lambda it: it.alerts),
    json_or_csv("/reports/exceptions", exceptions.get_exceptions, "exceptions", lambda it, _: exceptions.as_csv(it)),
    post("/reports/exceptions/{exception:str}/reviews", usecase=exceptions.review_exception)(as_json),
    _report("faces", reports.get_face_counts, FaceCount.__struct_fields__, lambda it: it.faces),
    _report("trial-balance", reports.get_trial_balance, ("account", "balance"), lambda it: it.accounts, refusals=[409]),
    get_journal,
    post("/reports/rebuilds", usecase=reports.rebuild_reports, status_code=200)(as_json),
)
