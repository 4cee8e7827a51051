import contextlib
import sys
from pathlib import Path

import click

from bryony_service.audit.wording import count
from bryony_service.backups.files import BackupError
from bryony_service.backups.taking import take
from bryony_service.base.atomic_files import PRIVATE
from bryony_service.base.installation import SECRET_FILE, Installation
from bryony_service.cli import flags
from bryony_service.cli.output import writing
from bryony_service.cli.running import embedded_urls, failing_as, require_embedded, run


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@flags.data
@flags.database_url
@flags.houses
def command(file: Path, data: Path, database_url: str | None, houses: tuple[str, ...]) -> None:
    """Write a backup to FILE, or to standard output if it is -.

    The service may be running, and play goes on. The backup holds names and live hands, but not DIR/secret.key, without
    which it cannot be restored.
    """
    run(_back_up(None if str(file) == "-" else file, data, database_url, houses))


async def _back_up(path: Path | None, folder: Path, url: str | None, houses: tuple[str, ...]) -> None:
    installation = Installation.open(folder, create=False)
    with failing_as("No backup was written."), contextlib.ExitStack() as stack:
        if path is None and sys.stdout.isatty():
            raise BackupError("Standard output is a terminal. Name a file, or pipe it somewhere.")
        file = stack.enter_context(writing(path, PRIVATE))
        if not url:
            require_embedded(folder)
            url = stack.enter_context(embedded_urls(folder)).service
        heading = await take(installation, url, houses, file)
    for house, checkpoint in heading.checkpoints.items():
        click.echo(f"Backed up {house}: {count(int(checkpoint.splitlines()[1]), 'event')}.", err=True)
    click.echo(f"A restore will need {folder / SECRET_FILE}. Keep a copy of it, apart from the backups.", err=True)
