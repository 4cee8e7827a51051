"""Serving a node over HTTP, and stopping so that all that was accepted is finished."""

import asyncio
import contextlib
import gc
import resource
import signal
import socket
from collections.abc import AsyncIterator, Collection, Iterator

import click
import structlog
import uvicorn

from bryony_service.node.node import Node
from bryony_service.node.poller import Poller
from bryony_service.web.app import create_app
from bryony_service.web.connections import Connection, drop_the_stalled
from bryony_service.webhooks.delivery import Deliverer

DRAIN_SECONDS = 20
KEEP_ALIVE_SECONDS = 75

log = structlog.get_logger()


class ListenError(click.ClickException):
    pass


def listen(host: str, port: int) -> socket.socket:
    """Take the port before anything slow is started, so that a clash is reported at once."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=4096
        )
    except OSError as error:
        raise ListenError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
    # Connections inherit this. asyncio's own loop does not set it on a socket made this way, and without it the body of
    # each answer waits 40 ms for the client to acknowledge the headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def stop_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # uvicorn would raise the signal again, and so end the process before the database has been stopped.


@contextlib.asynccontextmanager
async def serving(node: Node, listener: socket.socket, origins: Collection[str] = ()) -> AsyncIterator[None]:
    config = uvicorn.Config(
        create_app(node, origins),
        http=Connection,
        ws="none",
        lifespan="off",
        interface="asgi3",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        backlog=4096,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    server = _Server(config)
    node.public_url = node.public_url or url_of(listener)
    node.resume_clocks()
    chores = [
        asyncio.create_task(chore)
        for chore in (
            Poller(node).keep(),
            Deliverer(node).keep(),
            node.keep_forgetting(),
            drop_the_stalled(server.server_state.connections),
        )
    ]
    served = asyncio.create_task(server.serve([listener]))
    log.info("serving", url=url_of(listener))
    try:
        yield
    finally:
        node.stop_streams()  # An open stream would keep uvicorn waiting.
        server.should_exit = True
        await served
        for chore in chores:
            chore.cancel()
        await asyncio.wait(chores)
        log.info("stopped")


def tune_process() -> None:
    # Requests make many short-lived objects and few cycles. Collecting seldom, and never what start-up made, halves p99.
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    # Every stream is an open file.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, 65_536)), hard))
