"""Players, their limits and their statements."""

from typing import Any

from litestar import Request, Response, get, patch, post
from litestar.types import Receive, Send

from bryony_service.base.codes import NOT_CSV
from bryony_service.guest_lists import workbooks
from bryony_service.guest_lists.reading import MAX_FILE_BYTES
from bryony_service.usecases import guest_records, guests, limits, players, statements
from bryony_service.usecases.call import Call
from bryony_service.web.api import spreadsheets
from bryony_service.web.api.handlers import Given, as_json, house_router
from bryony_service.web.api.reading import uploading
from bryony_service.web.api.replies import CSV, App, attachment, document, json_response


def _counting_uploads(app: App) -> App:
    async def serve(scope: Any, receive: Receive, send: Send) -> None:
        with uploading(scope["state"]["node"], receive) as counting:
            await app(scope, counting, send)

    return serve


@post(
    "/imports/players",
    usecase=guests.import_players,
    request_max_body_size=MAX_FILE_BYTES,
    middleware=[_counting_uploads],
    media_types=["text/csv", *workbooks.MEDIA_TYPES],
)
async def import_players(
    request: Request[Any, Any, Any], call: Given[Call], arguments: Given[dict[str, Any]]
) -> Response[bytes]:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise NOT_CSV("Send the file itself as the body, not a form: with curl, --data-binary @FILE.")
    return json_response(await guests.import_players(call, **arguments))


@get("/players", usecase=players.list_players, media_types=[CSV])
async def list_players(call: Given[Call], params: Given[players.PlayerQuery]) -> Response[bytes]:
    found = await players.list_players(call, params)
    if params.format == "csv":
        rows = spreadsheets.of_structs(players.PlayerEntry, found.players)
        return document(CSV, rows, attachment(f"{params.status or 'players'}.csv"))
    return json_response(found)


@get("/players/{player:str}/statement", usecase=statements.get_statement, media_types=[CSV])
async def get_statement(call: Given[Call], arguments: Given[dict[str, Any]]) -> Response[bytes]:
    player, params = arguments["player"], arguments["query"]
    statement = await statements.get_statement(call, player, params)
    if params.format == "csv":
        return document(CSV, spreadsheets.of_statement(statement), attachment(f"{player}.csv"))
    return json_response(statement)


router = house_router(
    post("/players", usecase=players.register_player)(as_json),
    list_players,
    patch("/players/{player:str}", usecase=guest_records.amend_player)(as_json),
    get("/players/{player:str}", usecase=players.get_player)(as_json),
    get("/players/{player:str}/limits", usecase=limits.get_limits)(as_json),
    patch("/players/{player:str}/limits", usecase=limits.set_limits)(as_json),
    post("/players/{player:str}/bar", usecase=limits.bar_player, status_code=200)(as_json),
    post("/players/{player:str}/unbar", usecase=limits.unbar_player, status_code=200)(as_json),
    post("/players/{player:str}/self-exclusions", usecase=limits.exclude_player)(as_json),
    import_players,
    get("/imports", usecase=guests.list_imports)(as_json),
    post("/imports/{id:str}/undo", usecase=guests.undo_import, status_code=200, may_wait=True)(as_json),
    post("/top-ups", usecase=guests.top_up_guests, may_wait=True)(as_json),
    post("/players/{player:str}/erasure", usecase=guest_records.erase_player, status_code=200)(as_json),
    get("/players/{player:str}/mentions", usecase=guest_records.list_mentions)(as_json),
    post("/players/{player:str}/mentions/{note:str}", usecase=guest_records.settle_mention, status_code=200)(as_json),
    get_statement,
    get("/players/{player:str}/refusals", usecase=statements.list_refusals)(as_json),
)
