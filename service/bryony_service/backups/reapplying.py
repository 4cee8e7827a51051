"""Applying again the bars, exclusions, limits, erasures, dismissals and revocations that a rewind has undone."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from bryony_domain.audit.restrictions import Restrictions
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.controls import controls
from bryony_domain.house.guest_records import PlayerErased
from bryony_domain.house.roles import OPERATOR
from bryony_domain.house.webhooks import WebhookRemoved
from bryony_service.backups.files import BackupError
from bryony_service.backups.later_exports import Lost
from bryony_service.node.house import Done, House
from bryony_service.postgres.database import Connection, allow_long_work
from bryony_service.store import webhooks
from bryony_service.store.erasure import erase_person
from bryony_service.store.texts import write_note
from bryony_service.writer.orders import Decider, Order

_REASON = "Applied again from a later export, after the books went back in time."
_AT_ONCE = 20


class Reapplied(NamedTuple):
    lost: Lost
    events: Counter[str]
    """Those that were written, by type."""
    strangers: list[str]


async def reapply(house: House, lost: Lost) -> Reapplied:
    written: Counter[str] = Counter()
    subjects = lost.restrictions.subjects()
    for start in range(0, len(subjects), _AT_ONCE):
        order = _order(house, lost.restrictions, subjects[start : start + _AT_ONCE], written)
        if not (answer := await house.writer.submit(order)).ok:
            raise BackupError(f"A restriction in {house.name} could not be applied again: {answer.body.decode()}")
    return Reapplied(lost, written, await house.writer.read(lost.restrictions.strangers))


def _order(house: House, restrictions: Restrictions, subjects: list[str], written: Counter[str]) -> Order:
    retention_days: int | None = None

    def work(decider: Decider) -> Done:
        nonlocal retention_days
        retention_days = controls(decider.books).retention_days
        for subject in subjects:
            for command in restrictions.commands(decider.books, subject, decider.at):
                decider.decide(subject, command)
        return Done(decider.position)

    async def after(connection: Connection, events: Sequence[Event[Fact]]) -> None:
        for event in events:
            if isinstance(event.data, PlayerErased):
                await erase_person(connection, house.name, house.keys.token, event.stream, event.at, retention_days)
            if isinstance(event.data, WebhookRemoved):
                await webhooks.delete(connection, house.name, event.stream)
            await write_note(connection, house.name, str(event.position), None, _REASON)
        written.update(event.type for event in events)

    return Order(OPERATOR, work, before=allow_long_work, after=after)
