"""Searching the log."""

from typing import Literal

from msgspec import Raw, Struct, field

from bryony_domain.house.roles import AUDITORS
from bryony_service.api.call import Call
from bryony_service.api.fields import Id, Limit, Position, Strict, Time
from bryony_service.api.operations import route
from bryony_service.store.log import Horizon, find_events, positions_between


class EventQuery(Strict, frozen=True):
    player: Id | None = None
    table: Id | None = None
    round: Id | None = None
    type: Id | None = None
    actor: Id | None = None
    start: Time | None = field(name="from", default=None)
    end: Time | None = field(name="to", default=None)
    order: Literal["oldest", "newest"] = "oldest"
    limit: Limit = 100
    after: Position = 0


class Events(Struct):
    events: list[Raw]


@route("GET", "/events", by=AUDITORS)
async def list_events(call: Call, query: EventQuery) -> Events:
    """The log, in order. An event that holds a secret of a live round is withheld, and until then has no `type`.

    With `order=newest`, `after` goes on to older events.
    """
    house, horizon, newest = call.house.name, await call.read(Horizon.of), query.order == "newest"
    async with call.house.database.reading() as connection:
        after, through = await positions_between(
            connection, house, horizon.size, 0 if newest else query.after, query.start, query.end
        )
        if newest and query.after:
            through = min(through, query.after - 1)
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
            newest=newest,
        )
    return Events([Raw(horizon.show(event)) for event in found])
