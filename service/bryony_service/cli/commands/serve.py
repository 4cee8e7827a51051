import asyncio
import contextlib
import socket
from pathlib import Path
from urllib.parse import urlsplit

import click
import structlog

from bryony_service.backups.daily import backing_up
from bryony_service.base import logs
from bryony_service.base.installation import TOKEN_FILE, keep_owner_token
from bryony_service.cli import flags
from bryony_service.cli.flags import flag
from bryony_service.cli.running import own_node, run
from bryony_service.postgres.schema import can_change_events
from bryony_service.store.head import LogDamaged
from bryony_service.web import server
from bryony_service.web.api.origins import as_browsers_write
from bryony_service.webhooks.sending import origin_of

log = structlog.get_logger()


def _check_public_url(_: click.Context, __: click.Parameter, url: str | None) -> str:
    if url and not (urlsplit(url).scheme in ("http", "https") and urlsplit(url).netloc):
        raise click.BadParameter("give a whole address, such as https://casino.example or http://192.168.1.20:8000")
    return (url or "").rstrip("/")


def _check_origins(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    try:
        return [as_browsers_write(origin) for listed in given for origin in listed.replace(",", " ").split()]
    except ValueError as error:
        raise click.BadParameter(f"{error}, as in https://play.example or http://localhost:5173") from None


def _check_webhook_origins(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> list[str]:
    origins = _check_origins(context, parameter, given)
    if any(origin_of(origin) != origin for origin in origins):
        raise click.BadParameter("a webhook's origin begins with http:// or https://")
    return origins


@click.command("serve")
@flags.data
@flag("--host", default="127.0.0.1", help="The address to listen on.")
@flag("--port", type=flags.PORT, default=8000, help="The port to listen on; 0 for any that is free.")
@flag("--public-url", metavar="URL", callback=_check_public_url, help="Where people reach the service, for links.")
@flag(
    "--cors-origin",
    "origins",
    metavar="ORIGIN",
    multiple=True,
    callback=_check_origins,
    help="Let pages at this origin call the API. Repeat it, or separate several with commas.",
)
@flag(
    "--webhook-origin",
    "webhook_origins",
    metavar="ORIGIN",
    multiple=True,
    callback=_check_webhook_origins,
    help="Let owners send webhooks to this origin. Repeat it, or separate several with commas.",
)
@flags.database_url
@flag(
    "--backup-dir",
    type=click.Path(exists=True, file_okay=False, writable=True, path_type=Path),
    metavar="DIR",
    help="Write a backup of a house here whenever one of its days closes.",
)
@flag("--log-level", type=click.Choice(logs.LEVELS), default="info", help="At info, every request is logged.")
def command(
    data: Path,
    host: str,
    port: int,
    public_url: str,
    origins: list[str],
    webhook_origins: list[str],
    database_url: str | None,
    backup_dir: Path | None,
    log_level: str,
) -> None:
    """Migrate the database and serve its houses.

    The first start opens the house `main`, and writes its owner's token to DIR/owner.token.
    """
    with server.listen(host, port) as listener:
        run(_serve(data, listener, public_url, origins, webhook_origins, database_url, backup_dir), log_level)


async def _serve(
    folder: Path,
    listener: socket.socket,
    public_url: str,
    origins: list[str],
    webhook_origins: list[str],
    database_url: str | None,
    backups: Path | None,
) -> None:
    stop = server.stop_signal()
    async with contextlib.AsyncExitStack() as stack:
        # After an upgrade this takes as long as the log is. Each of its steps is all or nothing, so a stop need not wait.
        opening = asyncio.create_task(stack.enter_async_context(own_node(folder, database_url)))
        stopping = asyncio.create_task(stop.wait())
        stopping.add_done_callback(lambda _: opening.cancel())
        await asyncio.wait([opening])
        if opening.cancelled():
            log.info("stopped")
            return
        node = opening.result()
        node.public_url, node.webhook_origins = public_url, webhook_origins
        async with node.database.reading() as connection:
            if await can_change_events(connection):
                log.warning("this database role could change events; use one made with `bryony migrate --grant`")
        with contextlib.suppress(LogDamaged):  # It has stopped, and said so. The other houses are served.
            if await node.found("main", lambda token: keep_owner_token(folder, token)):
                log.info("house opened", house="main", owner_token_file=str(folder / TOKEN_FILE))
        async with (
            backing_up(node, backups) if backups else contextlib.nullcontext(),
            server.serving(node, listener, origins),
        ):
            server.tune_process()
            await stopping
