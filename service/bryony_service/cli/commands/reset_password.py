from pathlib import Path

import click

from bryony_service.cli import flags
from bryony_service.cli.running import joined_node, run
from bryony_service.usecases import staff
from bryony_service.usecases.call import Call


@click.command("reset-password")
@click.argument("name")
@flags.data
@flags.database_url
@flags.house
def command(name: str, data: Path, database_url: str | None, house: str) -> None:
    """Reset the password of an owner, or of any member of staff.

    It ends their password, one-time code and sessions, and prints an invitation with which they choose a new one at
    /console/join. The service may be running.
    """
    click.echo(run(_reset(data, database_url, house, name)))


async def _reset(folder: Path, database_url: str | None, house: str, name: str) -> str | None:
    async with joined_node(folder, database_url) as node:
        call = await Call.as_operator(node, house)
        return (await staff.reset_password(call, await staff.find_staff(call, name))).value.invitation
