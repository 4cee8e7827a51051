"""What is done for every guest at once."""

from typing import Any

from bryony_domain.core.books import BALANCE, HOUSE, Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.approvals import held_back, held_for_the_day
from bryony_domain.house.daily_totals import add_to_daily_totals
from bryony_domain.house.limits import excluded
from bryony_domain.house.players import Erased, Player, at_stake, count_payment
from bryony_domain.house.postings import Posting, post
from bryony_domain.house.roles import MANAGERS
from bryony_domain.ledger.accounts import VAULT, AmountOrZero, purse
from bryony_domain.ledger.codes import INSUFFICIENT_FUNDS


@fact("guests.topped_up")
class GuestsToppedUp(Fact, frozen=True, omit_defaults=False):
    """Every guest is brought up to `amount`, or with `reset` down to it too. One event follows for each who is changed."""

    amount: AmountOrZero
    reset: bool = False
    guests: int = 0
    given: int = 0
    taken_back: int = 0

    def evolve(self, books: Books, event: Event[Any]) -> None:
        add_to_daily_totals(books, event, max(self.given, self.taken_back))


@fact("cage.topped_up")
class ToppedUp(Posting, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        super().evolve(books, event)
        count_payment(books, event, self.amount)


@fact("cage.taken_back")
class TakenBack(Posting, frozen=True):
    amount: int


@command(GuestsToppedUp, by=MANAGERS)
def top_up(decision: Decision, asked: GuestsToppedUp) -> None:
    books = decision.books
    gives, takes = top_up_differences(books, asked, decision.at)
    given, taken_back = sum(gives.values()), sum(takes.values())
    if given - taken_back > (vault := books.balance(VAULT)):
        raise INSUFFICIENT_FUNDS(
            f"This needs {given - taken_back} from the vault, which holds {vault}. Fund it first.",
            needed=given - taken_back,
            available=vault,
            id=VAULT,
        )
    request = GuestsToppedUp(asked.amount, asked.reset)
    if held_back(decision, request, max((gives | takes).values(), default=0)):
        return
    if held_for_the_day(decision, request, max(given, taken_back), gives):
        return
    decision.emit(GuestsToppedUp(asked.amount, asked.reset, len(gives) + len(takes), given, taken_back), stream=HOUSE)
    # Taking comes first, so that the winners' coin can go to the losers.
    for guest, amount in takes.items():
        post(decision, TakenBack(amount), guest)
    for guest, amount in gives.items():
        post(decision, ToppedUp(amount), guest)


def top_up_differences(books: Books, asked: GuestsToppedUp, at: str) -> tuple[dict[str, int], dict[str, int]]:
    """What each guest is to be given, and what each is to give back."""
    gone = {erased.id for erased in books.every(Erased)}
    guests = [player for player in books.every(Player) if not player.house and player.id not in gone]
    books.need(BALANCE, [VAULT, *(purse(guest.id) for guest in guests)])
    gives, takes = {}, {}
    for guest in guests:
        balance = books.balance(purse(guest.id))
        # Coin in play counts, or a guest could stake everything, be topped up, and withdraw the stake.
        lacks = asked.amount - balance - at_stake(books, guest)
        if lacks > 0 and not guest.barred and not excluded(guest, at):
            gives[guest.id] = lacks
        elif lacks < 0 and asked.reset and balance:
            takes[guest.id] = min(-lacks, balance)
    return gives, takes
