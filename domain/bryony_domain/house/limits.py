"""What keeps a player from playing: limits, barring and self-exclusion. None touches a live round or a cash-out."""

from typing import Annotated, Any, Literal, TypeVar, cast, get_args

from msgspec import Meta, field
from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.core.times import later
from bryony_domain.house.controls import controls
from bryony_domain.house.players import PendingLimit, Period, Player, at_stake, find_player, so_far
from bryony_domain.house.roles import CASHIERS, MANAGERS, PLAYERS, require, require_own
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.ledger.refusals import Refusal

ALREADY_BARRED = Refusal.declare("already_barred", "The player is barred already.")
BUY_IN_LIMIT = Refusal.declare("buy_in_limit", "It would pass the player's limit on buy-ins.")
EXCLUSION_STANDS = Refusal.declare("exclusion_stands", "A self-exclusion can only be made longer.")
LOSS_LIMIT = Refusal.declare("loss_limit", "It would pass the player's limit on losses.")
NOT_BARRED = Refusal.declare("not_barred", "The player is not barred.")
PLAYER_BARRED = Refusal.declare("player_barred", "A barred player can only finish a live round and cash out.")
SELF_EXCLUDED = Refusal.declare("self_excluded", "An excluded player can only finish a live round and cash out.")

MAX_EXCLUSION_DAYS = 36_500

LimitName = Literal["buy_in", "loss", "weekly_buy_in", "weekly_loss", "monthly_buy_in", "monthly_loss"]
Limits = dict[LimitName, AmountOrZero | None]
Days = Annotated[int, Meta(ge=1, le=MAX_EXCLUSION_DAYS)]
T = TypeVar("T")

_DAILY = ("buy_in", "loss")
_PERIODS: dict[Period | None, str] = {None: "day", "weekly": "week", "monthly": "month"}


def excluded(player: Player, at: str) -> bool:
    return player.excluded_until is not None and at < player.excluded_until


def require_welcome(player: Player, at: str) -> None:
    if player.barred:
        raise PLAYER_BARRED(f"{player.id} is barred, and can only finish a live round and cash out.", id=player.id)
    if excluded(player, at):
        raise SELF_EXCLUDED(
            f"{player.id} is excluded by their own wish until {player.excluded_until}.",
            id=player.id,
            until=player.excluded_until,
        )


def _standing(player: Player) -> Limits:
    daily: Limits = {"buy_in": player.buy_in_limit, "loss": player.loss_limit}
    return daily | cast(Limits, player.longer_limits)


def limits_in_force(player: Player, at: str) -> Limits:
    """A raised limit comes into force with no event to say so."""
    cooled = {name: pending.limit for name, pending in player.pending_limits.items() if pending.at <= at}
    return _standing(player) | cast(Limits, cooled)


def cooling_off(player: Player, at: str) -> dict[LimitName, PendingLimit]:
    return {cast(LimitName, name): pending for name, pending in player.pending_limits.items() if pending.at > at}


def _tightest(books: Books, player: Player, of: str, at: str) -> tuple[int, int, str] | None:
    """The room that the player's limits on `buy_in` or `loss` leave, with the one that leaves least and its period."""
    if player.buy_in_limit is None and player.loss_limit is None and not player.longer_limits:
        return None
    limits, rooms = limits_in_force(player, at), []
    for period, word in _PERIODS.items():
        if (limit := limits.get(cast(LimitName, f"{period}_{of}" if period else of))) is not None:
            bought_in, won = so_far(books, player, period)
            used = bought_in if of == "buy_in" else at_stake(books, player) - won
            rooms.append((max(limit - used, 0), limit, word))
    return min(rooms, default=None)


def check_buy_in(books: Books, player: Player, amount: int, at: str) -> None:
    require_welcome(player, at)
    if (tightest := _tightest(books, player, "buy_in", at)) and amount > tightest[0]:
        room, limit, period = tightest
        raise BUY_IN_LIMIT(
            f"The player's buy-in limit is {limit} a {period}; `amount` can be at most {room}.",
            needed=amount,
            available=room,
            limit=limit,
        )


def check_loss(books: Books, player: Player, amount: int, at: str) -> None:
    """Every stake counts as lost until its round ends, so no outcome can pass the limit."""
    if (tightest := _tightest(books, player, "loss", at)) and amount > tightest[0]:
        room, limit, period = tightest
        raise LOSS_LIMIT(
            f"The player's loss limit is {limit} a {period}, which leaves {room} to stake.",
            needed=amount,
            available=room,
            limit=limit,
        )


