import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import click

from bryony_service.audit.wording import count
from bryony_service.backups.files import BackupError, drafting
from bryony_service.backups.taking import take
from bryony_service.cli import flags, rewinding
from bryony_service.cli.running import embedded_urls, run
from bryony_service.installation import SECRET_FILE, Installation


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@flags.data
@flags.database_url
@rewinding.houses
def command(file: Path, data: Path, database_url: str | None, houses: tuple[str, ...]) -> None:
    """Write a backup to FILE, or to standard output if it is -.

    The service may be running, and play goes on. The backup holds names and live hands, but not DIR/secret.key, without
    which it cannot be restored.
    """
    run(_back_up(file, data, database_url, houses))


async def _back_up(path: Path, folder: Path, url: str | None, houses: tuple[str, ...]) -> None:
    installation = Installation.open(folder, create=False)
    with rewinding.failing_as("No backup was written."), contextlib.ExitStack() as stack:
        if not url and not (folder / "postgres").exists():
            raise BackupError(f"{folder} has no embedded database. Give yours with --database-url.")
        file = stack.enter_context(_writing(path))
        heading = await take(installation, url or stack.enter_context(embedded_urls(folder))[1], houses, file)
    for house, checkpoint in heading.checkpoints.items():
        click.echo(f"Backed up {house}: {count(int(checkpoint.splitlines()[1]), 'event')}.", err=True)
    click.echo(f"A restore will need {folder / SECRET_FILE}. Keep a copy of it, apart from the backups.", err=True)


@contextlib.contextmanager
def _writing(path: Path) -> Iterator[IO[bytes]]:
    if str(path) == "-":
        if sys.stdout.isatty():
            raise BackupError("Standard output is a terminal. Name a file, or pipe it somewhere.")
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():
        with path.open("wb") as pipe:
            yield pipe
    elif path.name == SECRET_FILE:
        raise BackupError(f"A backup would replace the secret in {path}. Choose another name.")
    elif not path.parent.is_dir():
        raise BackupError(f"There is no folder {path.parent}.")
    else:
        with drafting(path.resolve()) as file:
            yield file
