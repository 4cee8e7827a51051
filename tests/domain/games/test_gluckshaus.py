from fractions import Fraction
from itertools import product
from random import Random

import pytest

from bryony_domain.edge.tally import tallies
from bryony_domain.games.contract import Start, Throw
from bryony_domain.games.gluckshaus import GAME, GluckshausOptions
from tests.salon import Salon, cases, refused


def gluckshaus(players=2, **options):
    return Salon().table("gluckshaus", players, chance="recorded", **options).enter_all().deal()


def throw(table, *totals):
    for total in totals:
        table.record_throw(total // 2, total - total // 2)
    return table


def position(table):
    state = table.view()["state"]
    return [purse["pieces"] for purse in state["purses"]], state["rooms"], state["dowry"]


def whole(table):
    return next(tally for grouping, _, tally in tallies(table.settled) if grouping == "table")


@pytest.mark.parametrize("case", cases("gluckshaus"))
@pytest.mark.parametrize("stake", [1, 7])
def test_the_worked_cases_come_out_exactly(case, stake):
    table = throw(gluckshaus(case["players"], purse=case["purse"], stake=stake), *case["totals"])
    assert table.nets == [pieces * stake for pieces in case["nets"]]
    assert table.salon.books.balance(f"rake:{table.id}") == case["totals"].count(4) * stake


@pytest.mark.parametrize("room", [3, 5, 6, 8, 9, 10, 11])
def test_a_room_takes_a_piece_when_empty_and_gives_it_when_full(room):
    table = gluckshaus()
    assert position(throw(table, room)) == ([9, 10], [room], 0)
    assert position(throw(table, room)) == ([9, 11], [], 0)


def test_the_dowry_piles_up():
    assert position(throw(gluckshaus(), 7, 7, 7)) == ([8, 9], [], 3)


def test_the_lucky_pig_takes_all_but_the_dowry():
    assert position(throw(gluckshaus(), 7, 3, 11, 2)) == ([8, 11], [], 1)


def test_the_king_takes_everything():
    table = throw(gluckshaus(), 7, 3, 11, 12)
    assert position(table) == ([8, 12], [], 0)
    assert table.view()["state"]["last"] == {"seat": 2, "faces": [6, 6], "happened": "king", "pieces": 3}


def test_without_room_four_a_four_does_nothing_and_the_house_expects_nothing():
    table = throw(gluckshaus(purse=1, room_four=False), 4)
    assert position(table) == ([1, 1], [], 0)
    assert throw(table, 5).nets == [1, -1]
    tally = whole(table)
    assert (tally.house_win, tally.expected, tally.variance) == (0, 0, 0)


def test_an_empty_purse_is_out_and_throws_no_more():
    table = throw(gluckshaus(3, purse=1), 2, 7, 2)
    assert [fact.seat for fact in table.told("gluckshaus.went_out")] == [2]
    assert throw(table, 2).view()["awaiting"]["player"] == table.players[3]


def test_after_2000_throws_those_still_in_keep_their_purses_and_share_the_board():
    table = throw(gluckshaus(3, purse=2, stake=5), 7, 12, 2, 7, 2, 7)
    assert position(table) == ([0, 3, 1], [], 2)
    throw(table, *[2] * 1993)
    assert table.view()["state"]["throws_left"] == 1
    assert throw(table, 2).nets == [-10, 10, 0]


def test_an_odd_coin_of_a_shared_board_goes_to_the_dealers_left():
    assert throw(gluckshaus(purse=2, stake=5), 2, 7, *[2] * 1998).nets == [3, -3]


def test_entering_holds_the_whole_purse():
    table = Salon().table("gluckshaus", 1, coins=29, purse=10, stake=3)
    with refused("insufficient_funds"):
        table.move(1, {"type": "enter"})


def test_the_game_is_never_raked():
    with refused("invalid_request"):
        Salon().table("gluckshaus", rake=100)


def test_over_all_36_throws_the_house_wins_a_twelfth_of_a_piece_with_variance_11_in_144():
    won = []
    for faces in product(range(1, 7), repeat=2):
        table = gluckshaus(purse=1).record_throw(*faces)
        if table.round.phase == "playing":
            throw(table, 7)
        won.append(whole(table).house_win)
    mean = Fraction(sum(won), 36)
    assert (mean, Fraction(sum(coins**2 for coins in won), 36) - mean**2) == (Fraction(1, 12), Fraction(11, 144))


def test_the_edge_accounts_count_every_throw_and_take_the_purses_as_turnover():
    tally = whole(throw(gluckshaus(purse=2, stake=5), 8, 4, 9))
    assert (tally.turnover, tally.house_win, tally.rake) == (20, 5, 0)
    assert Fraction(tally.expected, GAME.scale) == 3 * Fraction(5, 12)
    assert Fraction(tally.variance, GAME.scale**2) == 3 * 25 * Fraction(11, 144)


@pytest.mark.parametrize(("players", "share"), [(2, 1 / 5), (8, 1 / 2)])
def test_room_four_is_as_dear_as_the_games_page_warns(players, share):
    random, games, taken = Random(players), 300, 0
    for _ in range(games):
        state = GAME.start(GluckshausOptions(), Start(tuple(range(1, players + 1)), ()))
        while isinstance(end := GAME.awaits(state), Throw):
            state = GAME.thrown(state, tuple(random.choices(range(1, 7), k=2)), lambda fact: None)
        taken += sum(item.fee for (item,) in end.items.values())
    assert taken / (games * players * 10) == pytest.approx(share, abs=0.04)
