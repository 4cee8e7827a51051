import contextlib
from pathlib import Path
from typing import IO

import click

from bryony_service.backups.later_exports import read_later_exports
from bryony_service.backups.rewinds import Rewound, make_safe
from bryony_service.base.pipes import rereadable
from bryony_service.cli import flags
from bryony_service.cli.progress import progress_bar
from bryony_service.cli.rewinding import report_rewind
from bryony_service.cli.running import failing_as, joined_node, run
from bryony_service.store.head import houses_with_events


@click.command("after-rewind")
@flags.data
@flags.database_url
@flags.houses
@flags.later_exports
def command(
    data: Path, database_url: str | None, houses: tuple[str, ...], later_exports: tuple[IO[bytes], ...]
) -> None:
    """Void every unended round, after the database has gone back in time.

    Run it before serving again, after pg_restore, a disk snapshot, or a failover to a standby that was behind. The seeds
    of those rounds may have been shown. `bryony restore` does this by itself.
    """
    with failing_as("It was not finished, so do not serve yet."), contextlib.ExitStack() as stack:
        later = [stack.enter_context(rereadable(export)) for export in later_exports]
        voided = run(_void(data, database_url, houses, later))
    report_rewind(voided)


async def _void(
    folder: Path, database_url: str | None, names: tuple[str, ...], later: list[IO[bytes]]
) -> list[Rewound]:
    async with joined_node(folder, database_url) as node:
        async with node.database.reading() as connection:
            every = await houses_with_events(connection)
        if not every:
            raise click.ClickException("This database has no house in it. Check --data and --database-url.")
        houses = [await node.house(name) for name in dict.fromkeys(names or every)]
        with progress_bar("Verifying") as progress:
            lost = await read_later_exports(later, houses, progress, may_have_forked=True)
        return [await make_safe(house, lost.get(house.name)) for house in houses]
