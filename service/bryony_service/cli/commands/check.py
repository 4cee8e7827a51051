import sys
from pathlib import Path

import click
import msgspec

from bryony_service.audit.inspection import Inspection, inspect
from bryony_service.audit.wording import count, printable
from bryony_service.cli import flags
from bryony_service.cli.progress import progress_bar
from bryony_service.cli.running import joined_node, run


@click.command("check")
@flags.data
@flags.database_url
@flags.house
@flags.flag("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def command(data: Path, database_url: str | None, house: str, as_json: bool) -> None:
    """Check a house's database against its own log.

    Plays the log again as `bryony verify` does, and names every balance, record, search column, statement, tree node
    and report row that does not follow from it. It changes nothing, and the service may be running. Exits with 0 if all
    agree, 1 if not, and 2 if it could not check.
    """
    try:
        found = run(_inspect(data, database_url, house))
    except click.ClickException as error:
        error.show()
        sys.exit(2)
    click.echo(msgspec.json.encode(found) if as_json else "\n".join(map(printable, _describe(found))))
    sys.exit(0 if found.sound else 1)


async def _inspect(folder: Path, database_url: str | None, name: str) -> Inspection:
    async with joined_node(folder, database_url, sealing=False) as node:
        with progress_bar("Checking") as progress:
            return await inspect(await node.house(name), progress)


def _describe(found: Inspection) -> list[str]:
    if found.sound:
        return [f"Sound: all that is stored follows from the log's {count(found.size, 'event')}."]
    lines = [f"NOT SOUND: {count(found.count, 'difference')} from the log's {count(found.size, 'event')}."]
    lines += [f"  - {difference.table}: {difference.detail}" for difference in found.differences]
    if found.count > len(found.differences):
        lines.append(f"  and {found.count - len(found.differences):,} more.")
    return lines
