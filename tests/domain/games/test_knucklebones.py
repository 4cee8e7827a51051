from itertools import combinations_with_replacement, pairwise

import pytest

from bryony_domain.edge.tally import tallies
from tests.salon import Salon, cases, refused

SENIOS = "6444 6443 6433 6441 6333 6331 6411 6311 6111"
NUMBERS = "6664 6663 6644 6661 6643 6633 6641 6631 4443 6611 4433 4441 4333 4431 4331 4411 3331 4311 3311 4111 3111"
BEST_TO_WORST = [
    ["6431"],
    *([bones] for bones in SENIOS.split()),
    ["6666", "4444", "3333"],
    *([bones] for bones in NUMBERS.split()),
    ["1111"],
]


def knucklebones(*throws, players=None, **options):
    table = Salon().table("knucklebones", players or len(throws), chance="recorded", **options).enter_all().deal()
    for bones in throws:
        table.record_throw(*map(int, bones))
    return table


@pytest.mark.parametrize("case", cases("knucklebones"))
def test_the_worked_cases_come_out_exactly(case):
    assert knucklebones(*case["throws"], stake=case["stake"], rake=case["rake"]).nets == case["nets"]


def test_all_35_throws_are_ranked():
    listed = [bones for equals in BEST_TO_WORST for bones in equals]
    assert sorted(listed) == sorted(map("".join, combinations_with_replacement("6431", 4)))
    assert len(listed) == 35
    for better, worse in pairwise(BEST_TO_WORST):
        for winner in better:
            for loser in worse:
                assert knucklebones(loser, winner[::-1], players=3).view()["state"]["best"] == [2], (winner, loser)


@pytest.mark.parametrize(
    ("one", "other"), [("6431", "1346"), ("6433", "3364"), ("6666", "3333"), ("4444", "3333"), ("4431", "1344")]
)
def test_equal_throws_share(one, other):
    first, second, third = knucklebones(one, other, "3111", stake=2).nets
    assert first == second == -third // 2 > 0


def test_a_senio_costs_one_more_stake_and_the_dogs_four():
    assert knucklebones("6444", "6111", "1111", "6666", stake=3).nets == [24, -6, -15, -3]


def test_the_lady_doubles_once_and_after_the_penalties_whenever_she_falls():
    assert knucklebones("1111", "6431", "6431", "1111", stake=3).nets == [-30, 30, 30, -30]


def test_entering_holds_ten_stakes_and_the_rest_comes_back():
    table = knucklebones(players=2, stake=7)
    assert table.salon.balance(table.players[1]) == 930
    table.record_throw(3, 1, 1, 1).record_throw(4, 1, 1, 1)
    assert [table.salon.balance(player) for player in table.players.values()] == [993, 1007]


def test_the_rake_is_taken_on_what_the_losers_pay_up_to_its_cap():
    assert knucklebones("6431", "1111", stake=10, rake=550).nets == [95, -100]
    table = knucklebones("6431", "1111", stake=10, rake=550, rake_cap=2)
    assert table.nets == [98, -100]
    (whole,) = (tally for grouping, _, tally in tallies(table.settled) if grouping == "table")
    assert (whole.turnover, whole.house_win, whole.rake, whole.expected, whole.variance) == (120, 2, 2, 2, 0)


def test_the_view_shows_the_pot_as_it_stands():
    assert knucklebones("6111", "6431", players=3, stake=5).view()["state"] == {
        "players": [
            {"seat": 1, "put_in": 20, "faces": [6, 1, 1, 1], "name": "senio"},
            {"seat": 2, "put_in": 10, "faces": [6, 4, 3, 1], "name": "lady"},
            {"seat": 3, "put_in": 10, "faces": None, "name": None},
        ],
        "best": [2],
        "doubled": True,
        "pot": 40,
    }


@pytest.mark.parametrize("bones", ["6432", "6543", "643", "64311"])
def test_a_dealer_cannot_record_what_four_tali_cannot_show(bones):
    with refused("impossible_throw"):
        knucklebones(bones, players=2)


def test_the_next_round_starts_one_seat_on():
    table = knucklebones("6666", "3333", "3111").enter_all().deal()
    assert table.view()["awaiting"]["player"] == table.players[2]
