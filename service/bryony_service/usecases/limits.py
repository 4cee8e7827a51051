"""A player's limits, barring and self-exclusion."""

from collections.abc import Awaitable
from typing import get_args

from msgspec import UNSET, Struct, UnsetType

from bryony_domain.core.books import Books
from bryony_domain.core.events import Fact
from bryony_domain.house.limits import (
    Barred,
    Days,
    LimitName,
    Limits,
    LimitsSet,
    SelfExcluded,
    Unbarred,
    cooling_off,
    excluded,
    limits_in_force,
    tightens,
)
from bryony_domain.house.players import PendingLimit, find_player, so_far, today
from bryony_domain.house.roles import CASHIERS, MANAGERS, PLAYERS, require_own
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.tables.play import all_are_in
from bryony_domain.tables.round_events import RoundStarted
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
    weekly_buy_in: int | None
    weekly_loss: int | None
    monthly_buy_in: int | None
    monthly_loss: int | None
    bought_in_this_week: int
    lost_this_week: int
    bought_in_this_month: int
    lost_this_month: int
    pending: dict[LimitName, PendingLimit]
    """Raised or lifted, and cooling off."""


def _limits(books: Books, id: str, at: str) -> PlayerLimits:
    player = find_player(books, id)
    day, until = today(books, player), player.excluded_until if excluded(player, at) else None
    in_force = limits_in_force(player, at)
    week, month = so_far(books, player, "weekly"), so_far(books, player, "monthly")
    return PlayerLimits(
        position=books.position,
        **{name: in_force.get(name) for name in get_args(LimitName)},
        bought_in_today=day.bought_in,
        lost_today=-day.won,
        barred=player.barred,
        excluded_until=until,
        bought_in_this_week=week[0],
        lost_this_week=-week[1],
        bought_in_this_month=month[0],
        lost_this_month=-month[1],
        pending=cooling_off(player, at),
    )


def _changes_nothing(books: Books, id: str, command: Fact, at: str) -> bool:
    player = find_player(books, id)
    in_force, pending = limits_in_force(player, at), cooling_off(player, at)
    return isinstance(command, LimitsSet) and all(
        in_force.get(name) == limit and name not in pending for name, limit in command.limits.items()
    )


def _change(call: Call, player: str, command: Fact, reason: str | None) -> Awaitable[Answer[PlayerLimits]]:
    def work(decider: Decider) -> PlayerLimits:
        if _changes_nothing(decider.books, player, command, decider.at):
            return _limits(decider.books, player, decider.at)
        call.uncounted = tightens(find_player(decider.books, player), command, decider.at)
        decider.decide(player, command)
        for table in find_player(decider.books, player).tables:
            if all_are_in(decider.books, decider.books.rounds[table], decider.at):
                decider.decide(table, RoundStarted())
        return _limits(decider.books, player, decider.at)

    return call.submit(work, player=player, after=noting(call.house.name, reason, player))


@usecase(by=SEE_BALANCES)
async def get_limits(call: Call, player: str) -> PlayerLimits:
    """A player's limits, how much of them is used, and whether they may play."""
    require_own(call.actor, player)
    return await call.read(lambda books: _limits(books, player, clock.now()))


class LimitsRequest(Explained, frozen=True):
    buy_in: AmountOrZero | UnsetType | None = UNSET
    loss: AmountOrZero | UnsetType | None = UNSET
    weekly_buy_in: AmountOrZero | UnsetType | None = UNSET
    weekly_loss: AmountOrZero | UnsetType | None = UNSET
    monthly_buy_in: AmountOrZero | UnsetType | None = UNSET
    monthly_loss: AmountOrZero | UnsetType | None = UNSET


@usecase(by=CASHIERS | PLAYERS)
async def set_limits(call: Call, player: str, body: LimitsRequest) -> Answer[PlayerLimits]:
    """Set a limit, or lift it with null. Only a manager may raise or lift one, and it may have to cool off."""
    limits: Limits = {name: limit for name in get_args(LimitName) if (limit := getattr(body, name)) is not UNSET}
    if not limits:
        raise INVALID_REQUEST("Give `buy_in`, `loss`, or either for a week or a month, such as `weekly_loss`.")
    return await _change(call, player, LimitsSet(limits), body.reason)


class BarRequest(Strict, frozen=True):
    reason: Reason


@usecase(by=MANAGERS)
async def bar_player(call: Call, player: str, body: BarRequest) -> Answer[PlayerLimits]:
    """Refuse a player new seats, stakes, buy-ins and gifts. They can still finish a live round and cash out."""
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
