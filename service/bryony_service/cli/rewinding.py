"""What `backup`, `restore` and `after-rewind` share."""

import contextlib
from collections.abc import Iterator, Sequence

import asyncpg
import click

from bryony_service.audit.wording import count
from bryony_service.backups.files import BackupError
from bryony_service.backups.rewinds import Voided
from bryony_service.cli.flags import F, flag

_LOST = """
All that happened after that is lost. Before you serve, note what must be done again:
  - Tokens revoked since then work again, and sign-in codes used since then can be used again.
  - People erased since then are back.
  - Bars, self-exclusions and limits set since then are gone, as are buy-ins and cash-outs.
Whoever kept a later checkpoint will see that the log has forked. Tell your auditors why."""


def houses(command: F) -> F:
    help = "A house to act on; may be repeated. By default, all of them."
    return flag("--house", "houses", metavar="NAME", multiple=True, help=help)(command)


@contextlib.contextmanager
def failing_as(outcome: str) -> Iterator[None]:
    try:
        yield
    except BackupError as error:
        raise click.ClickException(f"{outcome} {error}") from None
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        # Only the first line: the detail of a database's error may quote a row.
        cause = str(error).partition("\n")[0] or "The database did not answer in time"
        raise click.ClickException(f"{outcome} {cause.rstrip('.')}.") from None


def tell(voided: Sequence[Voided]) -> None:
    for house in voided:
        closed = "Closed the day, whose cut-off had passed. " if house.day_closed else ""
        click.echo(
            f"{house.house}: {count(house.size, 'event')}, the last at {house.last_at}. "
            f"{closed}Voided {count(house.rounds, 'unended round')}."
        )
    click.echo(_LOST)
