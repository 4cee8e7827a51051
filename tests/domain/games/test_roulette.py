from collections import Counter
from fractions import Fraction
from random import Random

import pytest

from bryony_domain.edge.tally import tallies
from bryony_domain.games.roulette_mat import SPOTS
from bryony_domain.tables.banks import Credited
from bryony_domain.tables.table import SeatFreed, SeatTaken
from tests.salon import CLIENT, MANAGER, Salon, cases, refused

RED = {1, 3, 5, 7, 9, 12, 14, 16, 18, 19, 21, 23, 25, 27, 30, 32, 34, 36}


def roulette(players=1, **options):
    return Salon().table("roulette", players, **options)


def bet(table, kind, amount, numbers=None, seat=1):
    return table.move(seat, {"type": "bet", "kind": kind, "amount": amount} | ({"numbers": numbers} if numbers else {}))


def spin(table, pocket):
    return table.load([pocket]).deal()


def imprison(table, kind, amount):
    return spin(bet(table, kind, amount), 0).move(1, {"type": "imprison", "kind": kind})


def reclaim_all(table):
    while table.round.phase == "playing":
        table.move(1, table.view(1)["moves"][0])
    return table


def moments(table):
    (whole,) = (tally for grouping, _, tally in tallies(table.settled) if grouping == "table")
    return Fraction(whole.expected, 37), Fraction(whole.variance, 37**2)


@pytest.mark.parametrize("case", cases("roulette"))
def test_the_worked_cases_come_out_exactly(case):
    table = roulette()
    for prisoner in case.get("prisoners", []):
        imprison(table, **prisoner)
    for placed in case["bets"]:
        bet(table, **placed)
    reclaim_all(spin(table, case["pocket"]))
    assert [item.net for item in table.settled.results[0].items if not item.prisoner] == case["nets"]
    assert moments(table) == (Fraction(case["expected_win"]), Fraction(case["variance"]))


def test_the_mat_has_every_spot_once():
    kinds = Counter(move["kind"] for move in roulette().view(1)["moves"])
    assert [kinds.pop(kind) for kind in ("straight", "split", "street", "corner", "line")] == [37, 57, 12, 22, 11]
    assert list(kinds.values()) == [1] * 12


def test_every_bet_gives_the_house_one_part_in_37_and_even_money_one_in_74():
    table = roulette(coins=10**6, min_bet=2)
    offers, won = table.view(1)["moves"], Counter()
    for pocket in range(37):
        for offer in offers:
            table.move(1, offer)
        for item in reclaim_all(spin(table, pocket)).settled.results[0].items:
            won[item.bet, item.numbers] -= item.net
    assert len(won) == 151
    for (kind, _), coins in won.items():
        even_money = kind in ("red", "black", "even", "odd", "low", "high")
        assert Fraction(coins, 37 * 2) == (Fraction(1, 74) if even_money else Fraction(1, 37))


def test_a_player_who_always_chooses_prison_gives_up_19_in_1369():
    table, lost = roulette(), Fraction()
    for pocket in range(1, 37):
        lost -= Fraction(spin(bet(table, "red", 1), pocket).nets[0], 37)
    for pocket in range(37):
        lost -= Fraction(spin(imprison(table, "red", 1), pocket).nets[0], 37 * 37)
    assert lost == Fraction(19, 1369)


@pytest.mark.parametrize(
    ("kind", "pockets"),
    [
        ("red", RED),
        ("black", set(range(1, 37)) - RED),
        ("even", range(2, 37, 2)),
        ("odd", range(1, 37, 2)),
        ("low", range(1, 19)),
        ("high", range(19, 37)),
        ("first_dozen", range(1, 13)),
        ("middle_dozen", range(13, 25)),
        ("last_dozen", range(25, 37)),
        ("first_column", range(1, 35, 3)),
        ("middle_column", range(2, 36, 3)),
        ("last_column", range(3, 37, 3)),
    ],
)
def test_an_outside_bet_wins_on_its_own_pockets_alone(kind, pockets):
    table = roulette()
    assert {pocket for pocket in range(37) if reclaim_all(spin(bet(table, kind, 2), pocket)).nets[0] > 0} == set(
        pockets
    )


@pytest.mark.parametrize(
    ("name", "numbers", "kind"),
    [
        ("EN PLEIN", [7], "straight"),
        ("en_chaval", [20, 17], "split"),
        ("En Cheval", [1, 2], "split"),
        ("Transversale", [4, 5, 6], "street"),
        ("CARRÉ", [1, 2, 4, 5], "corner"),
        ("carre\u0301", [1, 2, 4, 5], "corner"),
        ("carre", [1, 2, 4, 5], "corner"),
        ("sixain", [1, 2, 3, 4, 5, 6], "line"),
        ("Premier Douzaine", None, "first_dozen"),
        ("moyenne-douzaine", None, "middle_dozen"),
        ("Dernière Douzaine", None, "last_dozen"),
        ("Colonne 3", None, "last_column"),
        ("Middle Column", None, "middle_column"),
        ("Rouge", None, "red"),
        ("noir", None, "black"),
        ("Pair", None, "even"),
        ("IMPAIR", None, "odd"),
        ("Manque", None, "low"),
        ("passe", None, "high"),
    ],
)
def test_a_bet_answers_to_its_french_name_in_any_case_with_or_without_accents(name, numbers, kind):
    (wager,) = bet(roulette(), name, 1, numbers).view()["stakes"]
    assert (wager["kind"], wager.get("numbers")) == (kind, numbers and sorted(numbers))


