"""Coin coming into the house and leaving it."""

from bryony_domain.books import HOUSE
from bryony_domain.decision import Decision, command
from bryony_domain.events import fact
from bryony_domain.house.players import find_player
from bryony_domain.house.roles import CASHIERS, MANAGERS, OWNERS
from bryony_domain.house.totals import CountedFact
from bryony_domain.ledger.accounts import CAGE, VAULT, Amount, Transfer, purse


@fact("vault.deposited")
class Deposited(CountedFact, frozen=True):
    amount: Amount


@fact("cage.bought_in")
class BoughtIn(CountedFact, frozen=True):
    amount: Amount


@fact("cage.cashed_out")
class CashedOut(CountedFact, frozen=True):
    amount: Amount


@fact("cage.gift_given")
class GiftGiven(CountedFact, frozen=True):
    amount: Amount


@command(Deposited, by=OWNERS)
def deposit(decision: Decision, deposited: Deposited) -> None:
    decision.emit(deposited, [Transfer(CAGE, VAULT, deposited.amount)], stream=HOUSE)


@command(BoughtIn, by=CASHIERS)
def buy_in(decision: Decision, bought: BoughtIn) -> None:
    player = find_player(decision.books, decision.stream)
    decision.emit(bought, [Transfer(CAGE, purse(player.id), bought.amount)])


@command(CashedOut, by=CASHIERS)
def cash_out(decision: Decision, cashed: CashedOut) -> None:
    player = find_player(decision.books, decision.stream)
    decision.emit(cashed, [Transfer(purse(player.id), CAGE, cashed.amount)])


@command(GiftGiven, by=MANAGERS)
def give(decision: Decision, gift: GiftGiven) -> None:
    player = find_player(decision.books, decision.stream)
    decision.emit(gift, [Transfer(VAULT, purse(player.id), gift.amount)])
