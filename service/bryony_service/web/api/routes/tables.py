"""Tables, and play at them."""

from litestar import get, patch, post, route

from bryony_service.usecases import (
    pit,
    play,
    rounds,
    tables,
)
from bryony_service.web.api.handlers import as_json, house_router
from bryony_service.web.api.play_routes import PLAY

router = house_router(
    *(
        route(path, http_method=[method], usecase=usecase, status_code=status, may_wait=may_wait)(as_json)
        for method, path, usecase, status, may_wait in PLAY
    ),
    post("/tables", usecase=tables.open_table)(as_json),
    get("/tables", usecase=tables.list_tables)(as_json),
    post("/tables/{table:str}/pause", usecase=pit.pause_table, status_code=200)(as_json),
    post("/tables/{table:str}/resume", usecase=pit.resume_table, status_code=200)(as_json),
    post("/tables/{table:str}/close", usecase=pit.close_table, status_code=200)(as_json),
    post("/tables/{table:str}/reopen", usecase=pit.reopen_table, status_code=200)(as_json),
    patch("/tables/{table:str}", usecase=pit.change_table)(as_json),
    post("/rounds/{round:str}/release", usecase=rounds.release_prisoners, status_code=200, may_wait=True)(as_json),
    post("/rounds/{round:str}/void", usecase=play.void_round, status_code=200, may_wait=True)(as_json),
)
