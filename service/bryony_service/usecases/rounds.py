"""One round: its record, the table at each step, its draws worked out again, and its receipt."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from typing import NamedTuple

import msgspec
from msgspec import Raw, Struct, field

from bryony_domain.audit.corrections import RoundCorrection, corrections_in
from bryony_domain.audit.steps import RoundDraws, recompute, seen, steps
from bryony_domain.core.decision import Expected
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.roles import EVERYONE, MANAGERS
from bryony_domain.rules import decode
from bryony_domain.tables.access import require_invited
from bryony_domain.tables.correction_events import RoundResettled
from bryony_domain.tables.prisoners import PrisonersReleased
from bryony_domain.tables.round import Phase
from bryony_domain.tables.round_events import Result, RoundOpened, RoundSettled, RoundStarted, RoundVoided
from bryony_domain.tables.table import find_table
from bryony_domain.tables.view import TableView, viewer_for
from bryony_service.audit import exports
from bryony_service.base.answers import Answer
from bryony_service.base.codes import ROUND_LIVE, ROUND_NOT_FOUND
from bryony_service.base.pacing import paced
from bryony_service.node.house import Done
from bryony_service.store import texts
from bryony_service.store.log import Horizon, Stored, find_events
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Id, Limit, Position, Reason, Strict
from bryony_service.usecases.trails import Events

_CHUNK = 64 * 1024


class _History(NamedTuple):
    horizon: Horizon
    stored: list[Stored]
    opened: RoundOpened
    played: list[Event[Fact]]
    """From its opening to its end."""
    end: RoundSettled | RoundVoided | None
    afterwards: list[Event[Fact]]


async def _require_invited(call: Call, table: str) -> None:
    if (player := call.actor.player) is not None:
        await call.read(lambda books: require_invited(find_table(books, table), player), fresh=False)


async def _history(call: Call, round: str) -> _History:
    horizon = await call.read(Horizon.of)
    stored = await call.house.query(find_events, 0, horizon.size, None, round=round)
    if not stored:
        raise ROUND_NOT_FOUND(f"There is no round {round}.", id=round)
    await _require_invited(call, stored[0].stream)
    events = [decode(event.line) async for event in paced(stored)]
    opened = events[0].data
    assert isinstance(opened, RoundOpened)
    for count, event in enumerate(events, 1):
        if isinstance(event.data, RoundSettled | RoundVoided):
            return _History(horizon, stored, opened, events[:count], event.data, events[count:])
    return _History(horizon, stored, opened, events, None, [])


async def _ended(call: Call, round: str) -> _History:
    history = await _history(call, round)
    if history.end is None:
        raise ROUND_LIVE("This round's seed is secret until it ends. Ask again then.")
    return history


class RoundRecord(Struct):
    id: str
    table: str
    game: str
    phase: Phase
    commitment: str
    seed: str | None
    """Shown once the round has ended."""
    results: tuple[Result, ...]
    """As they stand, after any correction."""
    corrected: bool
    events: list[Raw]
    corrections: list[RoundCorrection] = field(default_factory=list)
    """`by` and `reason` are null for a player who was not in the round."""


async def _corrections(call: Call, history: _History) -> list[RoundCorrection]:
    found = corrections_in(history.afterwards)
    if found and history.end and call.actor.player in (None, *(result.player for result in history.end.results)):
        subjects = [subject for each in found for subject in (each.actor, str(each.position))]
        notes = await call.house.query(texts.notes, subjects)
        for each in found:
            each.by, each.reason = notes.get(each.actor), notes.get(str(each.position))
    return found


@usecase(by=EVERYONE)
async def get_round(call: Call, round: str) -> RoundRecord:
    """One round, with its events and, once it has ended, its seed and itemised results."""
    horizon, stored, opened, played, end, afterwards = history = await _history(call, round)
    events = [Raw(horizon.show(event)) for event in stored]
    record = RoundRecord(round, stored[0].stream, opened.game, "betting", opened.commitment, None, (), False, events)
    if end is not None:
        record.phase = "settled" if isinstance(end, RoundSettled) else "void"
        record.seed, record.results = end.seed, end.results
    elif any(isinstance(event.data, RoundStarted) for event in played):
        record.phase = "playing"
    for event in afterwards:
        if isinstance(event.data, RoundResettled):
            record.corrected, record.results = True, event.data.entered.results if event.data.entered else ()
    record.corrections = await _corrections(call, history)
    return record


class RoundEventQuery(Strict, frozen=True):
    limit: Limit = 100
    after: Position = 0


@usecase(by=EVERYONE)
async def list_round_events(call: Call, round: str, query: RoundEventQuery) -> Events:
    """One round's events, a page at a time, for a front end that tells what has just happened. Secrets are withheld."""
    house, horizon = call.house.name, await call.read(Horizon.of)
    async with call.house.database.reading() as connection:
        found = await find_events(connection, house, query.after, horizon.size, query.limit, round=round)
        first = found or await find_events(connection, house, 0, horizon.size, 1, round=round)
    if not first:
        raise ROUND_NOT_FOUND(f"There is no round {round}.", id=round)
    await _require_invited(call, first[0].stream)
    return Events([Raw(horizon.show(event)) for event in found])


