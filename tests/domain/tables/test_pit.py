import msgspec
import pytest

from bryony_domain.core.times import later
from bryony_domain.games.catalogue import GAMES
from bryony_domain.games.contract import Withdraw
from bryony_domain.tables.banks import Filled
from bryony_domain.tables.clocks import ClocksStarted, ClocksStopped
from bryony_domain.tables.pit import GameSwitched, TableChanged, TableClosing, TablePaused, TableReopened, TableResumed
from bryony_domain.tables.round_events import Moved, RoundStarted, RoundVoided, Thrown
from bryony_domain.tables.table import SeatFreed, SeatTaken, Table
from bryony_domain.tables.timers import deadline, on_timeout
from bryony_domain.tables.view import view
from tests.domain.audited import bet, spin
from tests.forgery import Log, judge, play_out
from tests.salon import DEALER, MANAGER, OWNER, refused


@pytest.fixture
def table(salon):
    return salon.table("roulette", 2, chance="recorded", bank=5000)


def tell(table, command):
    return table.salon.do(MANAGER, table.id, command)


def test_a_paused_table_takes_no_stakes_but_plays_out_those_it_has(table):
    tell(bet(table), TablePaused())
    with refused("table_paused"):
        bet(table, 2)
    assert table.view(1)["moves"] == [{"type": "withdraw"}]
    spin(table, 1)
    assert (table.nets, table.view(1)["moves"], table.view()["status"]) == ([10], [], "paused")
    tell(table, TableResumed())
    bet(table, 2)


def test_an_idle_table_closes_at_once_and_its_coin_goes_to_the_vault(salon, table):
    spin(bet(table), 2)
    vault = salon.books.balance("vault")
    tell(table, TableClosing())
    assert table.id not in salon.books.rounds
    assert salon.books.balance("vault") == vault + 5010
    seen = view(salon.books, table.record, None, table.players[1])
    assert (seen.phase, seen.round, seen.seats, seen.moves) == ("closed", None, [], [])
    assert salon.close_day().figures.voids == 0


def test_a_closed_table_refuses_everything_but_reopening(salon, table):
    player = table.players[1]
    tell(table, TableClosing())
    closed = (Moved(player, Withdraw()), RoundStarted(), Thrown((1,)), SeatTaken(player), SeatFreed(player), Filled(1))
    for command in (*closed, TablePaused(), TableResumed(), TableClosing()):
        with refused("table_closed"):
            tell(table, command)
    with refused("round_ended"):
        tell(table, RoundVoided("staff"))
    last = table.record.last_round
    tell(table, TableReopened(700))
    assert (table.round.last_round, salon.books.balance(f"bank:{table.id}")) == (last, 700)
    bet(table.sit(player))
    with refused("table_open"):
        tell(table, TableReopened(0))


def test_a_table_stays_open_until_its_round_and_its_prisoners_are_decided(salon, table):
    tell(bet(table), TableClosing())
    spin(table, 0)
    table.move(1, {"type": "imprison", "kind": "red"})
    assert table.record.status == "closing"
    with refused("table_closing"):
        bet(table)
    spin(table, 1)
    assert (table.record.status, salon.balance(table.players[1])) == ("closed", 1000)


def test_a_closing_table_refunds_a_round_that_can_no_longer_find_enough_entrants(salon):
    table = salon.table("knucklebones", 2).enter_all()
    tell(table, TableClosing())
    assert table.record.status == "closing"
    round = table.round.id
    table.move(1, {"type": "withdraw"})
    assert (table.record.status, salon.balance(table.players[2])) == ("closed", 1000)
    assert judge(Log(salon).receipt(round)).sound


def test_a_close_can_be_called_off(table):
    tell(bet(table), TableClosing())
    tell(table, TableResumed())
    spin(table, 1)
    assert table.record.status == "open"


@pytest.mark.parametrize("cause", ["table_closed", "options_changed"])
def test_nobody_can_ask_for_a_void_that_only_the_rules_make(salon, table, cause):
    with refused("forbidden"):
        salon.do(OWNER, table.id, RoundVoided(cause))


