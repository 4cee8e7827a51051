"""Coin coming into the house and leaving it."""

from typing import Any

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.decision import Decision, command, insufficient_funds
from bryony_domain.core.events import Event, fact
from bryony_domain.house.approvals import held_back
from bryony_domain.house.limits import check_buy_in
from bryony_domain.house.players import count_buy_in, find_player
from bryony_domain.house.roles import CASHIERS, MANAGERS, OWNERS
from bryony_domain.house.totals import CountedFact, count_transfers
from bryony_domain.ledger.accounts import CAGE, VAULT, Amount, Transfer, purse


@fact("vault.deposited")
class Deposited(CountedFact, frozen=True):
    amount: Amount


@fact("cage.bought_in")
class BoughtIn(CountedFact, frozen=True):
    amount: Amount

    def evolve(self, books: Books, event: Event[Any]) -> None:
        count_transfers(books, event)
        count_buy_in(books, event, self.amount)


@fact("cage.cashed_out")
class CashedOut(CountedFact, frozen=True):
    amount: Amount


@fact("cage.gift_given")
class GiftGiven(CountedFact, frozen=True):
    amount: Amount


def require_funds(books: Books, transfer: Transfer) -> None:
    """Refuse now, so that nobody is asked to approve what could not be paid."""
    if transfer.source != CAGE and transfer.amount > (held := books.balance(transfer.source)):
        raise insufficient_funds(transfer, held)


def _pay_once_approved(decision: Decision, asked: CountedFact, transfer: Transfer) -> None:
    require_funds(decision.books, transfer)
    if not held_back(decision, asked, transfer.amount):
        decision.emit(asked, [transfer])


@command(Deposited, by=OWNERS)
def deposit(decision: Decision, deposited: Deposited) -> None:
    decision.emit(deposited, [Transfer(CAGE, VAULT, deposited.amount)], stream=HOUSE)


@command(BoughtIn, by=CASHIERS)
def buy_in(decision: Decision, bought: BoughtIn) -> None:
    player = find_player(decision.books, decision.stream)
    check_buy_in(decision.books, player, bought.amount, decision.at)
    decision.emit(bought, [Transfer(CAGE, purse(player.id), bought.amount)])


@command(CashedOut, by=CASHIERS)
def cash_out(decision: Decision, cashed: CashedOut) -> None:
    player = find_player(decision.books, decision.stream)
    _pay_once_approved(decision, cashed, Transfer(purse(player.id), CAGE, cashed.amount))


@command(GiftGiven, by=MANAGERS)
def give(decision: Decision, gift: GiftGiven) -> None:
    player = find_player(decision.books, decision.stream)
    _pay_once_approved(decision, gift, Transfer(VAULT, purse(player.id), gift.amount))