class StepQuery(Strict, frozen=True):
    viewer: Id | None = field(name="as", default=None)
    limit: Limit = 100
    after: Position = 0


class RoundStep(Struct):
    position: int
    """Of its last event."""
    events: list[Raw]
    view: TableView


class RoundSteps(Struct):
    steps: list[RoundStep]


@usecase(by=EVERYONE)
async def step_through_round(call: Call, round: str, query: StepQuery) -> RoundSteps:
    """The table after each move and draw of a round, as a spectator saw it or `as` one of its players did.

    Once a round has ended it has no secrets, and anyone may look from any seat.
    """
    return RoundSteps([step async for step in _steps(call, round, query)])


@usecase(by=EVERYONE)
async def steps_as_json(call: Call, round: str, query: StepQuery) -> AsyncGenerator[bytes, None]:
    """The same, in chunks. Each step repeats every stake, so a page of them may be hundreds of megabytes."""

    async def chunks() -> AsyncGenerator[bytes, None]:
        chunk, comma = b'{"steps":[', b""
        async for step in _steps(call, round, query):
            chunk, comma = chunk + comma + msgspec.json.encode(step), b","
            if len(chunk) > _CHUNK:
                yield chunk
                chunk = b""
        yield chunk + b"]}"

    return chunks()


async def _steps(call: Call, round: str, query: StepQuery) -> AsyncIterator[RoundStep]:
    history = await _history(call, round)
    table = await call.read(lambda books: find_table(books, history.stored[0].stream), fresh=False)
    viewer = query.viewer
    if history.end is None or viewer is None:
        viewer = await call.read(lambda books: viewer_for(books, call.actor, table, query.viewer), fresh=False)
    stored, left = {event.position: event for event in history.stored}, query.limit
    async for step in paced(steps(history.played)):
        if (position := step.events[-1].position) > query.after:
            events = [Raw(history.horizon.show(stored[event.position])) for event in step.events]
            yield RoundStep(position, events, seen(table, history.opened, step, viewer))
            if not (left := left - 1):
                return


@usecase(by=EVERYONE)
async def recompute_draws(call: Call, round: str) -> RoundDraws:
    """Each draw of an ended round, beside what its seed gives. This is the house's word: a receipt proves it."""
    return await asyncio.to_thread(recompute, (await _ended(call, round)).played)


@usecase(by=EVERYONE)
async def get_receipt(call: Call, round: str) -> AsyncGenerator[bytes, None]:
    """An ended round's events, their proofs and a checkpoint. `bryony verify` checks it without the rest of the log."""

    # Nothing is read before the first chunk is asked for, so a request that waits for its turn holds nothing.
    async def chunks() -> AsyncGenerator[bytes, None]:
        history = await _ended(call, round)
        stored, corrections = history.stored, await _corrections(call, history)
        del history
        async for chunk in exports.receipt(call.house, round, stored, corrections):
            yield chunk

    return chunks()


class Release(Strict, frozen=True):
    reason: Reason


@usecase(by=MANAGERS)
async def release_prisoners(call: Call, round: str, body: Release) -> Answer[Done]:
    """Send a round's prisoners home with their whole stakes, while its betting is open."""
    table = (await _history(call, round)).stored[0].stream
    return await call.command(
        table, PrisonersReleased(), Expected(round), after=texts.noting(call.house.name, body.reason)
    )
