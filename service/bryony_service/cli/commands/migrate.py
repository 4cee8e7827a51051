import click

from bryony_migrations import REVISIONS
from bryony_service.cli.flags import flag
from bryony_service.cli.running import failing_as, migrate, run
from bryony_service.store.database import connect


@click.command("migrate")
@flag("--database-url", metavar="URL", required=True, help="The database, as the owner of its schema.")
@flag("--grant", metavar="ROLE", help="Give this role just what the service needs.")
def command(database_url: str, grant: str | None) -> None:
    """Bring a database's schema up to this release."""
    migrated = run(migrate(database_url, grant))
    click.echo(f"The schema is {'now' if migrated else 'already'} at revision {REVISIONS[-1]}.")
    if grant:
        with failing_as("The grant could not be checked."):
            run(_check_grant(database_url, grant))
        click.echo(f"{grant} can serve it, and cannot change or delete an event.")


async def _check_grant(url: str, role: str) -> None:
    """PostgreSQL only warns of a grant that it does not make, and revokes nothing that a role has from elsewhere."""
    connection = await connect(url)
    try:
        can_add, can_change = await connection.fetchval(
            """SELECT (has_table_privilege($1, 'events', 'INSERT'),
                       has_table_privilege($1, 'events', 'UPDATE, DELETE, TRUNCATE'))""",
            role,
        )
    finally:
        await connection.close()
    if not can_add:
        raise click.ClickException(f"Nothing was granted to {role}. Connect as the schema's owner.")
    if can_change:
        raise click.ClickException(
            f"{role} can still change events, as a superuser or through another role. Give the service a role of its own."
        )
