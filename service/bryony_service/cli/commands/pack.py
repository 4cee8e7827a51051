from pathlib import Path

import click

from bryony_service.cli.output import output_flag, saving
from bryony_service.cli.running import as_operator
from bryony_service.usecases.call import Call
from bryony_service.usecases.pack import PackQuery, get_pack


def _read_month(_: click.Context, __: click.Parameter, month: str) -> PackQuery:
    try:
        return PackQuery(month)
    except ValueError:
        raise click.BadParameter("Give a year and a month, such as 2026-12.") from None


@click.command("pack")
@as_operator()
@output_flag("Write here instead of to HOUSE-MONTH.zip.")
@click.argument("month", callback=_read_month)
async def command(call: Call, output: Path | None, month: PackQuery) -> None:
    """Write the pack of a MONTH, such as 2026-12, for the accountant and the auditor.

    It is a zip file of the month's reports, closes and exceptions, with the export and the key. The service may be running.
    """
    output = output or Path(f"{call.house.name}-{month.month}.zip")
    with saving(output) as file:
        # After an upgrade, this takes longer than a route would wait.
        await call.house.follower.reach(await call.log_size())
        async for chunk in (await get_pack(call, month)).chunks:
            file.write(chunk)
    click.echo(f"Wrote {output}.", err=True)
