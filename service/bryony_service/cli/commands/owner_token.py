from pathlib import Path

import click

from bryony_service.base.installation import keep_owner_token
from bryony_service.cli import flags
from bryony_service.cli.running import joined_node, run
from bryony_service.usecases.call import Call
from bryony_service.usecases.houses import replace_owner_token


@click.command("owner-token")
@flags.data
@flags.database_url
@flags.house
def command(data: Path, database_url: str | None, house: str) -> None:
    """Replace a lost owner's token.

    Prints the new one, and revokes those that the command line issued before. For the house `main` it also rewrites
    DIR/owner.token. The service may be running.
    """
    click.echo(run(_replace(data, database_url, house)))


async def _replace(folder: Path, database_url: str | None, name: str) -> str:
    async with joined_node(folder, database_url) as node:
        token = await replace_owner_token(await Call.as_operator(node, name))
    if name == "main":
        keep_owner_token(folder, token)
    return token