def test_new_options_wait_for_the_round_that_has_stakes(table):
    (changed,) = tell(bet(table), TableChanged({"min_bet": 50}, "Salon privé"))
    assert changed.data.was == {"min_bet": 1, "name": "Roulette"}
    spin(bet(table, 2), 1)
    with refused("below_min_bet"):
        bet(table)
    assert table.view()["options"]["betting_seconds"] is None


def test_new_options_apply_at_once_where_nobody_has_entered(table):
    tell(table, TableChanged({"max_bet": 5}))
    with refused("above_max_bet"):
        bet(table)


@pytest.mark.parametrize("game", GAMES)
def test_a_change_states_only_what_changed_even_after_the_table_was_read_back_from_its_row(salon, game):
    table = salon.table(game)
    salon.books.put(msgspec.json.decode(msgspec.json.encode(table.record), type=Table))
    changed, *_ = tell(table, TableChanged({"move_seconds": 5}))
    assert changed.data.was == {"move_seconds": 60}


def test_options_are_checked_together_with_those_that_stay(table):
    tell(table, TableChanged({"max_bet": 5}))
    with refused("invalid_request"):
        tell(table, TableChanged({"min_bet": 6}))


def test_no_player_is_left_in_a_seat_that_the_table_no_longer_has(salon, table):
    with refused("seat_in_use"):
        tell(table, TableChanged({"seats": 1}))
    tell(bet(table), TableChanged({"seats": 2}))
    with refused("table_full"):
        table.sit(salon.player())


def test_a_game_that_is_off_finishes_its_rounds_and_takes_nothing_new(salon, table):
    closed, dice = salon.table("roulette"), salon.table("knucklebones", 2)
    tell(closed, TableClosing())
    bet(table)
    salon.do(MANAGER, "house", GameSwitched("roulette", on=False))
    spin(table, 1)
    assert table.view(1)["moves"] == []
    for attempt in (lambda: bet(table), lambda: salon.table("roulette"), lambda: tell(closed, TableReopened(0))):
        with refused("game_off"):
            attempt()
    dice.enter_all()
    salon.do(MANAGER, "house", GameSwitched("roulette", on=True))
    bet(table)


def test_no_time_runs_out_while_the_clocks_are_stopped_and_then_all_have_a_full_period(salon):
    table = bet(salon.table("roulette", 1))
    round = table.round.id
    salon.wait(59)
    salon.do(MANAGER, "house", ClocksStopped())
    newer = bet(salon.table("roulette", 1))
    salon.wait(600)
    for stopped in (table, newer):
        assert (stopped.view()["deadline"], stopped.view()["clock_stopped"]) == (None, True)
        with refused("not_due"):
            salon.do("timer", stopped.id, on_timeout(stopped.round))
    salon.do(MANAGER, "house", ClocksStarted())
    assert deadline(table.round) == deadline(newer.round) == later(salon.at, 60)
    table.time_out()
    if table.round.id == round:
        play_out(table)
    assert judge(Log(salon).receipt(round)).sound


def test_a_log_verifies_when_the_controls_reach_a_round_whose_hands_are_withheld(salon):
    table = salon.table("liars_dice", 2).enter_all().deal()
    for stream, command in (
        ("house", ClocksStopped()),
        ("house", GameSwitched("liars_dice", on=False)),
        (table.id, TableChanged({"stake": 5})),
        (table.id, TableClosing()),
        ("house", ClocksStarted()),
    ):
        salon.do(MANAGER, stream, command)
    table.move(1, table.view(1)["moves"][0])
    assert Log(salon).verdict().unchecked.live_rounds[0].withheld


def test_a_dealer_has_none_of_these_controls(salon, table):
    for command in (TablePaused(), TableClosing(), TableChanged({}), GameSwitched("roulette", False), ClocksStopped()):
        with refused("forbidden"):
            salon.do(DEALER, table.id, command)
