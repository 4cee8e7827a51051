import click

from bryony_service.base.installation import keep_owner_token
from bryony_service.cli.running import as_operator
from bryony_service.usecases.call import Call


@click.command("owner-token")
@as_operator()
async def command(call: Call) -> None:
    """Replace a lost owner's token.

    Prints the new one, and revokes those that the command line issued before. For the house `main` it also rewrites
    DIR/owner.token. The service may be running.
    """
    issued: list[str] = []
    await call.house.replace_owner_token(issued.append)
    if call.house.name == "main":
        keep_owner_token(call.node.installation.folder, issued[-1])
    click.echo(issued[-1])
