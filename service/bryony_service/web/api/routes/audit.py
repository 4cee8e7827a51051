"""The log, its rounds, and the evidence for both."""

from litestar import Response, get
from litestar.params import FromPath
from litestar.types import ASGIApp

from bryony_service.usecases import audit, rounds, trails
from bryony_service.usecases.call import Call
from bryony_service.usecases.significant_events import SignificantEvent, list_significant_events
from bryony_service.web.api.handlers import Given, as_json, house_router
from bryony_service.web.api.replies import CSV, JSON_LINES, TEXT, attachment, document, json_response, streamed
from bryony_service.web.api.spreadsheets import json_or_csv, of_events, of_structs


@get("/key", usecase=audit.get_key, media_types=[TEXT])
async def get_key(call: Given[Call]) -> Response[bytes]:
    return document(TEXT, await audit.get_key(call))


@get("/checkpoint", usecase=audit.get_checkpoint, media_types=[TEXT])
async def get_checkpoint(call: Given[Call], params: Given[audit.CheckpointQuery]) -> Response[bytes]:
    return document(TEXT, await audit.get_checkpoint(call, params))


@get("/export", usecase=audit.export_log, media_types=[JSON_LINES])
async def export_log(call: Given[Call]) -> ASGIApp:
    return streamed(JSON_LINES, await audit.export_log(call), attachment(f"{call.house.name}.jsonl"))


@get("/schedule", usecase=audit.get_schedule, media_types=[JSON_LINES])
async def get_schedule(call: Given[Call]) -> ASGIApp:
    return streamed(JSON_LINES, await audit.get_schedule(call), attachment(f"{call.house.name}-schedule.jsonl"))


@get("/rounds/{round:str}/steps", usecase=rounds.step_through_round)
async def step_through_round(call: Given[Call], round: FromPath[str], params: Given[rounds.StepQuery]) -> ASGIApp:
    return streamed("application/json", await rounds.steps_as_json(call, round, params))


@get("/rounds/{round:str}/receipt", usecase=rounds.get_receipt, media_types=[JSON_LINES], refusals=[409])
async def get_receipt(call: Given[Call], round: FromPath[str]) -> ASGIApp:
    return streamed(JSON_LINES, await rounds.get_receipt(call, round), attachment(f"{round}.jsonl"))


@get("/events", usecase=trails.list_events, media_types=[CSV])
async def list_events(call: Given[Call], params: Given[trails.EventQuery]) -> Response[bytes]:
    listed = await trails.list_events(call, params)
    if params.format == "json":
        return json_response(listed)
    warning = {"bryony-warning": listed.warnings[0]} if listed.warnings else {}
    return document(CSV, of_events(listed.events), attachment("events.csv") | warning)


router = house_router(
    get_key,
    get_checkpoint,
    get("/proofs/inclusion", usecase=audit.prove_inclusion, refusals=[422])(as_json),
    get("/proofs/consistency", usecase=audit.prove_consistency, refusals=[422])(as_json),
    export_log,
    get_schedule,
    get("/rounds/{round:str}", usecase=rounds.get_round)(as_json),
    get("/rounds/{round:str}/events", usecase=rounds.list_round_events)(as_json),
    step_through_round,
    get("/rounds/{round:str}/draws", usecase=rounds.recompute_draws, refusals=[409])(as_json),
    get_receipt,
    list_events,
    json_or_csv(
        "/significant-events",
        list_significant_events,
        "significant-events",
        lambda it, _: of_structs(SignificantEvent, it.events),
    ),
)
