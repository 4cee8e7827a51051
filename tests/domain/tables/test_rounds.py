import pytest

from bryony_domain import rules
from bryony_domain.house.cage import BoughtIn, CashedOut, GiftGiven
from bryony_domain.ledger.accounts import MAX_AMOUNT, MAX_BALANCE
from bryony_domain.tables.banks import Credited, Filled
from bryony_domain.tables.pit import TableChanged
from bryony_domain.tables.round_events import RoundStarted
from tests.salon import CASHIER, MANAGER, Salon, refused

RED = {"type": "bet", "kind": "red", "amount": 1}


def test_the_betting_timer_starts_with_the_first_stake_and_is_not_put_back_by_the_next():
    table = Salon().table("roulette", 2, betting_seconds=30)
    table.salon.wait(100)
    assert table.view()["deadline"] is None
    table.move(1, RED).salon.wait(10)
    assert table.move(2, RED).view()["deadline"] == "2026-12-21T20:02:10.000000Z"
    with refused("not_due"):
        table.salon.do("timer", table.id, RoundStarted())


def test_a_prisoner_starts_the_betting_timer():
    table = Salon().table("roulette", 1, betting_seconds=30).move(1, RED).load([0]).deal()
    assert table.move(1, {"type": "imprison", "kind": "red"}).view()["deadline"] == "2026-12-21T20:00:30.000000Z"


def test_the_betting_timer_voids_a_round_that_too_few_have_entered():
    table = Salon().table("knucklebones", 2, stake=5).move(1, {"type": "enter"}).time_out()
    assert [voided.cause for voided in table.told("round.voided")] == ["not_enough_players"]
    assert table.salon.balance(table.players[1]) == 1000


@pytest.mark.parametrize("dealt", [False, True])
def test_the_results_of_a_void_say_who_is_a_house_player(dealt):
    table = Salon().table("knucklebones", 1)
    table.sit(table.salon.player(house=True)).enter_all()
    if dealt:
        table.deal()
    (voided,) = table.void().told("round.voided")
    assert [result.house for result in voided.results] == [False, True]


def test_nobody_can_deal_to_an_empty_table():
    with refused("not_enough_players"):
        Salon().table("roulette", 1).deal()


def test_auto_deal_waits_for_everyone_seated():
    table = Salon().table("roulette", 2, auto_deal=True).load([1]).move(1, RED).move(1, RED)
    assert table.told("round.started") == []
    assert table.move(2, RED).nets == [2, 1]


def test_a_seat_is_freed_after_its_idle_rounds_in_a_row():
    table = Salon().table("roulette", 2, idle_rounds=2).load([1], [1], [1], [1])
    table.move(1, RED).deal().move(1, RED).move(2, RED).deal().move(1, RED).deal()
    assert len(table.view()["seats"]) == 2
    assert [seat["seat"] for seat in table.move(1, RED).deal().view()["seats"]] == [1]


def test_a_player_who_sits_down_during_play_has_not_sat_that_round_out():
    table = Salon().table("whiras_luck", 2, idle_rounds=1).enter_all().deal()
    table.sit(table.salon.player())
    assert len(table.move(1, {"type": "keep"}).move(2, {"type": "keep"}).view()["seats"]) == 3


def test_nobody_has_sat_out_a_round_that_staff_ended_while_betting_was_open():
    table = Salon().table("merelon", 2, idle_rounds=1).void()
    table.salon.do(MANAGER, table.id, TableChanged({"stake": 2}))
    assert [voided.cause for voided in table.told("round.voided")] == ["staff", "options_changed"]
    assert len(table.view()["seats"]) == 2


def test_a_player_who_lets_the_betting_timer_void_a_round_has_sat_it_out():
    table = Salon().table("merelon", 2, idle_rounds=1).move(2, {"type": "enter"}).time_out()
    assert [seat["seat"] for seat in table.view()["seats"]] == [2]


def test_after_500_moves_a_player_can_only_withdraw():
    table = Salon().table("roulette", 2)
    for _ in range(500):
        table.move(1, RED)
    with refused("too_many_moves"):
        table.move(1, RED)
    assert table.view(1)["moves"] == [{"type": "withdraw"}]
    assert table.move(1, {"type": "withdraw"}).move(2, RED).view(1)["moves"] == []


def test_a_player_is_away_after_two_automatic_moves_until_they_come_back():
    table = Salon().table("merelon", 2).enter_all().deal()
    for _ in range(2):
        table.time_out().move(2, table.view(2)["moves"][0])
    assert (table.view()["away"], table.view()["step"]) == ([table.players[1]], 5)
    assert table.view(1)["moves"] == [{"type": "back"}]
    table.move(1, {"type": "back"}).move(2, table.view(2)["moves"][0])
    assert (table.view()["away"], table.view()["to_move"]) == ([], [table.players[1]])


def test_the_last_player_deals_first_and_then_the_deal_moves_left():
    table = Salon().table("knucklebones", 3)
    for _ in range(3):
        table.enter_all().deal().void()
    assert [started.dealer for started in table.told("round.started")] == [3, 1, 2]


def test_no_account_can_be_overdrawn():
    salon = Salon(vault=100)
    player, table = salon.player(10), salon.table("roulette", bank=60)
    size = salon.books.position
    for actor, stream, command in (
        (CASHIER, player, CashedOut(11)),
        (MANAGER, player, GiftGiven(41)),
        (MANAGER, table.id, Filled(41)),
        (MANAGER, table.id, Credited(61, "bank")),
        (MANAGER, table.id, Credited(1, "rake")),
    ):
        with refused("insufficient_funds"):
            salon.do(actor, stream, command)
    assert (salon.books.position, salon.balance(player), salon.books.balance("vault")) == (size, 10, 40)


def test_no_balance_passes_what_javascript_reads_exactly():
    salon = Salon(vault=0)
    player = salon.player(MAX_BALANCE % MAX_AMOUNT)
    for _ in range(MAX_BALANCE // MAX_AMOUNT):
        salon.do(CASHIER, player, BoughtIn(MAX_AMOUNT))
    with refused("balance_limit"):
        salon.player(1)
    assert salon.balance(player) == 2**53 - 1


def test_an_event_is_one_line_to_any_reader_and_reads_back_as_it_was():
    table = Salon().table("roulette", 1).move(1, RED, seed="a\nb\u2028c\x85d")
    for event in table.salon.events:
        line = rules.encode(event)
        assert (len(line.decode().splitlines()), rules.decode(line)) == (1, event)
