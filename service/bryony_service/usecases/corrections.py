"""Correcting mistakes by linked entries: a wrong throw, or a wrong transaction at the cage."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from bryony_domain.core.events import Event, Fact
from bryony_domain.house.approvals import ApprovalRequested
from bryony_domain.house.reversals import reversal_of
from bryony_domain.house.roles import MANAGERS
from bryony_domain.ledger.accounts import VAULT, purse
from bryony_domain.tables.correction_events import FirstPlay, RoundCorrected, RoundResettled, restate
from bryony_domain.tables.round_events import Result
from bryony_service.base.answers import Answer
from bryony_service.base.codes import EVENT_NOT_FOUND, ROUND_NOT_FOUND
from bryony_service.node.house import House
from bryony_service.postgres.database import Connection, allow_long_work
from bryony_service.store import searches
from bryony_service.store.log import find_events, round_span
from bryony_service.store.texts import noting, write_note
from bryony_service.store.tree import proven
from bryony_service.usecases.cage import NewBalance
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Position, Reason, Strict
from bryony_service.usecases.play import Faces
from bryony_service.writer.orders import Decider


class CorrectionRequest(Strict, frozen=True):
    faces: Faces
    reason: Reason


class Difference(Struct):
    player: str
    amount: int
    """The change in their result."""
    covered: int
    """What the house paid in their place, or got back if negative."""


class Corrected(Struct):
    position: int
    results: tuple[Result, ...]
    """Empty if the round has been refunded."""
    differences: list[Difference]


@usecase(by=MANAGERS)
async def correct_throw(call: Call, round: str, body: CorrectionRequest) -> Answer[Corrected]:
    """Put the true `faces` in place of the last throw of a settled round at a recorded table, and post the difference."""
    house = call.house.name
    table: str
    command: RoundCorrected

    # Under the head's lock, so that no spin can decide the round's prisoners between this and the decision.
    async def look_back(connection: Connection) -> None:
        nonlocal table, command
        await allow_long_work(connection)
        table, played = await _played(connection, call.house, round)
        command = RoundCorrected(body.faces, played, await _sequel(connection, call.house, table, played))

    def work(decider: Decider) -> Corrected:
        events = decider.decide(table, command)
        return Corrected(decider.position, (), []) if decider.waits else _corrected(events)

    # With the differences too, since those are what a statement lists.
    async def keep_reason(connection: Connection, events: Sequence[Event[Fact]]) -> None:
        for event in events:
            if isinstance(event.data, RoundCorrected | RoundResettled | ApprovalRequested):
                await write_note(connection, house, str(event.position), None, body.reason)

    return await call.submit(work, before=look_back, after=keep_reason)


async def _played(connection: Connection, house: House, round: str) -> tuple[str, FirstPlay]:
    span = await round_span(connection, house.name, round)
    if span is None:
        raise ROUND_NOT_FOUND(f"There is no round {round}.", id=round)
    stored = await find_events(connection, house.name, 0, span.last or span.first, None, round=round)
    return span.table, restate(await proven(connection, house.name, house.keys.seal, stored))


async def _sequel(connection: Connection, house: House, table: str, played: FirstPlay) -> FirstPlay | None:
    """The round that decided this one's prisoners: the table's next to settle, since a void passes them on."""
    if not any(item.imprisoned for result in played.settled.results for item in result.items):
        return None
    round = await searches.next_settled_round(connection, house.name, table, played.last)
    return (await _played(connection, house, round))[1] if round else None


def _corrected(events: Sequence[Event[Fact]]) -> Corrected:
    amounts: Counter[str] = Counter()
    covered: Counter[str] = Counter()
    resettled = [event.data for event in events if isinstance(event.data, RoundResettled)]
    for round in resettled:
        amounts.update(round.differences())
        covered.update(round.covered)
    differences = [Difference(player, amount, covered[player]) for player, amount in amounts.items()]
    return Corrected(events[-1].position, resettled[-1].results, differences)


class ReversalRequest(Strict, frozen=True):
    position: Position
    reason: Reason


@usecase(by=MANAGERS)
async def reverse_transaction(call: Call, body: ReversalRequest) -> Answer[NewBalance]:
    """Reverse the payment, gift, count or rating at `position`, once. It answers with the player's balance or the vault's."""
    house = call.house.name
    async with call.house.database.reading() as connection:
        stored = await find_events(connection, house, body.position - 1, body.position, 1)
        found = await proven(connection, house, call.house.keys.seal, stored)
    if not found:
        raise EVENT_NOT_FOUND(f"There is no event at position {body.position}.", field="position")
    original = found[0]
    player = original.stream if original.stream.startswith("ply_") else None

    def work(decider: Decider) -> NewBalance:
        decider.decide(original.stream, reversal_of(original))
        return NewBalance(decider.position, decider.books.balance(purse(player) if player else VAULT))

    return await call.submit(work, player=player, after=noting(house, body.reason, player))
