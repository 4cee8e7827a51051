import pytest

from bryony_domain.house.cage import BoughtIn, CashedOut
from bryony_domain.house.guests import GuestsToppedUp
from bryony_domain.house.limits import Barred, LimitsSet, SelfExcluded, Unbarred
from bryony_domain.house.reversals import reversal_of
from bryony_domain.house.tokens import TokenIssued
from bryony_domain.tables.correction_events import RoundCorrected, restate
from tests.domain.audited import bet, spin
from tests.salon import CASHIER, CLIENT, MANAGER, OWNER, refused

DAY = 86_400


@pytest.fixture
def table(salon):
    return salon.table("roulette", 1, chance="recorded")


@pytest.fixture
def anne(table):
    return table.players[1]


def test_a_buy_in_limit_counts_the_whole_day_and_starts_again_with_the_next(salon, anne):
    salon.do(CASHIER, anne, LimitsSet({"buy_in": 1200}))
    salon.do(CASHIER, anne, CashedOut(500))
    with refused("buy_in_limit") as refusal:
        salon.do(CASHIER, anne, BoughtIn(201))
    assert "at most 200" in refusal.value.detail
    salon.do(CASHIER, anne, BoughtIn(200))
    salon.close_day()
    with refused("buy_in_limit"):
        salon.do(CASHIER, anne, BoughtIn(1))
    salon.wait(DAY)
    salon.do(CASHIER, anne, BoughtIn(1200))


def test_reversing_a_buy_in_gives_back_the_room_it_took_on_its_own_day(salon, anne):
    (yesterdays,) = salon.do(CASHIER, anne, BoughtIn(100))
    salon.wait(DAY)
    salon.do(CASHIER, anne, LimitsSet({"buy_in": 100}))
    (todays,) = salon.do(CASHIER, anne, BoughtIn(100))
    salon.do(MANAGER, anne, reversal_of(yesterdays))
    with refused("buy_in_limit"):
        salon.do(CASHIER, anne, BoughtIn(1))
    salon.do(MANAGER, anne, reversal_of(todays))
    salon.do(CASHIER, anne, BoughtIn(100))


def test_a_loss_limit_counts_earlier_losses_and_stakes_at_every_table(salon, table, anne):
    spin(bet(table, amount=30), 2)
    salon.do(CLIENT, anne, LimitsSet({"loss": 100}))
    bet(salon.table("roulette").sit(anne), amount=50)
    with refused("loss_limit"):
        bet(table, amount=21)
    bet(table, amount=20)
    assert table.view(1)["moves"] == [{"type": "withdraw"}]
    spin(table, 1)
    bet(table, amount=40)
    with refused("loss_limit"):
        bet(table, amount=1)


def test_a_loss_limit_follows_a_corrected_throw_and_starts_again_with_the_next_day(salon, table, anne):
    salon.do(CLIENT, anne, LimitsSet({"loss": 100}))
    round = spin(bet(table, amount=100), 1)
    salon.do(MANAGER, table.id, RoundCorrected((2,), restate([e for e in salon.events if e.round == round])))
    with refused("loss_limit"):
        bet(table, amount=1)
    salon.wait(DAY)
    bet(table, amount=100)


def test_a_player_may_tighten_their_own_limits_and_only_a_manager_loosen_them(salon, anne):
    salon.do(OWNER, "tok_anne", TokenIssued("player", anne))
    salon.do("tok_anne", anne, LimitsSet({"loss": 100, "buy_in": 5}))
    (event,) = salon.do("tok_anne", anne, LimitsSet({"loss": 0}))
    assert (event.data.was, event.data.limits) == ({"buy_in": 5, "loss": 100}, {"buy_in": 5, "loss": 0})
    for by in ("tok_anne", CLIENT, CASHIER):
        for looser in (1, None):
            with refused("forbidden"):
                salon.do(by, anne, LimitsSet({"loss": looser}))
    salon.do(MANAGER, anne, LimitsSet({"loss": None}))
    for command in (LimitsSet({"loss": 0}), SelfExcluded(1)):
        with refused("forbidden"):
            salon.do("tok_anne", salon.player(), command)


@pytest.mark.parametrize(("command", "code"), [(Barred(), "player_barred"), (SelfExcluded(7), "self_excluded")])
def test_a_bar_stops_new_play_but_never_a_live_round_or_a_cash_out(salon, table, anne, command, code):
    bet(table)
    salon.do(MANAGER, anne, command)
    elsewhere = salon.table("roulette")
    for attempt in (lambda: bet(table), lambda: elsewhere.sit(anne), lambda: salon.do(CASHIER, anne, BoughtIn(1))):
        with refused(code):
            attempt()
    spin(table, 0)
    table.move(1, {"type": "reclaim", "kind": "red"})
    assert table.view(1)["moves"] == []
    salon.do(CASHIER, anne, CashedOut(995))
    salon.do(MANAGER, "house", GuestsToppedUp(100))
    assert salon.balance(anne) == 0


def test_a_manager_lifts_a_bar(salon, table, anne):
    with refused("forbidden"):
        salon.do(CASHIER, anne, Barred())
    salon.do(MANAGER, anne, Barred())
    salon.do(MANAGER, anne, Unbarred())
    assert bet(table).round.staked == 10


def test_nobody_lifts_or_shortens_a_self_exclusion_and_it_ends_by_itself(salon, table, anne):
    salon.do(CLIENT, anne, SelfExcluded(7))
    with refused("not_barred"):
        salon.do(OWNER, anne, Unbarred())
    with refused("exclusion_stands"):
        salon.do(OWNER, anne, SelfExcluded(6))
    salon.wait(7 * DAY - 1)
    with refused("self_excluded"):
        bet(table)
    salon.wait(1)
    bet(table)
