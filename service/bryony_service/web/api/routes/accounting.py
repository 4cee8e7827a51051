"""What an accountant takes away."""

from litestar import Response, get, patch
from litestar.params import FromPath
from litestar.types import ASGIApp

from bryony_service.reports import revenue
from bryony_service.reports.rounds import EndedRound
from bryony_service.usecases import accounting, cage_report, pack, trails
from bryony_service.usecases.call import Call
from bryony_service.web.api import spreadsheets
from bryony_service.web.api.handlers import Given, as_json, house_router
from bryony_service.web.api.replies import BYTES, CSV, document, download, json_response, streamed


@get("/reports/revenue", usecase=accounting.get_revenue_report, media_types=[CSV])
async def get_revenue_report(call: Given[Call], params: Given[accounting.RevenueQuery]) -> Response[bytes]:
    report = await accounting.get_revenue_report(call, params)
    if params.format == "json":
        return json_response(report)
    return document(CSV, revenue.as_csv(report), download(call, "revenue", report.position, "csv"))


@get("/reports/cage", usecase=cage_report.get_cage_report, media_types=[CSV])
async def get_cage_report(call: Given[Call], params: Given[cage_report.CageReportQuery]) -> Response[bytes]:
    report = await cage_report.get_cage_report(call, params)
    if params.format == "json":
        return json_response(report)
    table = await cage_report.as_csv(params.csv, report)
    return document(CSV, table, download(call, f"cage-{params.csv}", report.position, "csv"))


# Generators of clients do not know `application/zip`, and would leave the answer out.
@get("/reports/pack", usecase=pack.get_pack, media_types=[BYTES])
async def get_pack(call: Given[Call], params: Given[pack.PackQuery]) -> ASGIApp:
    position, chunks = await pack.get_pack(call, params)
    return streamed(BYTES, chunks, download(call, params.month, position, "zip"))


@get("/days/{day:str}/whole", usecase=accounting.get_whole_date, media_types=[CSV])
async def get_whole_date(
    call: Given[Call], day: FromPath[str], params: Given[accounting.WholeDateQuery]
) -> Response[bytes]:
    whole = await accounting.get_whole_date(call, day, params)
    if params.format == "json":
        return json_response(whole)
    return document(
        CSV, accounting.whole_date_as_csv(whole), download(call, f"{whole.day}-whole", whole.position, "csv")
    )


@get("/rounds", usecase=trails.list_rounds, media_types=[CSV])
async def list_rounds(call: Given[Call], params: Given[trails.RoundQuery]) -> Response[bytes]:
    listed = await trails.list_rounds(call, params)
    if params.format == "json":
        return json_response(listed)
    table = spreadsheets.of_structs(EndedRound, listed.rounds)
    return document(CSV, table, download(call, "rounds", listed.position, "csv"))


router = house_router(
    get_revenue_report,
    get_cage_report,
    get_pack,
    get_whole_date,
    list_rounds,
    get("/settings/accounts", usecase=accounting.list_journal_accounts)(as_json),
    patch("/settings/accounts", usecase=accounting.name_journal_accounts)(as_json),
)
