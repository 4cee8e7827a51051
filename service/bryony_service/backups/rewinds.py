"""After a rewind, rounds are live again whose seeds and hands may since have been shown. None of them may be played."""

import asyncio
from typing import NamedTuple

from bryony_domain.core.books import Books
from bryony_domain.house.roles import OPERATOR
from bryony_domain.tables.round_events import RoundVoided
from bryony_service.backups.files import BackupError
from bryony_service.backups.later_exports import Lost
from bryony_service.backups.reapplying import Reapplied, reapply
from bryony_service.node.house import Done, House
from bryony_service.store.head import read_head
from bryony_service.store.sealing import seal_house
from bryony_service.writer.orders import Decider, Order

_NEVER = "9000-01-01T00:00:00.000000Z"
_AT_ONCE = 500


class Rewound(NamedTuple):
    house: str
    size: int
    """Of the log as it was found."""
    last_at: str
    """When the last of those events was written."""
    rounds: int
    day_closed: bool
    """The open day's cut-off had passed, so it was closed first."""
    reapplied: Reapplied | None = None


async def make_safe(house: House, lost: Lost | None) -> Rewound:
    """Void the live rounds, and apply again what a later export shows to have been lost."""
    voided = await void_live_rounds(house)
    if lost is not None:
        voided = voided._replace(reapplied=await reapply(house, lost))
        house.writer.rest()
    return voided


async def void_live_rounds(house: House) -> Rewound:
    """Even a round with no stakes has a seed. The node must not go on to serve, for the house's clocks stay held."""
    await seal_house(house.database.url, house.name, house.keys)
    # However long this takes, no timer may spin a wheel or play a card first.
    house.writer.resume_clocks(_NEVER)
    found = await house.query(read_head)
    tables = await house.writer.read(lambda books: sorted(books.rounds))
    for start in range(0, len(tables), _AT_ONCE):
        orders = [_void(table) for table in tables[start : start + _AT_ONCE]]
        for answer in await asyncio.gather(*map(house.writer.submit, orders)):
            if not answer.ok:
                raise BackupError(f"A round of {house.name} could not be voided: {answer.body.decode()}")

    def day_closed(books: Books) -> bool:
        return books.house.day_first_position > found.size + 1

    voided = Rewound(house.name, found.size, found.at, len(tables), await house.writer.read(day_closed))
    house.writer.rest()
    return voided


def _void(table: str) -> Order:
    def work(decider: Decider) -> Done:
        decider.decide(table, RoundVoided("rewind"))
        return Done(decider.position)

    return Order(OPERATOR, work)
