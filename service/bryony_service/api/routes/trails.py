"""The log, and the rounds in it."""

from msgspec import Raw, Struct, field

from bryony_domain.house.roles import AUDITORS, EVERYONE
from bryony_domain.refusals import NotFound
from bryony_domain.rules import decode
from bryony_domain.tables.round import Phase
from bryony_domain.tables.round_events import Result, RoundOpened, RoundSettled, RoundStarted, RoundVoided
from bryony_service.api.call import Call
from bryony_service.api.fields import Id, Limit, Position, Strict, Time
from bryony_service.api.operations import route
from bryony_service.store.log import Horizon, find_events, position_before


class EventQuery(Strict, frozen=True):
    player: Id | None = None
    table: Id | None = None
    round: Id | None = None
    type: Id | None = None
    actor: Id | None = None
    start: Time | None = field(name="from", default=None)
    end: Time | None = field(name="to", default=None)
    limit: Limit = 100
    after: Position = 0


class Events(Struct):
    events: list[Raw]


@route("GET", "/events", by=AUDITORS)
async def list_events(call: Call, query: EventQuery) -> Events:
    """The log, in order. An event that holds a secret of a live round is withheld."""
    house, horizon = call.house.name, await call.read(Horizon.of)
    after, through = query.after, horizon.size
    async with call.house.database.reading() as connection:
        if query.start:
            after = max(after, await position_before(connection, house, horizon.size, query.start))
        if query.end:
            through = await position_before(connection, house, horizon.size, query.end)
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
        )
    return Events([Raw(horizon.show(event)) for event in found])


class RoundRecord(Struct):
    id: str
    table: str
    game: str
    phase: Phase
    commitment: str
    seed: str | None
    """Shown once the round has ended."""
    results: tuple[Result, ...]
    events: list[Raw]


@route("GET", "/rounds/{round}", by=EVERYONE)
async def get_round(call: Call, round: str) -> RoundRecord:
    """One round, with its events and, once it has ended, its seed and itemised results."""
    horizon = await call.read(Horizon.of)
    async with call.house.database.reading() as connection:
        found = await find_events(connection, call.house.name, 0, horizon.size, None, round=round)
    if not found:
        raise NotFound("round_not_found", f"There is no round {round}.")
    opened, *rest = (decode(event.line).data for event in found)
    assert isinstance(opened, RoundOpened)
    events = [Raw(horizon.show(event)) for event in found]
    record = RoundRecord(round, found[0].stream, opened.game, "betting", opened.commitment, None, (), events)
    for fact in rest:
        if isinstance(fact, RoundStarted):
            record.phase = "playing"
        elif isinstance(fact, RoundSettled | RoundVoided):
            record.phase = "settled" if isinstance(fact, RoundSettled) else "void"
            record.seed, record.results = fact.seed, fact.results
    return record
