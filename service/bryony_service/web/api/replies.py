"""Sending an answer."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec
import structlog

from bryony_service.base.answers import Answer, Problem, problem

Send = Callable[[Any], Awaitable[None]]
Receive = Callable[[], Awaitable[Any]]
App = Callable[[Any, Receive, Send], Awaitable[None]]
Headers = Sequence[tuple[bytes, bytes]]

T = TypeVar("T")

TEXT = "text/plain; charset=utf-8"
CSV = "text/csv; charset=utf-8"
JSON_LINES = "application/x-ndjson"
EVENT_STREAM = "text/event-stream"

_JSON = [(b"content-type", b"application/json"), (b"cache-control", b"no-store")]
_PROBLEM = [(b"content-type", b"application/problem+json"), (b"cache-control", b"no-store")]
_BY_STATUS = {
    401: [(b"www-authenticate", b"Bearer")],
    413: [(b"connection", b"close")],
    429: [(b"retry-after", b"1")],
    503: [(b"retry-after", b"1")],
}
_REPLAYED = [(b"idempotent-replayed", b"true")]

encode = msgspec.json.Encoder().encode
log = structlog.get_logger()


@dataclass(slots=True)
class Document:
    """A reply that is not JSON."""

    media_type: str
    body: bytes
    headers: Headers = ()


@dataclass(slots=True)
class Flow(Generic[T]):
    """A reply that is sent as it is made, until it ends or its reader leaves. `T` is what each of its messages holds."""

    media_type: str
    chunks: AsyncGenerator[bytes, None]
    headers: Headers = ()


def attachment(name: str) -> tuple[bytes, bytes]:
    """The header that makes a reply a file to save. `name` is made of ids, which need no quoting."""
    return b"content-disposition", f'attachment; filename="{name}"'.encode()


def failure(error: Exception, request_id: str) -> Answer[Problem]:
    """Log an error that nothing expected. The caller learns only where to look for it."""
    log.error("request failed", request_id=request_id, exc_info=error)
    detail = f"The service failed, and its log says why under the request id {request_id}."
    return problem(500, "internal_error", detail)


async def reply(result: Any, scope: Any, receive: Receive, send: Send) -> None:
    if isinstance(result, Answer):
        await _send_answer(result, send)
    elif isinstance(result, Document):
        await _send(send, 200, _headers_of(result), result.body)
    elif isinstance(result, Flow):
        await _pour(result, receive, send, head_only=scope["method"] == "HEAD")
    else:
        await _send(send, 200, _JSON, encode(result))


def _send_answer(answer: Answer[Any], send: Send) -> Awaitable[None]:
    headers = _JSON if answer.status < 400 else [*_PROBLEM, *_BY_STATUS.get(answer.status, ())]
    return _send(send, answer.status, headers + _REPLAYED if answer.replayed else headers, answer.body)


def _headers_of(result: Document | Flow[Any]) -> list[tuple[bytes, bytes]]:
    usual = {
        b"content-type": result.media_type.encode(),
        b"cache-control": b"no-store",
        b"x-content-type-options": b"nosniff",
    }
    return list((usual | dict(result.headers)).items())


async def _send(send: Send, status: int, headers: Headers, body: bytes) -> None:
    await send(
        {"type": "http.response.start", "status": status, "headers": [*headers, (b"content-length", b"%d" % len(body))]}
    )
    await send({"type": "http.response.body", "body": body})


async def _pour(flow: Flow[Any], receive: Receive, send: Send, head_only: bool) -> None:
    async def pour() -> None:
        async with contextlib.aclosing(flow.chunks) as chunks:
            # Before the status line, so that a flow which cannot start is refused in the usual way.
            first = await anext(chunks, b"")
            await send({"type": "http.response.start", "status": 200, "headers": _headers_of(flow)})
            if not head_only:
                await send({"type": "http.response.body", "body": first, "more_body": True})
                async for chunk in chunks:
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
        await send({"type": "http.response.body"})

    async def departure() -> None:
        while (await receive())["type"] != "http.disconnect":
            pass

    tasks = asyncio.create_task(pour()), asyncio.create_task(departure())
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    if not tasks[0].cancelled():
        tasks[0].result()
