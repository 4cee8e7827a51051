"""Outside games. A provider's debits, payouts and rollbacks are in `PLAY`."""

from typing import Any

from litestar import Request, delete, get, post
from litestar.types import ASGIApp

from bryony_service.usecases import outside
from bryony_service.usecases.call import Call
from bryony_service.usecases.outside_transactions import export_outside_transactions, list_outside_transactions
from bryony_service.web.api.handlers import Given, as_json, house_router
from bryony_service.web.api.replies import CSV, download, json_response, streamed


@get("/tables/{table:str}/transactions", usecase=list_outside_transactions, media_types=[CSV], refusals=[409])
async def list_transactions(
    request: Request[Any, Any, Any], call: Given[Call], arguments: Given[dict[str, Any]]
) -> ASGIApp:
    if arguments["query"].format == "csv":
        named = download(call, "transactions", await call.log_size(), "csv")
        return streamed(CSV, await export_outside_transactions(call, **arguments), named)
    return json_response(await list_outside_transactions(call, **arguments)).to_asgi_response(None, request)


router = house_router(
    post("/tables/{table:str}/sessions", usecase=outside.start_session)(as_json),
    delete("/tables/{table:str}/sessions/{player:str}", usecase=outside.end_session, status_code=200)(as_json),
    get("/players/{player:str}/sessions", usecase=outside.list_sessions)(as_json),
    list_transactions,
)
