"""What `restore` and `after-rewind` tell the operator."""

from collections.abc import Sequence

import click

from bryony_domain.house.guest_records import PlayerErased
from bryony_domain.house.limits import Barred, LimitsSet, SelfExcluded
from bryony_domain.house.powers import PowersSet
from bryony_domain.house.staff import Dismissed, PasswordReset, RoleChanged
from bryony_domain.house.tokens import TokenRevoked
from bryony_domain.house.webhooks import WebhookRemoved
from bryony_domain.tables.outside import SessionEnded
from bryony_service.audit.wording import count
from bryony_service.backups.reapplying import Reapplied
from bryony_service.backups.rewinds import Rewound

_UNDONE = """
All that happened after that is lost. Before you serve, note what must be done again:
  - Tokens revoked since then work again, and sign-in codes used since then can be used again.
  - Staff dismissed since then are back, and all have the roles and passwords that they had then.
  - People erased since then are back.
  - Bars, self-exclusions and limits set since then are gone.
Given a later export, `bryony after-rewind --later-export FILE` applies those again."""

_LOST = """
Later buy-ins, cash-outs and play are not in the books, and later tokens and players are unknown.
Whoever kept a later checkpoint will see that the log has forked. Tell your auditors why."""

_REAPPLIED = {
    Barred.event_type: "bar",
    SelfExcluded.event_type: "self-exclusion",
    LimitsSet.event_type: "tightened limit",
    PlayerErased.event_type: "erasure",
    Dismissed.event_type: "dismissal",
    RoleChanged.event_type: "changed role",
    PasswordReset.event_type: "password reset",
    TokenRevoked.event_type: "revocation",
    PowersSet.event_type: "narrowed power",
    WebhookRemoved.event_type: "removed webhook",
    SessionEnded.event_type: "ended session",
}


def report_rewind(voided: Sequence[Rewound]) -> None:
    for house in voided:
        closed = "Closed the day, whose cut-off had passed. " if house.day_closed else ""
        click.echo(
            f"{house.house}: {count(house.size, 'event')}, the last at {house.last_at}. "
            f"{closed}Voided {count(house.rounds, 'unended round')}."
        )
        if house.reapplied:
            _report_reapplied(house.reapplied)
    if not all(house.reapplied for house in voided):
        click.echo(_UNDONE)
    click.echo(_LOST)


def _report_reapplied(reapplied: Reapplied) -> None:
    lost, events, strangers = reapplied
    applied = ", ".join(count(events[type], words) for type, words in _REAPPLIED.items() if events[type])
    click.echo(f"  The later export has {count(lost.events, 'lost event')}. Applied again: {applied or 'nothing'}.")
    click.echo(
        f"  Whatever was barred, excluded, limited, erased, dismissed or revoked after {lost.last_at} must be done by hand."
    )
    if strangers:
        click.echo(f"  Barred, excluded or limited, but registered too late to be known here: {', '.join(strangers)}.")
