from pathlib import Path

import click

from bryony_domain.house.calendar import CUT_OFF_HOUR
from bryony_service.base.installation import has_secret, keep_owner_token
from bryony_service.cli import flags
from bryony_service.cli.flags import flag
from bryony_service.cli.running import joined_node, own_node, run
from bryony_service.store import searches
from bryony_service.usecases import seed_files
from bryony_service.usecases.seed_files import Seed


@click.group("houses")
def command() -> None:
    """Open further houses, and list them."""


@command.command("create")
@click.argument("name")
@flags.data
@flags.database_url
@flag("--seed", metavar="FILE", help="A seed file, or the name of one that comes with Bryony, such as longest_night.")
@flag("--time-zone", metavar="ZONE", help="An IANA name, such as Europe/London. By default the seed's, or UTC.")
@flag(
    "--cut-off-hour", type=click.IntRange(0, 23), help=f"When its days end. By default the seed's, or {CUT_OFF_HOUR}."
)
def create(
    name: str, data: Path, database_url: str | None, seed: str | None, time_zone: str | None, cut_off_hour: int | None
) -> None:
    """Open a house with its own key and books, and print its owner's token.

    The service may be running, and serves the new house at once.
    """
    run(_create(name, data, database_url, seed, time_zone, cut_off_hour))


async def _create(
    name: str, folder: Path, url: str | None, source: str | None, time_zone: str | None, cut_off_hour: int | None
) -> None:
    seed = Seed(title=name) if source is None else _read_seed(source)
    seed_files.rehearse(seed)
    time_zone = time_zone or seed.time_zone
    cut_off_hour = seed.cut_off_hour if cut_off_hour is None else cut_off_hour
    issued: list[str] = []
    # Only `main` begins an installation, so that a mistyped --data does not quietly begin another.
    begins = name == "main" and not has_secret(folder)
    async with (own_node if begins else joined_node)(folder, url) as node:
        if not await node.found(name, issued.append, time_zone, cut_off_hour):
            raise click.ClickException(
                f"There is a house {name} already. For a new token: bryony owner-token --house {name}"
            )
        if name == "main":
            keep_owner_token(folder, issued[-1])
        click.echo(issued[-1])
        house = await node.house(name)
        await seed_files.plant(house, seed)
    click.echo(f"Opened /v1/houses/{name}. Its key is {house.signer.key}", err=True)


def _read_seed(source: str) -> Seed:
    shipped = seed_files.shipped_seeds()
    if source in shipped:
        return seed_files.shipped_seed(source)
    try:
        with open(source, "rb") as file:
            return seed_files.read_seed(file.read(seed_files.MAX_BYTES + 1))
    except OSError as error:
        raise click.ClickException(
            f"Cannot read {source}: {error.strerror}. Give a file, or one of: {', '.join(shipped)}."
        ) from None


@command.command("list")
@flags.data
@flags.database_url
def list_houses(data: Path, database_url: str | None) -> None:
    """List the houses, one a line, with tabs between the columns."""
    run(_list(data, database_url))


async def _list(folder: Path, url: str | None) -> None:
    async with joined_node(folder, url) as node:
        async with node.database.reading() as connection:
            found = await searches.houses(connection)
        click.echo("house\ttime_zone\tcut_off_hour\tday\tevents\tkey")
        for name, size, house in found:
            key = (await node.house(name)).signer.key
            click.echo("\t".join(map(str, (name, house.time_zone, house.cut_off_hour, house.day, size, key))))
