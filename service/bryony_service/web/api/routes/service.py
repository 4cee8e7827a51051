"""The service itself: its health and its metrics."""

import asyncio
import contextlib
from typing import Any

from litestar import Request, Response, Router, get
from msgspec import Struct
from prometheus_client import generate_latest

from bryony_service.base.codes import DATABASE_UNAVAILABLE, SHUTTING_DOWN
from bryony_service.node.node import Node
from bryony_service.postgres.database import outage
from bryony_service.usecases import games
from bryony_service.web.api.replies import document

HEALTH_SECONDS = 2


class Health(Struct, omit_defaults=True):
    status: str
    houses_stopped: int = 0
    """How many houses this node has stopped, because their logs are damaged. It still serves the others."""


@get("/healthz")
async def get_health(request: Request[Any, Any, Any]) -> Health:
    """Whether this node takes commands."""
    node: Node = request.state.node
    if node.stopping:
        raise SHUTTING_DOWN("This node is stopping.")
    writable = False
    with contextlib.suppress(TimeoutError):
        writable = await asyncio.wait_for(node.database.heartbeat.takes_writes(), HEALTH_SECONDS)
    if not writable:
        raise outage()
    if await node.disk.is_full():
        raise DATABASE_UNAVAILABLE("The database's disk is full.")
    return Health("ok", node.houses_stopped())


@get("/metrics", media_types=["text/plain"])
async def get_metrics() -> Response[bytes]:
    """This node's metrics, for Prometheus."""
    return document("text/plain; version=0.0.4; charset=utf-8", generate_latest())


router = Router(
    "/",
    route_handlers=[
        get_health,
        get_metrics,
        get("/v1/games", sync_to_thread=False)(games.list_games),
        get("/v1/decks", sync_to_thread=False)(games.list_decks),
    ],
)
