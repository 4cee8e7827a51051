from pathlib import Path

import click

from bryony_service.audit.wording import count, printable
from bryony_service.cli import flags
from bryony_service.cli.running import joined_node, run
from bryony_service.store.rows import Row
from bryony_service.usecases.call import Call
from bryony_service.usecases.houses import rebuild_house

ROWS_NAMED = 20


@click.command("rebuild")
@flags.data
@flags.database_url
@flags.house
def command(data: Path, database_url: str | None, house: str) -> None:
    """Build a house's reports, balances and records again from its log.

    The service may be running: the old reports answer until the new ones have caught up.
    """
    mended, position = run(_rebuild(data, database_url, house))
    click.echo(f"Rebuilt the reports of {house}, through position {position}.")
    if not mended:
        click.echo("Its balances and records already agreed with the log.")
        return
    click.echo(f"Mended {count(len(mended), 'row')} that did not agree with the log:")
    for kind, id in mended[:ROWS_NAMED]:
        click.echo(printable(f"  {kind} {id}"))
    if len(mended) > ROWS_NAMED:
        click.echo(f"  and {len(mended) - ROWS_NAMED:,} more.")
    click.echo("A node that is serving may have stopped the house. Restart each one, then run `bryony check`.")


async def _rebuild(folder: Path, database_url: str | None, name: str) -> tuple[list[Row], int]:
    async with joined_node(folder, database_url) as node:
        return await rebuild_house(await Call.as_operator(node, name))
