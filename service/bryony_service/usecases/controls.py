"""The switches that hold for a whole house: the thresholds, the clocks, and the games."""

from collections.abc import Awaitable, Sequence

import msgspec
from msgspec import UNSET, Struct, UnsetType
from msgspec.structs import asdict

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.games.catalogue import GAMES
from bryony_domain.house.approvals import ThresholdSet
from bryony_domain.house.controls import ControlChanges, ControlsSet, controls
from bryony_domain.house.roles import CLIENTS, MANAGERS, OWNERS, STAFF
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.tables.clocks import ClocksStarted, ClocksStopped
from bryony_domain.tables.pit import GameSwitched
from bryony_service.base.answers import Answer
from bryony_service.base.codes import GAME_NOT_FOUND
from bryony_service.postgres.database import Connection
from bryony_service.store.texts import noting, write_note
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Explained, Note
from bryony_service.writer.orders import Decider


class HouseControls(Struct):
    position: int
    approval_threshold: int | None
    clocks_stopped: bool
    games_off: tuple[str, ...]
    daily_threshold: int | None
    correction_threshold: int | None
    win_threshold: int | None
    count_threshold: int | None
    blind_counts: bool
    approval_minutes: int | None
    cooling_off_hours: int | None
    reporting_threshold: int
    retention_days: int | None
    one_time_codes: bool


def _standing(books: Books) -> HouseControls:
    return msgspec.convert(asdict(controls(books)) | {"position": books.position}, HouseControls)


def _change(call: Call, command: Fact, reason: str | None) -> Awaitable[Answer[HouseControls]]:
    def work(decider: Decider) -> HouseControls:
        decider.decide(HOUSE, command)
        return _standing(decider.books)

    return call.submit(work, after=noting(call.house.name, reason))


@usecase(by=STAFF | CLIENTS)
async def get_controls(call: Call) -> HouseControls:
    """The thresholds, whether the clocks are stopped, and the games that are switched off."""
    return await call.read(_standing)


class ThresholdRequest(ControlChanges, frozen=True, kw_only=True):
    approval_threshold: AmountOrZero | UnsetType | None = UNSET
    """A gift, reversal, payment or void of more than this waits for approval."""
    reason: Note | None = None


@usecase(by=OWNERS)
async def set_threshold(call: Call, body: ThresholdRequest) -> Answer[HouseControls]:
    """Set any of the house's controls. Null turns one off."""
    commands: list[Fact] = [] if body.approval_threshold is UNSET else [ThresholdSet(body.approval_threshold)]
    if others := body.given():
        commands.append(ControlsSet(ControlChanges(**others)))
    if not commands:
        raise INVALID_REQUEST(f"Give any of `approval_threshold`, `{'`, `'.join(ControlChanges.__struct_fields__)}`.")

    def work(decider: Decider) -> HouseControls:
        for command in commands:
            decider.decide(HOUSE, command)
        return _standing(decider.books)

    async def keep_reason(connection: Connection, events: Sequence[Event[Fact]]) -> None:
        for event in events:
            if body.reason:
                await write_note(connection, call.house.name, str(event.position), None, body.reason)

    return await call.submit(work, after=keep_reason)


@usecase(by=MANAGERS)
async def stop_clocks(call: Call, body: Explained) -> Answer[HouseControls]:
    """Stop every table's clock. Play can go on, but nobody's time runs out."""
    return await _change(call, ClocksStopped(), body.reason)


@usecase(by=MANAGERS)
async def start_clocks(call: Call, body: Explained) -> Answer[HouseControls]:
    """Start the clocks again, each with a full period."""
    return await _change(call, ClocksStarted(), body.reason)


@usecase(by=MANAGERS)
async def switch_game_off(call: Call, game: str, body: Explained) -> Answer[HouseControls]:
    """Take no new stakes in a game, and open no table for it. What is staked already is played out."""
    return await _change(call, GameSwitched(_known(game), on=False), body.reason)


@usecase(by=MANAGERS)
async def switch_game_on(call: Call, game: str, body: Explained) -> Answer[HouseControls]:
    """Offer a game again."""
    return await _change(call, GameSwitched(_known(game), on=True), body.reason)


def _known(game: str) -> str:
    if game not in GAMES:
        raise GAME_NOT_FOUND(f"The games are: {', '.join(GAMES)}.", id=game)
    return game
