"""What commands share: reaching an installation's database, and turning failures into one clear line."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Coroutine, Iterator
from pathlib import Path
from typing import Any, TypeVar

import asyncpg
import click
import structlog
import uvloop

from bryony_domain.refusals import Rejection
from bryony_service import logs
from bryony_service.installation import Installation, InstallationError
from bryony_service.node import Node
from bryony_service.store import schema
from bryony_service.store.embedded import EmbeddedError, EmbeddedServer, running_urls
from bryony_service.store.schema import SchemaError

log = structlog.get_logger()

T = TypeVar("T")


def run(work: Coroutine[Any, Any, T], log_level: str = "error") -> T:
    logs.configure(log_level)
    try:
        return uvloop.run(work)
    except (EmbeddedError, InstallationError, SchemaError) as error:
        raise click.ClickException(str(error)) from None
    except Rejection as rejection:
        raise click.ClickException(rejection.detail) from None


async def migrate(url: str, grant: str | None = None) -> bool:
    try:
        return await schema.migrate(url, grant)
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        cause = str(error) or "it did not answer in time"
        raise click.ClickException(f"Cannot use the database: {cause}. Check --database-url.") from None


@contextlib.asynccontextmanager
async def own_node(folder: Path, url: str | None) -> AsyncIterator[Node]:
    """A node on the database at `url`, or else on an embedded server that runs for as long as the node does."""
    if url:
        await migrate(url)
        async with Node.open(folder, url) as node:
            yield node
        return
    with EmbeddedServer(folder) as server:
        await migrate(server.owner_url, server.service_role)
        async with Node.open(folder, server.service_url) as node:
            keeper = asyncio.create_task(_keep_running(server, node))
            try:
                yield node
            finally:
                keeper.cancel()
                await asyncio.wait([keeper])


@contextlib.asynccontextmanager
async def joined_node(folder: Path, url: str | None) -> AsyncIterator[Node]:
    """A node on an installation that exists, whether or not `bryony serve` is running there."""
    Installation.open(folder, create=False)
    running = None if url else running_urls(folder)
    async with own_node(folder, running[1] if running else url) as node:
        yield node


@contextlib.contextmanager
def embedded_urls(folder: Path) -> Iterator[tuple[str, str]]:
    """The owner's and the service's URL of the folder's server, which is started for the while if it is not running."""
    if running := running_urls(folder):
        yield running
        return
    with EmbeddedServer(folder) as server:
        yield server.owner_url, server.service_url


async def _keep_running(server: EmbeddedServer, node: Node) -> None:
    while True:
        await asyncio.sleep(0.5)
        if not server.running():
            log.error("the embedded database stopped, and is being started again")
            starting = asyncio.ensure_future(asyncio.to_thread(server.start))
            try:
                await asyncio.shield(starting)
                node.database.url = server.service_url
            except EmbeddedError as error:
                log.error("the embedded database did not start", why=str(error))
                await asyncio.sleep(2)
            finally:
                await asyncio.wait([starting])  # A server that is half started cannot be stopped.
