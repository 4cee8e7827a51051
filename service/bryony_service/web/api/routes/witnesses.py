"""Witnesses, and what they read and hand in."""

from litestar import delete, get, post
from litestar.types import ASGIApp

from bryony_service.usecases import witnesses
from bryony_service.usecases.call import Call
from bryony_service.web.api.handlers import Given, as_json, house_router
from bryony_service.web.api.replies import JSON_LINES, streamed


@get("/log", usecase=witnesses.follow_log, media_types=[JSON_LINES])
async def follow_log(call: Given[Call], params: Given[witnesses.LogQuery]) -> ASGIApp:
    return streamed(JSON_LINES, await witnesses.follow_log(call, params))


router = house_router(
    post("/witnesses", usecase=witnesses.appoint_witness)(as_json),
    get("/witnesses", usecase=witnesses.list_witnesses)(as_json),
    post("/witnesses/{witness:str}/token", usecase=witnesses.replace_witness_token)(as_json),
    delete("/witnesses/{witness:str}", usecase=witnesses.dismiss_witness, status_code=200)(as_json),
    follow_log,
    post("/cosignatures", usecase=witnesses.hand_in_cosignature, status_code=200)(as_json),
    post("/shares", usecase=witnesses.hand_in_shares, status_code=200)(as_json),
)
