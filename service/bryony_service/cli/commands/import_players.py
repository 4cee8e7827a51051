from typing import Any, BinaryIO, get_args

import click

from bryony_domain.house.currency import MAX_DECIMALS
from bryony_service.cli.flags import flag
from bryony_service.cli.running import as_operator
from bryony_service.guest_lists.amounts import DecimalMark
from bryony_service.guest_lists.importing import Imported
from bryony_service.guest_lists.layout import HEADER_WITHIN
from bryony_service.guest_lists.reading import MAX_FILE_BYTES
from bryony_service.reports.spreadsheet import write_csv
from bryony_service.usecases.call import Call
from bryony_service.usecases.guests import ImportQuery, import_list


@click.command("import-players")
@click.argument("file", type=click.File("rb"))
@as_operator()
@flag("--dry-run", is_flag=True, help="Read and check the list, and change nothing.")
@flag("--encoding", metavar="NAME", help="The file's encoding, if it cannot be told from the file.")
@flag("--decimal", type=click.Choice(get_args(DecimalMark)), help="The decimal mark, for amounts such as 1.200.")
@flag(
    "--places", type=click.IntRange(0, MAX_DECIMALS), default=0, help="The currency's decimals: with 2, 12.50 is 1250."
)
@flag("--sheet", metavar="NAME", help="A workbook's sheet, if not its first.")
@flag("--header-row", type=click.IntRange(0, HEADER_WITHIN), help="The row of the headings, or 0 if there are none.")
@flag("--name-column", metavar="COLUMN", help="The column of whole names.")
@flag("--first-name-column", metavar="COLUMN", help="The column of first names.")
@flag("--last-name-column", metavar="COLUMN", help="The column of last names.")
@flag("--ref-column", metavar="COLUMN", help="The column of references.")
@flag("--buy-in-column", metavar="COLUMN", help="The column of buy-ins.")
@flag("--skip-seen", is_flag=True, help="Leave out rows that bear the name of a player whom the house has.")
@flag("--skip-absent", is_flag=True, help="Leave out those who have declined or cancelled.")
async def command(call: Call, file: BinaryIO, **options: Any) -> None:
    """Register a list of guests and buy them in, all or nothing.

    FILE is a CSV, .xlsx or .ods file of name, and perhaps ref and buy_in; - is standard input. A COLUMN is a heading, a
    number from 1, or none. The rows come out on standard output as they were read, with each player's id, and a summary
    on standard error. The service may be running.
    """
    content, query = file.read(MAX_FILE_BYTES + 1), ImportQuery(**options)
    if len(content) > MAX_FILE_BYTES:
        raise click.ClickException(f"A guest list is at most {MAX_FILE_BYTES} bytes. Split it, or drop some columns.")
    guest_list = query.read(content)
    imported = (await import_list(call, query, guest_list)).value
    rows = [
        (player.id, *guest, player.known) for player, guest in zip(imported.players, guest_list.guests, strict=True)
    ]
    click.echo(write_csv(("id", "row", "name", "ref", "buy_in", "known"), rows), nl=False)
    click.echo(_summary(imported), err=True)


def _summary(imported: Imported) -> str:
    lines = [
        f"{'Would register' if imported.dry_run else 'Registered'}: {imported.registered}, "
        f"with buy-ins of {imported.bought_in}. Known already: {imported.known}. Read as {imported.encoding}."
    ]
    if imported.ignored_columns:
        lines.append(f"Ignored columns: {', '.join(map(repr, imported.ignored_columns))}.")
    if imported.skipped_rows:
        lines.append(f"Skipped rows: {', '.join(map(str, imported.skipped_rows))}.")
    return "\n".join(lines + [f"Warning: {warning.detail}" for warning in imported.warnings])
