import pytest

from bryony_domain.house.limits import LimitsSet
from bryony_domain.house.sign_in import CodeIssued, CodeRedeemed
from bryony_domain.house.tokens import TokenRevoked
from tests.salon import AUDITOR, CASHIER, CLIENT, DEALER, refused


@pytest.fixture
def anne(salon):
    player = salon.player()
    salon.do(CASHIER, "tok_code", CodeIssued(player, minutes=15))
    return player


def redeem(salon, token="tok_code"):
    return salon.do(token, token, CodeRedeemed())


def test_a_code_can_do_nothing_but_become_its_players_token_once(salon, anne):
    with refused("forbidden"):
        salon.do("tok_code", anne, LimitsSet({"loss": 5}))
    redeem(salon)
    salon.wait(3600)
    salon.do("tok_code", anne, LimitsSet({"loss": 5}))
    with refused("bad_code"):
        redeem(salon)


def test_a_code_expires(salon, anne):
    salon.wait(15 * 60)
    with refused("bad_code"):
        redeem(salon)


def test_a_newer_code_replaces_an_unused_one(salon, anne):
    salon.do(CLIENT, "tok_newer", CodeIssued(anne, minutes=1))
    with refused("bad_code"):
        redeem(salon)
    redeem(salon, "tok_newer")


@pytest.mark.parametrize("by", [DEALER, AUDITOR, "tok_code"])
def test_dealers_auditors_and_players_give_no_codes(salon, anne, by):
    redeem(salon)
    with refused("forbidden"):
        salon.do(by, "tok_other", CodeIssued(anne, minutes=1))


def test_a_player_may_revoke_their_own_token_and_no_other(salon, anne):
    redeem(salon)
    with refused("forbidden"):
        salon.do("tok_code", CASHIER, TokenRevoked())
    salon.do("tok_code", "tok_code", TokenRevoked())
    with refused("unauthorized"):
        salon.do("tok_code", anne, LimitsSet({"loss": 5}))
