from collections.abc import Callable
from pathlib import Path

import click

from bryony_service.base.atomic_files import ORDINARY
from bryony_service.cli import flags
from bryony_service.cli.output import writing
from bryony_service.cli.running import joined_node, run
from bryony_service.usecases.call import Call
from bryony_service.usecases.pack import PackQuery, get_pack


@click.command("pack")
@flags.data
@flags.database_url
@flags.house
@flags.flag(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write here instead of to HOUSE-MONTH.zip.",
)
@click.argument("month")
def command(data: Path, database_url: str | None, house: str, output: Path | None, month: str) -> None:
    """Write the pack of a MONTH, such as 2026-12, for the accountant and the auditor.

    It is a zip file of the month's reports, closes and exceptions, with the export and the key. The service may be running.
    """
    try:
        query = PackQuery(month)
    except ValueError:
        raise click.BadParameter("Give a year and a month, such as 2026-12.", param_hint="MONTH") from None
    output = output or Path(f"{house}-{month}.zip")
    try:
        with writing(output, ORDINARY) as file:
            run(_pack(data, database_url, house, query, file.write))
    except OSError as error:
        raise click.ClickException(f"Cannot write {output}: {error.strerror or error}.") from None
    click.echo(f"Wrote {output}.", err=True)


async def _pack(folder: Path, url: str | None, house: str, query: PackQuery, write: Callable[[bytes], object]) -> None:
    async with joined_node(folder, url) as node:
        call = await Call.as_operator(node, house)
        await call.house.follower.reach(
            await call.log_size()
        )  # After an upgrade, that takes longer than a route waits.
        async for chunk in (await get_pack(call, query)).chunks:
            write(chunk)