@fact("player.limits_set")
class LimitsSet(Fact, frozen=True):
    limits: Limits
    """Those in force from now. A command names only those that it changes."""
    was: Limits = field(default_factory=dict)
    pending: dict[LimitName, PendingLimit] = field(default_factory=dict)

    def evolve(self, books: Books, event: Event[Any]) -> None:
        longer = {name: limit for name, limit in self.limits.items() if name not in _DAILY and limit is not None}
        limits = {"buy_in_limit": self.limits["buy_in"], "loss_limit": self.limits["loss"], "longer_limits": longer}
        books.update(Player, event.stream, lambda player: replace(player, pending_limits=self.pending, **limits))


@command(LimitsSet, by=CASHIERS | PLAYERS)
def set_limits(decision: Decision, asked: LimitsSet) -> None:
    require_own(decision.actor, decision.stream)
    player, hours = find_player(decision.books, decision.stream), controls(decision.books).cooling_off_hours
    was, pending = limits_in_force(player, decision.at), cooling_off(player, decision.at)
    limits = dict(was)
    for name, limit in (asked.limits | {name: later_on.limit for name, later_on in asked.pending.items()}).items():
        if name in pending and pending[name].limit == limit and (hours or name in asked.pending):
            continue
        pending.pop(name, None)
        if (before := was.get(name)) is not None and (limit is None or limit > before):
            require(decision.actor, MANAGERS, "raise or lift a limit")
            if hours:
                pending[name] = PendingLimit(limit, later(decision.at, hours * 3600))
                continue
        limits[name] = limit
    decision.emit(LimitsSet(_in_order(limits, was), _in_order(was, {}), _in_order(pending, {})))


def _in_order(named: dict[LimitName, T], was: Limits) -> dict[LimitName, T]:
    """As the log has them: the daily limits always, and the others only if they are set or have just been lifted."""
    stated = (name for name in get_args(LimitName) if name in named)
    return {
        name: named[name] for name in stated if name in _DAILY or named[name] is not None or was.get(name) is not None
    }


@fact("player.barred")
class Barred(Fact, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Player, event.stream, lambda player: replace(player, barred=True))


@fact("player.unbarred")
class Unbarred(Fact, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Player, event.stream, lambda player: replace(player, barred=False))


@command(Barred, by=MANAGERS)
def bar(decision: Decision, barred: Barred) -> None:
    if find_player(decision.books, decision.stream).barred:
        raise ALREADY_BARRED(f"{decision.stream} is barred already.")
    decision.emit(barred)


@command(Unbarred, by=MANAGERS)
def unbar(decision: Decision, unbarred: Unbarred) -> None:
    if not find_player(decision.books, decision.stream).barred:
        raise NOT_BARRED(f"{decision.stream} is not barred. Nobody can lift a self-exclusion.")
    decision.emit(unbarred)


@fact("player.self_excluded")
class SelfExcluded(Fact, frozen=True):
    days: Days
    until: str = ""
    was: str | None = None

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Player, event.stream, lambda player: replace(player, excluded_until=self.until))


@command(SelfExcluded, by=CASHIERS | PLAYERS)
def exclude(decision: Decision, asked: SelfExcluded) -> None:
    require_own(decision.actor, decision.stream)
    player = find_player(decision.books, decision.stream)
    was = player.excluded_until if excluded(player, decision.at) else None
    until = later(decision.at, asked.days * 86_400)
    if was is not None and until < was:
        raise EXCLUSION_STANDS(
            f"An exclusion can only be made longer, and this one runs until {was}.", field="days", until=was
        )
    decision.emit(SelfExcluded(asked.days, until, was))


def tightens(player: Player, command: Fact, at: str) -> bool:
    """Whether it sets a limit or an exclusion, calls off a raise, or tightens either by a tenth.

    Only a manager or time loosens them again, so nobody can do this often.
    """
    if isinstance(command, SelfExcluded):
        return later(at, command.days * 86_400 * 10 // 11) >= (player.excluded_until or "")
    in_force, pending = limits_in_force(player, at), cooling_off(player, at)
    return isinstance(command, LimitsSet) and any(
        limit is not None
        and ((was := in_force.get(name)) is None or 0 < was <= 10 * (was - limit) or (name in pending and limit <= was))
        for name, limit in command.limits.items()
    )
