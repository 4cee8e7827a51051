import click

from bryony_service.cli.running import as_operator
from bryony_service.usecases.call import Call
from bryony_service.usecases.controls import get_controls, start_clocks, stop_clocks
from bryony_service.usecases.fields import Explained


@click.command("clocks")
@click.argument("action", type=click.Choice(["stop", "start"]))
@as_operator()
async def command(call: Call, action: str) -> None:
    """Stop every table's clock, or start them again.

    For when the network is down and the console out of reach. The service may be running.
    """
    stop = action == "stop"
    if (await get_controls(call)).clocks_stopped != stop:
        await (stop_clocks if stop else start_clocks)(call, Explained())
    click.echo(f"The clocks of {call.house.name} are {'stopped' if stop else 'running'}.")
