"""Many commands of play in one request."""

from typing import Any

from litestar import Request, Response, post

from bryony_service.web.api.batches import read_batch, send_batch
from bryony_service.web.api.handlers import house_router
from bryony_service.web.api.replies import json_response


@post("/batches", usecase=send_batch, status_code=200)
async def batches(request: Request[Any, Any, Any]) -> Response[bytes]:
    call = request.state.call
    return json_response(await send_batch(call, **await read_batch(call, request.scope, request.receive)))


router = house_router(batches)
