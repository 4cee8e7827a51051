from pathlib import Path

import click

from bryony_service.cli import flags
from bryony_service.cli.running import joined_node, run
from bryony_service.usecases.call import Call
from bryony_service.usecases.controls import get_controls, start_clocks, stop_clocks
from bryony_service.usecases.fields import Explained


@click.command("clocks")
@click.argument("action", type=click.Choice(["stop", "start"]))
@flags.data
@flags.database_url
@flags.house
def command(action: str, data: Path, database_url: str | None, house: str) -> None:
    """Stop every table's clock, or start them again.

    For when the network is down and the console out of reach. The service may be running.
    """
    run(_set(data, database_url, house, stopped=action == "stop"))
    click.echo(f"The clocks of {house} are {'stopped' if action == 'stop' else 'running'}.")


async def _set(folder: Path, database_url: str | None, name: str, stopped: bool) -> None:
    async with joined_node(folder, database_url) as node:
        call = await Call.as_operator(node, name)
        if (await get_controls(call)).clocks_stopped != stopped:
            await (stop_clocks if stopped else start_clocks)(call, Explained())
