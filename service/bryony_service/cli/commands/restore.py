import contextlib
from pathlib import Path
from typing import IO

import click

from bryony_service.backups.files import BackupError
from bryony_service.backups.restoring import examine, restore
from bryony_service.base.installation import SECRET_FILE, Installation, has_secret
from bryony_service.base.pipes import rereadable
from bryony_service.cli import flags
from bryony_service.cli.flags import flag
from bryony_service.cli.progress import progress_bar
from bryony_service.cli.rewinding import report_rewind
from bryony_service.cli.running import embedded_urls, failing_as, migrate, run
from bryony_service.postgres.embedded import EmbeddedServer


@click.command("restore")
@click.argument("file", type=click.File("rb"))
@flags.data
@flag("--database-url", metavar="URL", help="Restore into this PostgreSQL, as its owner, instead of the embedded one.")
@flag("--grant", metavar="ROLE", help="With --database-url: give this role just what the service needs.")
@flag(
    "--secret-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help=f"Your copy of {SECRET_FILE}, if DIR does not have it yet.",
)
@flags.houses
@flags.later_exports
@flag("--no-replay", is_flag=True, help="Check the file and the checkpoints, but do not play the logs again.")
def command(
    file: IO[bytes],
    data: Path,
    database_url: str | None,
    grant: str | None,
    secret_file: Path | None,
    houses: tuple[str, ...],
    later_exports: tuple[IO[bytes], ...],
    no_replay: bool,
) -> None:
    """Restore the backup in FILE, or on standard input if it is -.

    Checks each house against its checkpoint, and voids its unended rounds. It restores all or nothing, and never
    overwrites a house.
    """
    run(_restore(file, data, database_url, grant, secret_file, houses, later_exports, not no_replay))


async def _restore(
    file: IO[bytes],
    folder: Path,
    url: str | None,
    grant: str | None,
    secret_file: Path | None,
    houses: tuple[str, ...],
    later_exports: tuple[IO[bytes], ...],
    replay: bool,
) -> None:
    with failing_as("Nothing was restored."), contextlib.ExitStack() as stack:
        file = stack.enter_context(rereadable(file))
        later = [stack.enter_context(rereadable(export)) for export in later_exports]
        if secret_file is None and not has_secret(folder):
            raise BackupError(f"{folder} has no {SECRET_FILE}. Give your copy of it with --secret-file.")
        installation = Installation.open(folder, create=False, secret_file=secret_file)
        heading = examine(file, installation)
        installation.keep_secret()
        if not url:
            url, grant = stack.enter_context(embedded_urls(folder)).owner, EmbeddedServer.service_role
        await migrate(url, grant)
        with progress_bar("Verifying") as progress:
            voided = await restore(file, installation, url, houses, replay, progress, later)
    click.echo(f"Restored the backup of {heading.taken_at}{'' if replay else ', without playing its logs again'}.")
    report_rewind(voided)
