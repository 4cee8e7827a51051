import pytest
from msgspec.structs import replace

from bryony_domain.house.cage import BoughtIn, CashedOut, Deposited, GiftGiven
from bryony_domain.house.reversals import reversal_of
from tests.forgery import Log
from tests.salon import CASHIER, MANAGER, OWNER, Salon, refused


@pytest.mark.parametrize("kind", [BoughtIn, CashedOut, GiftGiven, Deposited])
def test_a_reversal_puts_every_coin_back_once(salon, kind):
    player = salon.player()
    before = dict(salon.books.balances)
    (original,) = salon.do(OWNER, player, kind(70))
    (reversal,) = salon.do(OWNER, original.stream, reversal_of(original))
    assert salon.books.balances == before
    assert reversal.data.original == original.position
    with refused("already_reversed"):
        salon.do(OWNER, original.stream, reversal_of(original))
    with refused("not_reversible"):
        reversal_of(reversal)


def test_a_buy_in_that_has_been_spent_cannot_be_reversed(salon):
    player = salon.player(0)
    (original,) = salon.do(CASHIER, player, BoughtIn(70))
    salon.do(CASHIER, player, CashedOut(1))
    with refused("insufficient_funds"):
        salon.do(MANAGER, player, reversal_of(original))


def test_a_cashier_reverses_nothing_and_a_manager_no_deposit(salon):
    deposit, player = salon.events[-1], salon.player()
    with refused("forbidden"):
        salon.do(CASHIER, player, reversal_of(salon.events[-1]))
    with refused("forbidden"):
        salon.do(MANAGER, "house", reversal_of(deposit))


@pytest.mark.parametrize(
    "false", [{"amount": 71}, {"type": "cage.gift_given"}, {"original": 1}, {"original": 0}, {"original": 10**6}, {}]
)
def test_a_false_restatement_does_not_verify(false):
    salon = Salon()
    player, other = salon.player(), salon.player()
    (original,) = salon.do(CASHIER, player, CashedOut(70))
    (forged,) = salon.do(MANAGER, player if false else other, replace(reversal_of(original), **false))
    assert Log(salon).fault() == (forged.position, "misquoted")
