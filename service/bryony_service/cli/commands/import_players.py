from pathlib import Path
from typing import BinaryIO, get_args

import click
import msgspec

from bryony_domain.house.roles import OPERATOR
from bryony_service.base.answers import Problem
from bryony_service.cli import flags
from bryony_service.cli.flags import flag
from bryony_service.cli.running import joined_node, run
from bryony_service.guest_lists.amounts import DecimalMark
from bryony_service.guest_lists.importing import Import, Imported
from bryony_service.guest_lists.reading import MAX_FILE_BYTES, GuestList, read_guest_list
from bryony_service.reports.spreadsheet import write_csv
from bryony_service.writer.orders import Order


@click.command("import-players")
@click.argument("file", type=click.File("rb"))
@flags.data
@flags.database_url
@flags.house
@flag("--dry-run", is_flag=True, help="Read and check the list, and change nothing.")
@flag("--encoding", metavar="NAME", help="The file's encoding, if it cannot be told from the file.")
@flag("--decimal", type=click.Choice(get_args(DecimalMark)), help="The decimal mark, for amounts such as 1.200.")
def command(
    file: BinaryIO,
    data: Path,
    database_url: str | None,
    house: str,
    dry_run: bool,
    encoding: str | None,
    decimal: DecimalMark | None,
) -> None:
    """Register a list of guests and buy them in, all or nothing.

    FILE is a CSV of name, and perhaps ref and buy_in; - is standard input. The rows come out on standard output as they
    were read, with each player's id, and a summary on standard error. The service may be running.
    """
    content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise click.ClickException(f"A guest list is at most {MAX_FILE_BYTES} bytes. Split it, or drop some columns.")

    async def read_and_import() -> tuple[GuestList, Imported]:
        guest_list = read_guest_list(content, encoding, decimal)
        return guest_list, await _import(data, database_url, house, guest_list, dry_run)

    guest_list, imported = run(read_and_import())
    rows = [
        (player.id, *guest, player.known) for player, guest in zip(imported.players, guest_list.guests, strict=True)
    ]
    click.echo(write_csv(("id", "row", "name", "ref", "buy_in", "known"), rows), nl=False)
    click.echo(_summary(imported), err=True)


async def _import(folder: Path, url: str | None, name: str, guest_list: GuestList, dry_run: bool) -> Imported:
    guests = Import(name, guest_list)
    async with joined_node(folder, url) as node:
        house = await node.house(name)
        if dry_run:
            async with node.database.reading() as connection:
                await guests.look_up(connection)
            return await house.writer.read(guests.rehearse)
        answer = await house.writer.submit(Order(OPERATOR, guests.work, before=guests.before, after=guests.after))
    if not answer.ok:
        raise click.ClickException(msgspec.json.decode(answer.body, type=Problem).detail)
    return msgspec.json.decode(answer.body, type=Imported)


def _summary(imported: Imported) -> str:
    lines = [
        f"{'Would register' if imported.dry_run else 'Registered'}: {imported.registered}, "
        f"with buy-ins of {imported.bought_in}. Known already: {imported.known}. Read as {imported.encoding}."
    ]
    if imported.ignored_columns:
        lines.append(f"Ignored columns: {', '.join(map(repr, imported.ignored_columns))}.")
    if imported.skipped_rows:
        lines.append(f"Skipped rows: {', '.join(map(str, imported.skipped_rows))}.")
    return "\n".join(lines)
