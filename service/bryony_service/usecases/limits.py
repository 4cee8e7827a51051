"""A player's limits, barring and self-exclusion."""

from collections.abc import Awaitable

from msgspec import UNSET, Struct, UnsetType

from bryony_domain.core.books import Books
from bryony_domain.core.events import Fact
from bryony_domain.house.limits import Barred, Days, Limits, LimitsSet, SelfExcluded, Unbarred, excluded
from bryony_domain.house.players import find_player, today
from bryony_domain.house.roles import CASHIERS, MANAGERS, PLAYERS, require_own
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_service.base import clock
from bryony_service.base.answers import Answer
from bryony_service.store.texts import noting
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Explained, Reason, Strict
from bryony_service.usecases.players import SEE_BALANCES
from bryony_service.writer.orders import Decider


class PlayerLimits(Struct):
    position: int
    buy_in: int | None
    loss: int | None
    bought_in_today: int
    lost_today: int
    """In settled rounds; negative for a player who is ahead."""
    barred: bool
    excluded_until: str | None


def _limits(books: Books, id: str, at: str) -> PlayerLimits:
    player = find_player(books, id)
    day, until = today(books, player), player.excluded_until if excluded(player, at) else None
    return PlayerLimits(
        books.position, player.buy_in_limit, player.loss_limit, day.bought_in, -day.won, player.barred, until
    )


def _change(call: Call, player: str, command: Fact, reason: str | None) -> Awaitable[Answer[PlayerLimits]]:
    def work(decider: Decider) -> PlayerLimits:
        decider.decide(player, command)
        return _limits(decider.books, player, decider.at)

    return call.submit(work, player=player, after=noting(call.house.name, reason, player))


@usecase(by=SEE_BALANCES)
async def get_limits(call: Call, player: str) -> PlayerLimits:
    """A player's daily limits, how much of them is used, and whether they may play."""
    require_own(call.actor, player)
    return await call.read(lambda books: _limits(books, player, clock.now()))


class LimitsRequest(Explained, frozen=True):
    buy_in: AmountOrZero | UnsetType | None = UNSET
    loss: AmountOrZero | UnsetType | None = UNSET


@usecase(by=CASHIERS | PLAYERS)
async def set_limits(call: Call, player: str, body: LimitsRequest) -> Answer[PlayerLimits]:
    """Set a daily limit, or lift it with null. Only a manager may raise or lift one."""
    limits: Limits = {}
    if body.buy_in is not UNSET:
        limits["buy_in"] = body.buy_in
    if body.loss is not UNSET:
        limits["loss"] = body.loss
    if not limits:
        raise INVALID_REQUEST("Give `buy_in`, `loss` or both.")
    return await _change(call, player, LimitsSet(limits), body.reason)


class BarRequest(Strict, frozen=True):
    reason: Reason


@usecase(by=MANAGERS)
async def bar_player(call: Call, player: str, body: BarRequest) -> Answer[PlayerLimits]:
    """Refuse a player new seats, stakes and buy-ins. They can still finish a live round and cash out."""
    return await _change(call, player, Barred(), body.reason)


@usecase(by=MANAGERS)
async def unbar_player(call: Call, player: str, body: Explained) -> Answer[PlayerLimits]:
    """Lift a bar."""
    return await _change(call, player, Unbarred(), body.reason)


class ExclusionRequest(Explained, frozen=True, kw_only=True):
    days: Days


@usecase(by=CASHIERS | PLAYERS)
async def exclude_player(call: Call, player: str, body: ExclusionRequest) -> Answer[PlayerLimits]:
    """Bar a player at their own wish, for so many days from now. Nobody can lift or shorten it."""
    return await _change(call, player, SelfExcluded(body.days), body.reason)
