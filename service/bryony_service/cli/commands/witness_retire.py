from pathlib import Path

import click

from bryony_service.audit.wording import count, first_draw
from bryony_service.cli import witnessing
from bryony_service.cli.flags import FILE, flag
from bryony_service.witness.retiring import retire


@click.command("witness-retire")
@witnessing.data
@flag(
    "--export",
    type=FILE,
    metavar="FILE",
    help="An export of the restored house. By default, the one that the witness fetched when it found the fork.",
)
@click.confirmation_option(prompt="This destroys the witness's key. Go on?")
def command(data: Path, export: Path | None) -> None:
    """Retire a witness's key and make a new one, as after a house's honest restore.

    Lists the shares that the new history has lost, and keeps the old log and evidence. The house's owner must then
    appoint the new key.
    """
    with witnessing.using(data):
        retired = retire(data, export)
    if retired.common is None:
        click.echo("No export of another history was at hand, so no orphaned shares were looked for.")
    else:
        click.echo(
            f"The two histories share {count(retired.common, 'event')}. Orphaned: {count(len(retired.orphans), 'share')}."
        )
    for share, drawn in retired.orphans:
        click.echo(f"  {share.round}, whose betting closed at {share.position}{first_draw(drawn)}")
    click.echo(f"The old key is retired. Its log, shares and evidence are in {retired.kept_in}. The new key is:")
    click.echo(retired.new_key)
