import contextlib
import gzip
from pathlib import Path
from typing import IO

import click

from bryony_service.cli.output import output_flag, saving
from bryony_service.cli.running import as_operator
from bryony_service.usecases.audit import export_log, get_schedule
from bryony_service.usecases.call import Call


@click.command("export")
@as_operator(sealing=False)
@output_flag("Write here instead of to standard output; gzipped if it ends in .gz.")
@click.option(
    "--schedule",
    is_flag=True,
    envvar="BRYONY_EXPORT_SCHEDULE",
    show_envvar=True,
    help="Write the signed schedule of names and reasons instead of the log.",
)
async def command(call: Call, output: Path | None, schedule: bool) -> None:
    """Export a house's log, for `bryony verify`.

    Live secrets are withheld. The service may be running, and play goes on. The house's key is printed on standard error.
    """
    with saving(output) as file, _zipped_if_asked(output, file) as into:
        async for page in await (get_schedule if schedule else export_log)(call):
            into.write(page)
    click.echo(f"Key: {call.house.signer.key}", err=True)


def _zipped_if_asked(
    output: Path | None, file: IO[bytes]
) -> contextlib.AbstractContextManager[IO[bytes] | gzip.GzipFile]:
    if output and output.suffix == ".gz":
        return gzip.GzipFile(output.name, "wb", compresslevel=6, fileobj=file)
    return contextlib.nullcontext(file)
