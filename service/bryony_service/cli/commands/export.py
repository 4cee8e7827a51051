import contextlib
import gzip
from collections.abc import Callable, Iterator
from pathlib import Path

import click

from bryony_service.base.atomic_files import ORDINARY
from bryony_service.cli import flags
from bryony_service.cli.output import writing
from bryony_service.cli.running import joined_node, run
from bryony_service.usecases.audit import export_log, get_schedule
from bryony_service.usecases.call import Call


@click.command("export")
@flags.data
@flags.database_url
@flags.house
@flags.flag(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write here instead of to standard output; gzipped if it ends in .gz.",
)
@click.option(
    "--schedule",
    is_flag=True,
    envvar="BRYONY_EXPORT_SCHEDULE",
    show_envvar=True,
    help="Write the signed schedule of names and reasons instead of the log.",
)
def command(data: Path, database_url: str | None, house: str, output: Path | None, schedule: bool) -> None:
    """Export a house's log, for `bryony verify`.

    Live secrets are withheld. The service may be running, and play goes on. The house's key is printed on standard error.
    """
    try:
        with _writing(output) as write:
            key = run(_export(data, database_url, house, schedule, write))
    except BrokenPipeError:
        raise  # Click ends quietly, as `| head` expects.
    except OSError as error:
        raise click.ClickException(f"Cannot write {output or 'the export'}: {error.strerror or error}.") from None
    click.echo(f"Key: {key}", err=True)


async def _export(
    folder: Path, database_url: str | None, name: str, schedule: bool, write: Callable[[bytes], object]
) -> str:
    async with joined_node(folder, database_url, sealing=False) as node:
        call = await Call.as_operator(node, name)
        async for page in await (get_schedule if schedule else export_log)(call):
            write(page)
        return call.house.signer.key


@contextlib.contextmanager
def _writing(output: Path | None) -> Iterator[Callable[[bytes], object]]:
    with writing(output, ORDINARY) as file:
        if output and output.suffix == ".gz":
            with gzip.GzipFile(output.name, "wb", compresslevel=6, fileobj=file) as zipped:
                yield zipped.write
        else:
            yield file.write
