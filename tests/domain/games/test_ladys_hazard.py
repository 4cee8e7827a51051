from collections import Counter
from fractions import Fraction
from itertools import product

import pytest

from bryony_domain.edge.tally import tallies
from tests.salon import Salon, cases, refused

THROW = {"type": "throw"}
HIGH, LOW, NOTHING = (4, 5, 6), (1, 2, 3), (1, 3, 5)


def point(odd_die):
    return (6, odd_die, 6)


def hazard(*bets, chance="recorded", **options):
    table = Salon().table("ladys_hazard", len(bets), chance=chance, **options)
    for seat, amount in enumerate(bets, 1):
        table.move(seat, {"type": "bet", "amount": amount})
    return table


def thrown(table, *throws):
    table.deal()
    for faces in throws:
        table.record_throw(*faces)
    return table


@pytest.mark.parametrize("case", cases("ladys_hazard"))
def test_the_worked_cases_come_out_exactly(case):
    table = thrown(hazard(*case["bets"], cee_lo=case["cee_lo"]), HIGH)
    (whole,) = (tally for grouping, _, tally in tallies(table.settled) if grouping == "table")
    scale = table.round.game.scale
    assert Fraction(whole.expected, scale) == Fraction(case["expected_win"])
    assert Fraction(whole.variance, scale**2) == Fraction(case["variance"])


def every_throw(table, *before):
    """How many of the 216 throws end the round with each net, and those that do not end it."""
    nets, undecided = Counter(), []
    for faces in product(range(1, 7), repeat=3):
        thrown(table.move(1, {"type": "bet", "amount": 1}), *before, faces)
        if table.round.phase == "betting":
            nets[table.nets[0]] += 1
        else:
            undecided.append((faces, table.view()["awaiting"]["player"]))
            table.void()
    return nets, undecided


@pytest.mark.parametrize(("cee_lo", "edge"), [(False, Fraction(7, 81)), (True, Fraction(2, 81))])
def test_throwing_every_throw_at_a_table_gives_the_edge(cee_lo, edge):
    table = Salon().table("ladys_hazard", 1, chance="recorded", cee_lo=cee_lo)
    at_once, undecided = every_throw(table)
    points = [faces for faces, thrower in undecided if thrower]
    meaningful = at_once.total() + len(points)
    chances = Counter({net: Fraction(ways, meaningful) for net, ways in at_once.items()})
    # The order of the banker's dice is tried above, so one of each set of faces stands for all its orders.
    for banker, orders in Counter(tuple(sorted(faces)) for faces in points).items():
        nets, _ = every_throw(table, banker)
        chances.update({net: Fraction(orders, meaningful) * Fraction(ways, nets.total()) for net, ways in nets.items()})
    assert chances[-1] - chances[1] == edge
    assert (chances[-1], chances[0]) == (Fraction(307, 648) if cee_lo else Fraction(109, 216), Fraction(25, 324))
    assert chances.total() == 1


@pytest.mark.parametrize("faces", [(1, 1, 1), (6, 6, 6), (2, 6, 2), (6, 4, 5)])
@pytest.mark.parametrize("cee_lo", [False, True])
def test_the_bankers_high_throw_wins_every_bet(faces, cee_lo):
    assert thrown(hazard(3, 50, cee_lo=cee_lo), faces).nets == [-3, -50]


@pytest.mark.parametrize("faces", [(6, 1, 6), (3, 1, 2)])
@pytest.mark.parametrize("cee_lo", [False, True])
def test_the_bankers_low_throw_loses_every_bet(faces, cee_lo):
    assert thrown(hazard(3, 50, cee_lo=cee_lo), faces).nets == [3, 50]


def test_a_higher_point_wins_a_lower_loses_and_the_pair_never_counts():
    table = thrown(hazard(10, 20, 30), (5, 5, 3), (1, 1, 4), (6, 6, 2), (1, 3, 1))
    assert table.nets == [10, -20, 0]
    assert table.settled.results[0].items[0].ruling == "point 4 against the banker's point 3"


def test_a_players_high_throw_loses_and_a_low_throw_wins():
    assert thrown(hazard(10, 20), point(3), HIGH, LOW).nets == [-10, 20]


def test_cee_lo_turns_a_players_high_and_low_throws_round():
    assert thrown(hazard(10, 20, cee_lo=True), point(3), HIGH, LOW).nets == [10, -20]


def test_whoever_throws_nothing_throws_again():
    table = thrown(hazard(10, 20), NOTHING)
    assert table.view()["awaiting"] == {"player": None, "of": "die", "count": 3, "faces": [1, 2, 3, 4, 5, 6]}
    table.record_throw(*point(2)).record_throw(*NOTHING)
    assert table.view()["awaiting"]["player"] == table.players[1]
    assert table.view()["state"] == {
        "banker": {"faces": [6, 2, 6], "means": "point", "point": 2},
        "bets": [
            {"seat": 1, "amount": 10, "throw": {"faces": [1, 3, 5], "means": "nothing", "point": None}, "net": None},
            {"seat": 2, "amount": 20, "throw": None, "net": None},
        ],
    }


def test_at_a_seeded_table_the_banker_throws_at_once_and_a_player_by_a_move():
    table = hazard(10, chance="seeded").load(NOTHING, point(4), NOTHING, point(5)).deal()
    assert (table.round.step, table.view(1)["moves"]) == (2, [THROW])
    assert table.move(1, THROW).move(1, THROW).nets == [10]


def test_a_second_bet_adds_to_the_first_within_the_limits():
    table = hazard(10, min_bet=5, max_bet=12).move(1, {"type": "bet", "amount": 2})
    with refused("above_max_bet"):
        table.move(1, {"type": "bet", "amount": 1})
    assert thrown(table, LOW).nets == [12]


def test_the_bank_must_cover_all_the_bets_together():
    table = hazard(60, 30, bank=100)
    with refused("bank_cannot_cover"):
        table.move(2, {"type": "bet", "amount": 11})
    assert thrown(table.move(2, {"type": "bet", "amount": 10}), LOW).nets == [60, 40]
