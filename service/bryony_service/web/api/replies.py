"""Sending an answer, a file or a stream."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from typing import Any

import msgspec
import structlog
from litestar import Response
from litestar.types import ASGIApp

from bryony_domain.ledger.refusals import Rejection
from bryony_service.base.answers import Answer, Problem, rejected
from bryony_service.base.codes import INTERNAL_ERROR
from bryony_service.usecases.call import Call
from bryony_service.web.api.refs import AnsweredBefore

Send = Callable[[Any], Awaitable[None]]
Receive = Callable[[], Awaitable[Any]]
App = Callable[[Any, Receive, Send], Awaitable[None]]
Headers = Mapping[str, str]

TEXT = "text/plain; charset=utf-8"
CSV = "text/csv; charset=utf-8"
JSON_LINES = "application/x-ndjson"
BYTES = "application/octet-stream"
EVENT_STREAM = "text/event-stream"

_JSON = [(b"content-type", b"application/json"), (b"cache-control", b"no-store")]
_PROBLEM = [(b"content-type", b"application/problem+json"), (b"cache-control", b"no-store")]
_BY_STATUS = {
    401: [(b"www-authenticate", b"Bearer")],
    429: [(b"retry-after", b"1")],
    503: [(b"retry-after", b"1")],
}
_NONE: Headers = {}

encode = msgspec.json.Encoder().encode
log = structlog.get_logger()


def answer_of(result: Any) -> Answer[Any]:
    return result if isinstance(result, Answer) else Answer(200, encode(result))


def headers_of(answer: Answer[Any]) -> list[tuple[bytes, bytes]]:
    headers = [*(_JSON if answer.status < 400 else _PROBLEM), (b"content-length", b"%d" % len(answer.body))]
    headers += _BY_STATUS.get(answer.status, ())
    return [*headers, (b"idempotent-replayed", b"true")] if answer.replayed else headers


def json_response(result: Any, headers: Headers = _NONE) -> Response[bytes]:
    """A use case's result, as JSON."""
    answer = answer_of(result)
    usual = {name.decode(): value.decode() for name, value in headers_of(answer)}
    return Response(answer.body, status_code=answer.status, headers={**usual, **headers})


def problem_for(error: Exception, request_id: str, call: Call | None) -> Answer[Problem]:
    if isinstance(error, AnsweredBefore):
        return error.answer
    answer = rejected(error) if isinstance(error, Rejection) else failure(error, request_id)
    return Answer(answer.status, answer.body, replayed=True) if call and call.replayed else answer


def failure(error: Exception, request_id: str) -> Answer[Problem]:
    """Log an error that nothing expected. The caller learns only where to look for it."""
    log.error("request failed", request_id=request_id, exc_info=error)
    return rejected(INTERNAL_ERROR(f"The service failed, and its log says why under the request id {request_id}."))


def document(media_type: str, body: str | bytes, headers: Headers = _NONE) -> Response[bytes]:
    """A reply that is not JSON."""
    return Response(body.encode() if isinstance(body, str) else body, headers=_typed(media_type, headers))


def attachment(name: str) -> dict[str, str]:
    """The header that makes a reply a file to save. `name` is made of ids, which need no quoting."""
    return {"content-disposition": f'attachment; filename="{name}"'}


def download(call: Call, name: str, position: int, extension: str) -> Headers:
    return attachment(f"{call.house.name}-{name}-{position}.{extension}") | {"bryony-position": str(position)}


def _typed(media_type: str, headers: Headers) -> dict[str, str]:
    return {"content-type": media_type, "cache-control": "no-store", "x-content-type-options": "nosniff", **headers}


def streamed(media_type: str, chunks: AsyncGenerator[bytes, None], headers: Headers = _NONE) -> ASGIApp:
    """A reply that is sent as it is made, until it ends or its reader leaves.

    litestar's `Stream` sends its status first, so that one which cannot start could not be refused, and it leaves the
    generator of a reader who has gone to the garbage collector.
    """
    encoded = [(name.encode(), value.encode()) for name, value in _typed(media_type, headers).items()]

    async def write(send: Send, head_only: bool) -> None:
        async with contextlib.aclosing(chunks):
            first = await anext(chunks, b"")
            await send({"type": "http.response.start", "status": 200, "headers": encoded})
            if not head_only:
                await send({"type": "http.response.body", "body": first, "more_body": True})
                async for chunk in chunks:
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body"})

    async def departure(receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    async def respond(scope: Any, receive: Receive, send: Send) -> None:
        tasks = asyncio.create_task(write(send, "head_only" in scope)), asyncio.create_task(departure(receive))
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        if not tasks[0].cancelled():
            tasks[0].result()

    return respond
