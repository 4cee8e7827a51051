"""What `restore` and `after-rewind` tell the operator."""

from collections.abc import Sequence

import click

from bryony_service.audit.wording import count
from bryony_service.backups.rewinds import Voided

_LOST = """
All that happened after that is lost. Before you serve, note what must be done again:
  - Tokens revoked since then work again, and sign-in codes used since then can be used again.
  - People erased since then are back.
  - Bars, self-exclusions and limits set since then are gone, as are buy-ins and cash-outs.
Whoever kept a later checkpoint will see that the log has forked. Tell your auditors why."""


def report_rewind(voided: Sequence[Voided]) -> None:
    for house in voided:
        closed = "Closed the day, whose cut-off had passed. " if house.day_closed else ""
        click.echo(
            f"{house.house}: {count(house.size, 'event')}, the last at {house.last_at}. "
            f"{closed}Voided {count(house.rounds, 'unended round')}."
        )
    click.echo(_LOST)
