from pathlib import Path

import click

from bryony_domain.core.books import HOUSE
from bryony_domain.house.controls import controls
from bryony_domain.house.roles import OPERATOR
from bryony_domain.tables.clocks import ClocksStarted, ClocksStopped
from bryony_service.cli import flags
from bryony_service.cli.running import joined_node, run
from bryony_service.node.house import Done
from bryony_service.writer.orders import Decider, Order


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
    def work(decider: Decider) -> Done:
        if controls(decider.books).clocks_stopped != stopped:
            decider.decide(HOUSE, ClocksStopped() if stopped else ClocksStarted())
        return Done(decider.position)

    async def under_the_lock(_: object) -> None:
        """So that "nothing to do" is never judged from a stale cache."""

    async with joined_node(folder, database_url) as node:
        await (await node.house(name)).writer.submit(Order(OPERATOR, work, before=under_the_lock))
