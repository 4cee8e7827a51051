import click

from bryony_migrations import REVISIONS
from bryony_service.cli.flags import flag
from bryony_service.cli.running import migrate, run


@click.command("migrate")
@flag("--database-url", metavar="URL", required=True, help="The database, as the owner of its schema.")
@flag("--grant", metavar="ROLE", help="Give this role just what the service needs.")
def command(database_url: str, grant: str | None) -> None:
    """Bring a database's schema up to this release."""
    migrated = run(migrate(database_url, grant))
    click.echo(f"The schema is {'now' if migrated else 'already'} at revision {REVISIONS[-1]}.")
    if grant:
        click.echo(f"{grant} can serve it, and cannot change or delete an event.")