@pytest.mark.parametrize(
    ("kind", "numbers"),
    [
        ("split", [3, 4]),
        ("split", [0, 1]),
        ("split", [5, 5]),
        ("street", [0, 1, 2]),
        ("street", [2, 3, 4]),
        ("corner", [3, 4, 6, 7]),
        ("straight", None),
        ("red", [1]),
    ],
)
def test_numbers_that_are_no_spot_are_refused(kind, numbers):
    with refused("not_on_the_mat"):
        bet(roulette(), kind, 1, numbers)


def test_bets_on_one_spot_add_up_to_one_bet():
    table = bet(bet(roulette(max_bet=7), "red", 3), "rouge", 3)
    with refused("above_max_bet"):
        bet(table, "red", 2)
    assert reclaim_all(spin(table, 0)).nets == [-3]  # Two bets of 3 would have lost 2 each.


def test_a_spot_that_is_full_is_offered_to_others_but_not_to_its_owner():
    table, red = bet(roulette(2, min_bet=2, max_bet=7), "red", 6), {"type": "bet", "kind": "red", "amount": 2}
    assert (red in table.view(1)["moves"], len(table.view(1)["moves"])) == (False, 150 + 1)
    assert (red in table.view(2)["moves"], len(table.view(2)["moves"])) == (True, 151)


def test_a_prisoner_that_wins_goes_home_with_no_winnings():
    table = spin(imprison(roulette(), "red", 10), 12)
    assert (table.nets, table.salon.balance(table.players[1])) == ([0], 1000)


def test_a_second_zero_loses_a_prisoner_with_no_choice():
    table = spin(imprison(roulette(), "red", 10), 0)
    assert (table.nets, table.round.phase) == ([-10], "betting")


def test_a_prisoner_never_merges_with_a_new_bet():
    assert spin(bet(imprison(roulette(), "red", 10), "red", 4), 12).nets == [4]


def test_a_prisoner_cannot_be_withdrawn_and_keeps_its_owner_seated():
    table = bet(imprison(roulette(), "red", 10), "red", 4).move(1, {"type": "withdraw"})
    assert table.salon.books.balance(f"stakes:{table.id}") == 10
    with refused("nothing_staked"):
        table.move(1, {"type": "withdraw"})
    with refused("stake_in_play"):
        table.salon.do(CLIENT, table.id, SeatFreed(table.players[1]))


def test_a_void_passes_prisoners_on_and_refunds_the_rest():
    table = spin(bet(imprison(roulette(), "red", 10), "odd", 6), 0).void()
    assert table.salon.balance(table.players[1]) == 990
    assert spin(table, 2).nets == [-10]


def test_when_time_runs_out_after_zero_every_undecided_bet_is_reclaimed():
    table = spin(bet(bet(bet(roulette(2), "red", 10), "odd", 4), "low", 5, seat=2), 0)
    table.move(1, {"type": "imprison", "kind": "Impair"}, step=1).time_out()
    assert table.nets == [-5, -3]
    assert [moved.automatic for moved in table.told("roulette.reclaimed")] == [True, True]


def test_a_player_left_with_nothing_loses_the_seat_but_a_prisoner_is_something():
    table = imprison(roulette(coins=10), "red", 10)
    assert len(table.view()["seats"]) == 1
    assert spin(table, 2).view()["seats"] == []


def test_coin_in_play_at_another_table_keeps_a_seat():
    table = roulette(coins=10)
    bet(table.salon.table("roulette").sit(table.players[1]), "red", 4)
    assert len(spin(bet(table, "red", 6), 2).view()["seats"]) == 1


@pytest.mark.parametrize(("options", "seats"), [({}, 6), ({"seats": 24}, 24)])
def test_the_table_has_six_seats_unless_given_more(options, seats):
    table = roulette(seats, **options)
    with refused("table_full"):
        table.salon.do(CLIENT, table.id, SeatTaken(table.salon.player()))


def test_the_bank_must_cover_the_worst_pocket_of_all_the_bets_together():
    table = bet(roulette(2, bank=350), "straight", 10, [17])
    with refused("bank_cannot_cover"):
        bet(table, "straight", 1, [17], seat=2)
    assert {"type": "bet", "kind": "black", "amount": 1} not in table.view(2)["moves"]
    bet(table, "straight", 10, [18], seat=2)
    with refused("bank_cannot_cover"):
        table.salon.do(MANAGER, table.id, Credited(1, "bank"))
    assert spin(table, 17).nets == [350, -10]


def test_a_view_offers_just_the_bets_that_a_tight_bank_could_pay():
    table, random = roulette(3, bank=60), Random(1)
    offers, placed = table.view(1)["moves"], {1: [], 2: [], 3: []}

    def gain(move, pocket):
        covered = SPOTS[move["kind"], tuple(move.get("numbers", ()))]
        if pocket in covered:
            return 36 // len(covered) - 1
        return 0 if pocket == 0 and len(covered) == 18 else -1

    def worst(mats):
        return max(sum(max(sum(gain(move, pocket) for move in own), 0) for own in mats) for pocket in range(37))

    for seat in [1, 2, 3] * 4:
        others = [own for other, own in placed.items() if other != seat]
        covered = [offer for offer in offers if worst([*others, [*placed[seat], offer]]) <= 60]
        assert [move for move in table.view(seat)["moves"] if move["type"] == "bet"] == covered
        placed[seat].append(random.choice(covered))
        table.move(seat, placed[seat][-1])
    assert len(covered) < len(offers)


def test_no_withdrawal_can_leave_the_bank_short():
    table = bet(bet(roulette(2, bank=100), "red", 100), "black", 100, seat=2)
    with refused("bank_cannot_cover"):
        bet(table, "red", 1)
    assert spin(table.move(2, {"type": "withdraw"}), 1).nets == [100]
