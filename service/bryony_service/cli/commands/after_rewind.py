from pathlib import Path

import click

from bryony_service.backups.rewinds import Voided, void_live_rounds
from bryony_service.cli import flags
from bryony_service.cli.rewinding import report_rewind
from bryony_service.cli.running import failing_as, joined_node, run


@click.command("after-rewind")
@flags.data
@flags.database_url
@flags.houses
def command(data: Path, database_url: str | None, houses: tuple[str, ...]) -> None:
    """Void every unended round, after the database has gone back in time.

    Run it before serving again, after pg_restore, a disk snapshot, or a failover to a standby that was behind. The seeds
    of those rounds may have been shown. `bryony restore` does this by itself.
    """
    with failing_as("Not every round was voided, so do not serve yet."):
        voided = run(_void(data, database_url, houses))
    report_rewind(voided)


async def _void(folder: Path, database_url: str | None, names: tuple[str, ...]) -> list[Voided]:
    async with joined_node(folder, database_url) as node:
        async with node.database.reading() as connection:
            every = [row[0] for row in await connection.fetch("SELECT house FROM heads WHERE size > 0 ORDER BY house")]
        if not every:
            raise click.ClickException("This database has no house in it. Check --data and --database-url.")
        houses = [await node.house(name) for name in dict.fromkeys(names or every)]
        return [await void_live_rounds(house) for house in houses]
