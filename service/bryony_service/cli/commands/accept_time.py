from pathlib import Path

import click

from bryony_service.base import clock
from bryony_service.base.installation import Installation, InstallationError
from bryony_service.cli import flags


@click.command("accept-time")
@flags.data
def command(data: Path) -> None:
    """Follow this machine's clock, after it has jumped forward.

    Run it on each node's machine, and only if the clock is right: time in the log never goes back.
    The service may be running.
    """
    try:
        Installation.open(data, create=False)
        accepted = clock.accept(data)
    except (InstallationError, OSError) as error:
        raise click.ClickException(str(error)) from None
    click.echo(f"Accepted that it is {accepted[:10]} {accepted[11:19]} UTC.")
