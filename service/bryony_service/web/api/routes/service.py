"""The service itself: its health and its metrics."""

import asyncio
import contextlib

from msgspec import Struct
from prometheus_client import generate_latest

from bryony_service.base.codes import SHUTTING_DOWN
from bryony_service.postgres.database import outage
from bryony_service.web.api.call import Call
from bryony_service.web.api.operations import route
from bryony_service.web.api.replies import Document

HEALTH_SECONDS = 2


class Health(Struct):
    status: str


@route("GET", "/healthz", by=None, in_house=False)
async def get_health(call: Call) -> Health:
    """Whether this node takes commands."""
    if call.node.stopping:
        raise SHUTTING_DOWN("This node is stopping.")
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(HEALTH_SECONDS):
            if await call.node.database.heartbeat.takes_writes():
                return Health("ok")
    raise outage()


@route("GET", "/metrics", by=None, in_house=False, media_types=("text/plain",))
async def get_metrics(call: Call) -> Document:
    """This node's metrics, for Prometheus."""
    return Document("text/plain; version=0.0.4; charset=utf-8", generate_latest())
