"""Searching the log."""

from typing import Literal

from msgspec import Raw, Struct

from bryony_domain.house.roles import AUDITORS, WITNESSES
from bryony_service.postgres.database import Connection
from bryony_service.store.log import Horizon, find_events, positions_between
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Id, Period, Position


class LogPage(Period, frozen=True, kw_only=True):
    order: Literal["oldest", "newest"] = "oldest"
    after: Position = 0

    async def span(self, connection: Connection, house: str, size: int) -> tuple[int, int]:
        """The positions after which, and through which, the page is to be found."""
        if self.order == "oldest":
            return await positions_between(connection, house, size, self.after, self.start, self.end)
        after, through = await positions_between(connection, house, size, 0, self.start, self.end)
        return after, min(through, self.after - 1) if self.after else through


class EventQuery(LogPage, frozen=True):
    player: Id | None = None
    table: Id | None = None
    round: Id | None = None
    type: Id | None = None
    actor: Id | None = None


class Events(Struct):
    events: list[Raw]


@usecase(by=AUDITORS | WITNESSES)
async def list_events(call: Call, query: EventQuery) -> Events:
    """The log, in order. An event that holds a secret of a live round is withheld, and until then has no `type`.

    With `order=newest`, `after` goes on to older events.
    """
    house, horizon = call.house.name, await call.read(Horizon.of)
    async with call.house.database.reading() as connection:
        after, through = await query.span(connection, house, horizon.size)
        found = await find_events(
            connection,
            house,
            after,
            through,
            query.limit,
            player=query.player,
            stream=query.table,
            round=query.round,
            type=query.type,
            actor=query.actor,
            # Which move a player made face down may be the very secret.
            no_secrets_of=list(horizon.live.values()) if query.type else None,
            newest=query.order == "newest",
        )
    return Events([Raw(horizon.show(event)) for event in found])
