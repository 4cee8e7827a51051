"""The switches that hold for a whole house: the threshold for approvals, the clocks, and the games."""

from collections.abc import Awaitable

from msgspec import Struct

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.events import Fact
from bryony_domain.games.catalogue import GAMES
from bryony_domain.house.approvals import ThresholdSet
from bryony_domain.house.controls import controls
from bryony_domain.house.roles import CLIENTS, MANAGERS, OWNERS, STAFF
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.tables.clocks import ClocksStarted, ClocksStopped
from bryony_domain.tables.pit import GameSwitched
from bryony_service.base.answers import Answer
from bryony_service.base.codes import GAME_NOT_FOUND
from bryony_service.store.texts import noting
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Explained
from bryony_service.writer.orders import Decider


class HouseControls(Struct):
    position: int
    approval_threshold: int | None
    clocks_stopped: bool
    games_off: tuple[str, ...]


def _standing(books: Books) -> HouseControls:
    now = controls(books)
    return HouseControls(books.position, now.approval_threshold, now.clocks_stopped, now.games_off)


def _change(call: Call, command: Fact, reason: str | None) -> Awaitable[Answer[HouseControls]]:
    def work(decider: Decider) -> HouseControls:
        decider.decide(HOUSE, command)
        return _standing(decider.books)

    return call.submit(work, after=noting(call.house.name, reason))


@usecase(by=STAFF | CLIENTS)
async def get_controls(call: Call) -> HouseControls:
    """The threshold for approvals, whether the clocks are stopped, and the games that are switched off."""
    return await call.read(_standing)


class ThresholdRequest(Explained, frozen=True, kw_only=True):
    approval_threshold: AmountOrZero | None


@usecase(by=OWNERS)
async def set_threshold(call: Call, body: ThresholdRequest) -> Answer[HouseControls]:
    """Set the amount above which a gift, reversal, cash-out or void waits for approval. Null turns approvals off."""
    return await _change(call, ThresholdSet(body.approval_threshold), body.reason)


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
        raise GAME_NOT_FOUND(f"The games are: {', '.join(GAMES)}.")
    return game
