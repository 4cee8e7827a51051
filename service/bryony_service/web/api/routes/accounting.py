"""What an accountant takes away."""

from litestar import get, patch
from litestar.types import ASGIApp

from bryony_service.reports import revenue
from bryony_service.reports.rounds import EndedRound
from bryony_service.usecases import accounting, pack, trails
from bryony_service.usecases.accounting import get_whole_date, whole_date_as_csv
from bryony_service.usecases.cage_report import cage_as_csv, get_cage_report
from bryony_service.usecases.call import Call
from bryony_service.web.api.handlers import Given, as_json, house_router
from bryony_service.web.api.replies import BYTES, download, streamed
from bryony_service.web.api.spreadsheets import json_or_csv, of_structs


# Generators of clients do not know `application/zip`, and would leave the answer out.
@get("/reports/pack", usecase=pack.get_pack, media_types=[BYTES])
async def get_pack(call: Given[Call], params: Given[pack.PackQuery]) -> ASGIApp:
    position, chunks = await pack.get_pack(call, params)
    return streamed(BYTES, chunks, download(call, params.month, position, "zip"))


router = house_router(
    json_or_csv("/reports/revenue", accounting.get_revenue_report, "revenue", lambda it, _: revenue.as_csv(it)),
    json_or_csv("/reports/cage", get_cage_report, "cage-{query.csv}", lambda it, query: cage_as_csv(query.csv, it)),
    get_pack,
    json_or_csv("/days/{day:str}/whole", get_whole_date, "{report.day}-whole", lambda it, _: whole_date_as_csv(it)),
    json_or_csv("/rounds", trails.list_rounds, "rounds", lambda it, _: of_structs(EndedRound, it.rounds)),
    get("/settings/accounts", usecase=accounting.list_journal_accounts)(as_json),
    patch("/settings/accounts", usecase=accounting.name_journal_accounts)(as_json),
)
