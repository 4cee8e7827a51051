"""Mending a mistake at the cage, by a linked entry that moves the same coin back."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, cast, get_args

from msgspec.structs import replace

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.core.quotes import Quote, Quoting
from bryony_domain.house.approvals import held_back
from bryony_domain.house.cage import require_funds
from bryony_domain.house.players import Player
from bryony_domain.house.roles import MANAGERS, OWNERS, require
from bryony_domain.house.totals import count_reversal
from bryony_domain.ledger.accounts import CAGE, VAULT, Amount, Transfer, purse
from bryony_domain.ledger.refusals import Invalid, Refusal

ALREADY_REVERSED = Refusal.declare("already_reversed", "It was reversed before.")
NOT_REVERSIBLE = Invalid.declare("not_reversible", "That type of event cannot be reversed.")

Reversible = Literal["cage.bought_in", "cage.cashed_out", "cage.gift_given", "vault.deposited"]


@record("reversal")
class Reversal(Record, frozen=True):
    """Its id is the position of the event that was reversed."""

    position: int


@fact("cage.reversed")
class Reversed(Quoting, frozen=True):
    """Restates the original, on the original's stream."""

    original: int
    type: Reversible
    amount: Amount

    def evolve(self, books: Books, event: Event[Any]) -> None:
        def unbought(player: Player) -> Player:
            """A buy-in of an earlier day makes no room under this day's limit."""
            day = player.day
            if day is None or self.original < day.first:
                return player
            return replace(player, day=replace(day, bought_in=day.bought_in - self.amount))

        books.put(Reversal(str(self.original), event.position))
        if self.type == "cage.bought_in":
            books.update(Player, event.stream, unbought)
        count_reversal(books, event)

    def quotes(self, event: Event[Any]) -> Iterator[Quote]:
        def faithful(events: Sequence[Event[Fact]]) -> bool:
            (original,) = events
            return original.type == self.type and original.stream == event.stream and reversal_of(original) == self

        yield Quote(self.original, self.original, None, faithful)


def reversal_of(original: Event[Fact]) -> Reversed:
    if original.type not in get_args(Reversible):
        allowed = ", ".join(get_args(Reversible))
        raise NOT_REVERSIBLE(f"Event {original.position} is {original.type}. These can be reversed: {allowed}.")
    return Reversed(original.position, cast(Reversible, original.type), original.transfers[0].amount)


@command(Reversed, by=MANAGERS)
def reverse(decision: Decision, asked: Reversed) -> None:
    if asked.type == "vault.deposited":
        require(decision.actor, OWNERS, "reverse a deposit")
    if done := decision.books.get(Reversal, str(asked.original)):
        raise ALREADY_REVERSED(f"Event {asked.original} was reversed by event {done.position}.")
    player = purse(decision.stream)
    source, to = {
        "cage.bought_in": (player, CAGE),
        "cage.cashed_out": (CAGE, player),
        "cage.gift_given": (player, VAULT),
        "vault.deposited": (VAULT, CAGE),
    }[asked.type]
    back = Transfer(source, to, asked.amount)
    require_funds(decision.books, back)
    if not held_back(decision, asked, asked.amount):
        decision.emit(asked, [back])
