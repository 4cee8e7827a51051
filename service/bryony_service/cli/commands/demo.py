import asyncio
import contextlib
import socket
import tempfile
from pathlib import Path
from random import Random

import click
import httpx
from rich.console import Console

from bryony_domain.house.controls import recommended
from bryony_domain.tables.table import Table
from bryony_service.base.installation import TOKEN_FILE, has_secret, keep_owner_token
from bryony_service.cli import flags
from bryony_service.cli.flags import flag
from bryony_service.cli.running import own_node, run
from bryony_service.demo import audit, cage, crooked_dealer, night, provider, visitors
from bryony_service.demo.client import ApiError, Client
from bryony_service.demo.witness import witnessing
from bryony_service.node.node import Node
from bryony_service.usecases.seed_files import Seed, plant, shipped_seed
from bryony_service.web import server
from bryony_service.web.console.sessions import sign_in_link

ONE_PERSON_PAYS = 10_000
DEMO_MARK = "demo"
"""The file that tells the demo's folder from a real installation's."""


@click.command("demo")
@flag("--data", type=flags.FOLDER, metavar="DIR", help="Keep the night here. By default it is thrown away at the end.")
@flag("--port", type=flags.PORT, help="The port to listen on: by default 8000, or any other if that is taken.")
@flag("--rounds", type=click.IntRange(0, 100_000), help="Rounds at every table, instead of the masque's own numbers.")
@flag("--exit", "then_exit", is_flag=True, help="Stop once the accounts and their audit are printed.")
def command(data: Path | None, port: int | None, rounds: int | None, then_exit: bool) -> None:
    """Have bots play the Longest Night masque, print and audit its accounts, and let you take a seat."""
    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(_listen(port))
        folder = data or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="bryony-demo-")))
        if has_secret(folder) and not (folder / DEMO_MARK).exists():
            raise click.ClickException(
                f"{folder} holds a real house, whose books the bots must stay out of. Name another."
            )
        run(_demo(folder, listener, rounds, then_exit))


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with contextlib.suppress(server.ListenError):
            return server.listen("127.0.0.1", 8000)
    return server.listen("127.0.0.1", port or 0)


async def _demo(folder: Path, listener: socket.socket, rounds: int | None, then_exit: bool) -> None:
    stopped = asyncio.create_task(server.stop_signal().wait())
    console, seed = Console(highlight=False), shipped_seed("longest_night")
    console.print("Starting PostgreSQL…")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / DEMO_MARK).write_text("This folder was made by `bryony demo`.\n")
    except OSError as error:
        raise click.ClickException(f"Cannot use {folder}: {error.strerror}. Choose another with --data.") from None
    async with own_node(folder, None) as node:
        await node.found("main", lambda token: keep_owner_token(folder, token))
        house = await node.house("main")
        if not await house.writer.read(lambda books: books.every(Table)):
            await plant(house, seed)
        async with server.serving(node, listener):
            server.tune_process()
            evening = asyncio.create_task(_evening(console, node, folder, seed, rounds, then_exit))
            await asyncio.wait([evening, stopped], return_when=asyncio.FIRST_COMPLETED)
            evening.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await evening


async def _evening(console: Console, node: Node, folder: Path, seed: Seed, rounds: int | None, then_exit: bool) -> None:
    url, token = f"{node.public_url}/v1/houses/main", (folder / TOKEN_FILE).read_text().strip()
    async with (
        httpx.AsyncClient(base_url=url, timeout=60, trust_env=False) as http,
        contextlib.AsyncExitStack() as stack,
    ):
        owner, house = Client(http, token), await node.house("main")
        try:
            await owner.patch("/controls", **recommended(ONE_PERSON_PAYS))
            tables = await night.gather_bots(owner, seed)
            company = [bots for _, bots in tables]
            await visitors.see_out(owner, company)
            witnessed = [bots.table for table, bots in tables if table.witnessed]
            status_page = await stack.enter_async_context(
                witnessing(owner, folder / "witness", url, house.signer.key, witnessed)
            )
            await night.play(console, seed.title, tables, rounds)
            await cage.work_a_shift(owner, company[0].players, Random())
            await provider.run_the_slots(owner, company[0].players, Random())
            await crooked_dealer.cheat(owner)
        except* ApiError as refused:
            raise click.ClickException(f"A bot was refused. {refused.exceptions[0]}") from None
        await night.print_accounts(console, owner)
        if witnessed and rounds != 0:
            await audit.show(console, owner, folder / "audit", witnessed[0])
        if then_exit:
            return
        await visitors.make_room(owner, company)
        lines = (
            f"Run the house:\n  {sign_in_link(node, house, token)}",
            f"Take a seat against the bots:\n  {sign_in_link(node, house, await visitors.welcome(owner))}",
            f"Both links work for an hour. The API is at {url}, and its owner's token is in {folder / TOKEN_FILE}",
            f"A witness follows the log, and draws at {len(witnessed)} tables:\n  {status_page}",
            "Ctrl-C closes the house.",
        )
        for line in lines:
            console.print(line, soft_wrap=True, markup=False)
        await visitors.keep_company(owner, company)
