"""Outside games. A provider's debits, payouts and rollbacks are in `PLAY`."""

from typing import Any

from litestar import Response, delete, get, post

from bryony_service.usecases import outside
from bryony_service.usecases.call import Call
from bryony_service.usecases.outside_transactions import OutsideQuery, OutsideTransaction, list_outside_transactions
from bryony_service.web.api import spreadsheets
from bryony_service.web.api.handlers import Given, as_json, house_router
from bryony_service.web.api.replies import CSV, document, download, json_response


@get("/tables/{table:str}/transactions", usecase=list_outside_transactions, media_types=[CSV])
async def list_transactions(
    call: Given[Call], arguments: Given[dict[str, Any]], params: Given[OutsideQuery]
) -> Response[bytes]:
    size, listed = await call.log_size(), await list_outside_transactions(call, **arguments)
    if params.format == "csv":
        table = spreadsheets.of_structs(OutsideTransaction, listed.transactions)
        return document(CSV, table, download(call, "transactions", size, "csv"))
    return json_response(listed)


router = house_router(
    post("/tables/{table:str}/sessions", usecase=outside.start_session)(as_json),
    delete("/tables/{table:str}/sessions/{player:str}", usecase=outside.end_session, status_code=200)(as_json),
    get("/players/{player:str}/sessions", usecase=outside.list_sessions)(as_json),
    list_transactions,
)
