import click

from bryony_service.cli.running import as_operator
from bryony_service.usecases import staff
from bryony_service.usecases.call import Call


@click.command("reset-password")
@click.argument("name")
@as_operator()
async def command(call: Call, name: str) -> None:
    """Reset the password of an owner, or of any member of staff.

    It ends their password, one-time code and sessions, and prints an invitation with which they choose a new one at
    /console/join. The service may be running.
    """
    click.echo((await staff.reset_password(call, await staff.find_staff(call, name))).value.invitation)
