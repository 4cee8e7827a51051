"""What keeps a player from playing: daily limits, barring and self-exclusion. None touches a live round or a cash-out."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field
from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.core.times import later
from bryony_domain.house.players import Player, at_stake, find_player, today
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

Limits = dict[Literal["buy_in", "loss"], AmountOrZero | None]
Days = Annotated[int, Meta(ge=1, le=MAX_EXCLUSION_DAYS)]


def excluded(player: Player, at: str) -> bool:
    return player.excluded_until is not None and at < player.excluded_until


def require_welcome(player: Player, at: str) -> None:
    if player.barred:
        raise PLAYER_BARRED(f"{player.id} is barred, and can only finish a live round and cash out.")
    if excluded(player, at):
        raise SELF_EXCLUDED(f"{player.id} is excluded by their own wish until {player.excluded_until}.")


def check_buy_in(books: Books, player: Player, amount: int, at: str) -> None:
    require_welcome(player, at)
    limit = player.buy_in_limit
    if limit is not None and amount > (room := max(limit - today(books, player).bought_in, 0)):
        raise BUY_IN_LIMIT(f"The player's buy-in limit is {limit} a day; `amount` can be at most {room}.")


def check_loss(books: Books, player: Player, amount: int) -> None:
    """Every stake counts as lost until its round ends, so no outcome can pass the limit."""
    limit = player.loss_limit
    if limit is not None and amount > (room := max(limit + today(books, player).won - at_stake(books, player), 0)):
        raise LOSS_LIMIT(f"The player's loss limit is {limit} a day, which leaves {room} to stake.")


@fact("player.limits_set")
class LimitsSet(Fact, frozen=True):
    limits: Limits
    """A command names only those that it changes."""
    was: Limits = field(default_factory=dict)

    def evolve(self, books: Books, event: Event[Any]) -> None:
        buy_in, loss = self.limits["buy_in"], self.limits["loss"]
        books.update(Player, event.stream, lambda player: replace(player, buy_in_limit=buy_in, loss_limit=loss))


@command(LimitsSet, by=CASHIERS | PLAYERS)
def set_limits(decision: Decision, asked: LimitsSet) -> None:
    require_own(decision.actor, decision.stream)
    player = find_player(decision.books, decision.stream)
    was: Limits = {"buy_in": player.buy_in_limit, "loss": player.loss_limit}
    for name, limit in asked.limits.items():
        if (before := was[name]) is not None and (limit is None or limit > before):
            require(decision.actor, MANAGERS, "raise or lift a limit")
    decision.emit(LimitsSet(was | asked.limits, was))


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
        raise EXCLUSION_STANDS(f"An exclusion can only be made longer, and this one runs until {was}.")
    decision.emit(SelfExcluded(asked.days, until, was))
