"""What commands share: reaching an installation's database, and turning failures into one clear line."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from pathlib import Path
from typing import Any, TypeVar

import asyncpg
import click
import structlog
import uvloop

from bryony_domain.ledger.refusals import Rejection
from bryony_service.backups.files import BackupError
from bryony_service.base import logs
from bryony_service.base.installation import SECRET_FILE, Installation, InstallationError, has_secret
from bryony_service.cli import flags
from bryony_service.node import upgrade
from bryony_service.node.node import Node
from bryony_service.postgres.embedded import EmbeddedError, EmbeddedServer, Urls, has_database, running_urls
from bryony_service.postgres.schema import SchemaError
from bryony_service.usecases.call import Call

log = structlog.get_logger()

T = TypeVar("T")

# A URL that cannot be parsed is a ValueError.
_DATABASE_ERRORS = (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError)


def run(work: Coroutine[Any, Any, T], log_level: str = "error") -> T:
    logs.configure(log_level)
    try:
        return uvloop.run(work)
    except (EmbeddedError, InstallationError, SchemaError) as error:
        raise click.ClickException(str(error)) from None
    except Rejection as rejection:
        raise click.ClickException(rejection.detail) from None


@contextlib.contextmanager
def failing_as(outcome: str) -> Iterator[None]:
    """Begin the message of any failure with what it has left undone."""
    try:
        yield
    except BackupError as error:
        raise click.ClickException(f"{outcome} {error}") from None
    except _DATABASE_ERRORS as error:
        # Only the first line: the detail of a database's error may quote a row.
        cause = str(error).partition("\n")[0] or "The database did not answer in time"
        raise click.ClickException(f"{outcome} {cause.rstrip('.')}.") from None


async def migrate(url: str, grant: str | None = None) -> bool:
    try:
        return await upgrade.migrate(url, grant)
    except _DATABASE_ERRORS as error:
        cause = str(error) or "it did not answer in time"
        raise click.ClickException(f"Cannot use the database: {cause}. Check --database-url.") from None


@contextlib.asynccontextmanager
async def own_node(folder: Path, url: str | None, sealing: bool = True) -> AsyncIterator[Node]:
    """A node on the database at `url`, or else on an embedded server that runs for as long as the node does."""
    if url:
        await migrate(url)
        async with Node.open(folder, url, sealing) as node:
            yield node
        return
    if has_secret(folder):
        require_embedded(folder)
    with EmbeddedServer(folder) as server:
        await migrate(server.owner_url, server.service_role)
        async with Node.open(folder, server.service_url, sealing) as node:
            keeper = asyncio.create_task(_keep_running(server, node))
            try:
                yield node
            finally:
                keeper.cancel()
                await asyncio.wait([keeper])


@contextlib.asynccontextmanager
async def joined_node(folder: Path, url: str | None, sealing: bool = True) -> AsyncIterator[Node]:
    """A node on an installation that exists, whether or not `bryony serve` is running there."""
    Installation.open(folder, create=False)
    if not url and (running := running_urls(folder)):
        url = running.service
    async with own_node(folder, url, sealing) as node:
        yield node


def as_operator(sealing: bool = True) -> Callable[[Callable[..., Awaitable[None]]], Callable[..., None]]:
    """Give a command the flags that name a house, and in their place the operator's `Call` to it."""

    def decorate(work: Callable[..., Awaitable[None]]) -> Callable[..., None]:
        async def joined(data: Path, database_url: str | None, house: str, **options: Any) -> None:
            async with joined_node(data, database_url, sealing) as node:
                await work(await Call.as_operator(node, house), **options)

        command = functools.wraps(work)(lambda **options: run(joined(**options)))
        return flags.data(flags.database_url(flags.house(command)))

    return decorate


def require_embedded(folder: Path) -> None:
    """A forgotten --database-url must not begin a second, empty database beside the real one."""
    try:
        found = has_database(folder)
    except OSError as error:
        raise click.ClickException(
            f"Cannot use {error.filename}: {error.strerror}. Run as the folder's owner, or choose another with --data."
        ) from None
    if not found:
        raise click.ClickException(
            f"{folder} has a {SECRET_FILE} but no embedded database. Give yours with --database-url, or bring one back "
            "with `bryony restore`. A new installation needs a new folder."
        )


@contextlib.contextmanager
def embedded_urls(folder: Path) -> Iterator[Urls]:
    """Of the folder's server. If it is not running, it is started, and stopped again afterwards."""
    if running := running_urls(folder):
        yield running
        return
    with EmbeddedServer(folder) as server:
        yield Urls(server.owner_url, server.service_url)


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
