import click

from bryony_service.audit.wording import count, printable
from bryony_service.cli.running import as_operator
from bryony_service.projections.rebuild import rebuild
from bryony_service.store.repair import repair_books
from bryony_service.usecases.call import Call

ROWS_NAMED = 20


@click.command("rebuild")
@as_operator()
async def command(call: Call) -> None:
    """Build a house's reports, balances and records again from its log.

    The service may be running: the old reports answer until the new ones have caught up.
    """
    database, house = call.node.database, call.house.name
    mended = await repair_books(database, house, call.house.keys.seal)
    position = await rebuild(database, house)
    click.echo(f"Rebuilt the reports of {house}, through position {position}.")
    if not mended:
        click.echo("Its balances and records already agreed with the log.")
        return
    click.echo(f"Mended {count(len(mended), 'row')} that did not agree with the log:")
    for kind, id in mended[:ROWS_NAMED]:
        click.echo(printable(f"  {kind} {id}"))
    if len(mended) > ROWS_NAMED:
        click.echo(f"  and {len(mended) - ROWS_NAMED:,} more.")
    click.echo("A node that is serving may have stopped the house. Restart each one, then run `bryony check`.")
