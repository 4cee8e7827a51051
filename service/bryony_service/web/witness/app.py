"""A witness's own pages: its status, its newest note, its shares, its notices and its metrics. They ask for no token."""

import contextlib
import socket
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

import msgspec
import uvicorn
from litestar import Litestar, Response, get
from litestar.exceptions import NotFoundException
from litestar.plugins.jinja import JinjaTemplateEngine
from litestar.response import Stream, Template
from litestar.template import TemplateConfig
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from bryony_service.witness.status import Reporter, Status
from bryony_service.witness.store import Store

MAX_CONNECTIONS = 64

_LINES_AT_ONCE = 1_000
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def create_app(reporter: Reporter) -> Litestar:
    registry = CollectorRegistry()
    registry.register(reporter)

    def json_lines(read: Callable[[Store], Iterable[object]]) -> Stream:
        def chunks() -> Iterator[bytes]:
            with reporter.store() as store:
                rows = iter(read(store))
                while chunk := msgspec.json.Encoder().encode_lines(islice(rows, _LINES_AT_ONCE)):
                    yield chunk

        return Stream(chunks(), media_type="application/jsonl")

    @get("/", sync_to_thread=True)
    def page() -> Template:
        return Template("status.html", context={"status": reporter.status()})

    @get("/status", sync_to_thread=True)
    def status() -> Status:
        return reporter.status()

    @get("/healthz", sync_to_thread=True)
    def health() -> Response[str]:
        state = reporter.status().state
        return Response(state, media_type="text/plain", status_code=200 if state == "following" else 503)

    @get("/checkpoint", sync_to_thread=True)
    def checkpoint() -> str:
        if (note := reporter.status().checkpoint) is None:
            raise NotFoundException("The witness has cosigned nothing yet.")
        return note

    @get("/shares")
    async def shares() -> Stream:
        return json_lines(Store.shares)

    @get("/notices")
    async def notices() -> Stream:
        return json_lines(Store.notices)

    @get("/metrics", sync_to_thread=True)
    def metrics() -> Response[bytes]:
        return Response(generate_latest(registry), headers={"Content-Type": CONTENT_TYPE_LATEST})

    return Litestar(
        [page, status, health, checkpoint, shares, notices, metrics],
        template_config=TemplateConfig(directory=Path(__file__).parent, engine=JinjaTemplateEngine),
        response_headers=_HEADERS,
        openapi_config=None,
        logging_config=None,
    )


@contextlib.contextmanager
def serving(reporter: Reporter, listener: socket.socket) -> Iterator[None]:
    """In a thread, since the witness has the main one."""
    config = uvicorn.Config(
        create_app(reporter),
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=1,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
