"""Many commands of play in one request."""

from typing import Any

from litestar import Request, Response, post

from bryony_domain.ledger.refusals import Rejection
from bryony_service.usecases.fields import Strict
from bryony_service.web.api.batches import MAX_BATCH_BODY, decode_batch, send_batch
from bryony_service.web.api.handlers import house_router
from bryony_service.web.api.reading import decode_query, read_body
from bryony_service.web.api.replies import json_response


@post("/batches", usecase=send_batch, status_code=200)
async def batches(request: Request[Any, Any, Any]) -> Response[bytes]:
    call, scope = request.state.call, request.scope
    try:
        decode_query(Strict, scope["query_string"])
        with call:
            body = await read_body(request.receive, dict(scope["headers"]).get(b"content-length"), MAX_BATCH_BODY)
        batch = decode_batch(body)
    except Rejection as rejection:
        await call.check_before(rejection)
        raise
    return json_response(await send_batch(call, batch, request.state.request_id))


router = house_router(batches)
