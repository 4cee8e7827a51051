from pathlib import Path

import click

from bryony_service.cli import flags
from bryony_service.cli.running import joined_node, run
from bryony_service.projections.rebuild import rebuild


@click.command("rebuild")
@flags.data
@flags.database_url
@flags.house
def command(data: Path, database_url: str | None, house: str) -> None:
    """Build a house's reports and alerts again from its log.

    The service may be running: the old reports answer until the new ones have caught up.
    """
    click.echo(f"Rebuilt the reports of {house}, through position {run(_rebuild(data, database_url, house))}.")


async def _rebuild(folder: Path, database_url: str | None, name: str) -> int:
    async with joined_node(folder, database_url) as node:
        return await rebuild(node.database, (await node.house(name)).name)
