from collections import Counter

import pytest
from msgspec.structs import replace

from tests.domain.games.cards.rigging import rig, seen, turn
from tests.domain.games.kruth import PASS, cards, counts, dealt, public_log
from tests.salon import Salon, refused

LIFE_PAIR, FATE_PAIR, KINGS_PAIR = "life/wind life/wind", "fate/sun fate/sun", "kings/stone kings/stone"
THREE_EQUAL = "truth/sun truth/sun truth/sun"


def discard(text):
    return {"type": "discard", "cards": cards(text)}


def holding(*sets, players=2, limit=20):
    """Everyone passes until seat 1 has just drawn the last of these cards. The others get Deaths and Deceits."""
    mine = cards(" ".join(sets))
    fillers = iter(cards("death/water death/stone death/sun death/wind deceit/water deceit/stone deceit/sun") * 3)
    top = [card for own in mine for card in (own, *(next(fillers) for _ in range(players - 1)))]
    table = Salon().table("plains_pile_up", players, limit=limit).stack(*top).enter_all().deal()
    while counts(table)[0] < len(mine):
        table.move(turn(table), PASS)
    return table


def drawn_after(*sets, spare="", then_pass=False):
    """How many cards seat 2 draws after seat 1 has discarded these sets."""
    table = holding(*sets, spare)
    before = counts(table)[1]
    for one in sets:
        table.move(1, discard(one))
    if then_pass:
        table.move(1, PASS)
    assert turn(table) == 2
    return counts(table)[1] - before


def test_three_decks_are_shuffled_together():
    (shuffle,) = Salon().table("plains_pile_up", 2).enter_all().deal().told("draw.shuffled")
    assert list(Counter(shuffle.cards).values()) == [3] * 24


def test_each_player_gets_two_cards_and_a_turn_starts_with_a_draw():
    table = Salon().table("plains_pile_up", 3).enter_all().deal()
    assert counts(table) == [3, 2, 2]
    assert counts(table.move(1, PASS)) == [3, 3, 2]


def test_a_fourth_player_has_no_seat():
    table = Salon().table("plains_pile_up", 3)
    with refused("table_full"):
        table.sit(table.salon.player())


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("life/wind", "invalid_request"),
        ("life/wind " * 13, "invalid_request"),
        ("life/wind fate/wind", "not_a_set"),
        ("life/wind life/fire", "unknown_card"),
        ("life/wind fate/wind life/sun", "not_a_set"),
        ("life/wind life/wind", "card_not_held"),
        ("life/wind life/water", "card_not_held"),
    ],
)
def test_a_set_is_two_or_more_held_cards_of_one_mood(text, code):
    table = holding("life/wind life/sun fate/wind")
    with refused(code):
        table.move(1, discard(text))


def test_a_set_may_be_named_in_any_order_and_lies_face_up():
    table = holding("life/wind life/sun fate/wind").move(1, discard("life/wind life/sun"))
    assert seen(table)["discards"] == cards("life/sun life/wind")
    assert "life_of_sun" in public_log(table)
    assert "fate_of_wind" not in str([table.view(2), table.view(), public_log(table)])


def test_a_set_of_mixed_elements_ends_the_turn():
    assert turn(holding("life/wind life/sun", FATE_PAIR).move(1, discard("life/wind life/sun"))) == 2


def test_a_player_who_holds_a_set_may_pass():
    assert turn(holding(THREE_EQUAL).move(1, PASS)) == 2


def test_a_turn_goes_on_after_equal_cards_whether_or_not_another_set_is_held():
    with_a_set, without = (
        holding(LIFE_PAIR, rest).move(1, discard(LIFE_PAIR)) for rest in (FATE_PAIR, "fate/sun kings/sun")
    )
    assert (with_a_set.view(1)["moves"], without.view(1)["moves"]) == ([discard(FATE_PAIR), PASS], [PASS])
    assert with_a_set.view(2) == without.view(2)
    assert public_log(with_a_set) == public_log(without)


def test_a_pair_that_nothing_follows_is_no_combo():
    assert drawn_after(LIFE_PAIR, spare="fate/sun", then_pass=True) == 1
    assert drawn_after("life/wind life/sun", spare="fate/sun") == 1


def test_equal_cards_followed_by_any_set_are_a_combo():
    assert drawn_after(LIFE_PAIR, "fate/sun fate/wind") == 2
    assert drawn_after(LIFE_PAIR, FATE_PAIR, then_pass=True) == 2


def test_after_three_combos_of_pairs_the_next_player_draws_four():
    assert drawn_after(LIFE_PAIR, FATE_PAIR, KINGS_PAIR, "truth/sun truth/wind") == 4


def test_a_set_of_more_than_two_costs_one_card_however_large():
    assert drawn_after("life/wind life/wind life/sun") == 2
    assert drawn_after("life/wind life/wind life/sun life/sun life/water") == 2


def test_three_equal_cards_cost_two_one_as_a_combo_and_one_for_their_number():
    assert drawn_after(THREE_EQUAL, then_pass=True) == 3


def test_three_equal_cards_inside_a_mixed_set_are_no_combo():
    assert drawn_after(f"{THREE_EQUAL} truth/wind") == 2


def test_one_set_is_at_most_one_combo():
    assert drawn_after(THREE_EQUAL, "life/wind life/sun") == 3


def test_the_view_and_the_log_account_for_a_penalty_which_is_drawn_only_once():
    table = holding(LIFE_PAIR, THREE_EQUAL, players=3).move(1, discard(LIFE_PAIR)).move(1, discard(THREE_EQUAL))
    assert (seen(table)["laid"], seen(table)["penalty"]) == ([cards(LIFE_PAIR), cards(THREE_EQUAL)], 3)
    assert counts(table) == [0, 4, 4]
    assert counts(table.move(1, PASS).move(2, PASS)) == [0, 8, 5]
    assert [(told.seat, told.combos, told.large_sets) for told in table.told("plains_pile_up.penalised")] == [(2, 2, 1)]


@pytest.mark.parametrize(("options", "limit"), [({}, 10), ({"limit": 6}, 6)])
def test_a_player_whose_draw_brings_them_to_the_limit_is_out_and_the_last_in_takes_the_pot(options, limit):
    table = Salon().table("plains_pile_up", 2, stake=7, **options).enter_all().deal()
    for _ in range(limit - 3):
        table.move(1, PASS).move(2, PASS)
    assert [(out.seat, out.held) for out in table.told("plains_pile_up.went_out")] == [(1, limit)]
    assert table.nets == [-7, 7]


@pytest.mark.parametrize("limit", [5, 21])
def test_the_limit_is_from_6_to_20(limit):
    with refused("invalid_request"):
        Salon().table("plains_pile_up", limit=limit)


def second_seat_buried():
    """Seat 2, holding four, draws one and a penalty of three, against a limit of six."""
    table = holding(LIFE_PAIR, THREE_EQUAL, players=3, limit=6)
    return table.move(1, discard(LIFE_PAIR)).move(1, discard(THREE_EQUAL)).move(1, PASS)


def test_a_penalty_is_not_passed_on_by_a_player_whom_it_puts_out():
    table = second_seat_buried()
    assert (counts(table), turn(table)) == ([0, 0, 5], 3)
    assert [player["out"] for player in seen(table)["players"]] == [False, True, False]


def test_the_hand_of_a_player_who_is_out_joins_the_discards_face_down():
    table = second_seat_buried()
    assert (len(seen(table)["discards"]), seen(table)["face_down"]) == (5, 8)
    assert "death_of" not in str([table.view(1), table.view(), public_log(table)])


def test_a_penalty_falls_on_the_next_player_still_in():
    table = rig(holding(THREE_EQUAL, players=3), still_in=(1, 3))
    assert counts(table.move(1, discard(THREE_EQUAL)).move(1, PASS)) == [0, 2, 5]


def test_a_draw_that_empties_the_stock_is_finished_from_the_shuffled_discards_before_the_limit_is_checked():
    table = holding(LIFE_PAIR, THREE_EQUAL, players=3, limit=6)
    pack = table.round.state.pack
    rig(table, pack=replace(pack, stock=pack.stock[:2]))
    table.move(1, discard(LIFE_PAIR)).move(1, discard(THREE_EQUAL)).move(1, PASS)
    assert sorted(table.told("draw.shuffled")[-1].cards) == cards(f"{LIFE_PAIR} {THREE_EQUAL}")
    assert [out.held for out in table.told("plains_pile_up.went_out")] == [8]
    assert (seen(table)["stock"], seen(table)["discards"], seen(table)["face_down"]) == (2, [], 8)


def test_the_limit_falls_by_one_after_every_ten_turns_each():
    table = Salon().table("plains_pile_up", 3, limit=20).enter_all().deal()
    limits = []
    while len(limits) < 3 * 21:
        seat = turn(table)
        limits.append(seen(table)["limit"])
        while turn(table) == seat:
            table.move(seat, table.view(seat)["moves"][0])
    assert limits == [20] * 30 + [19] * 30 + [18] * 3
    assert [fell.limit for fell in table.told("plains_pile_up.limit_fell")] == [19, 18]


def test_the_limit_still_falls_once_the_dealers_left_is_out():
    table = rig(Salon().table("plains_pile_up", 3).enter_all().deal(), still_in=(2, 3), to_move=2, turn=10)
    assert seen(table.move(2, PASS))["limit"] == 10
    assert seen(table.move(3, PASS))["limit"] == 9


def test_a_player_whom_the_limit_falls_onto_is_out_only_after_their_own_draw():
    table = Salon().table("plains_pile_up", 2, limit=6).enter_all().deal()
    table.move(1, PASS).move(2, PASS).move(1, PASS).move(2, PASS).move(1, PASS)
    assert counts(table) == [5, 5]
    rig(table, turn=10).move(2, PASS)
    assert [(out.seat, out.held, out.limit) for out in table.told("plains_pile_up.went_out")] == [(1, 6, 5)]
    assert table.nets == [-1, 1]


def test_every_set_is_listed_once_the_largest_first_and_then_the_lowest():
    table = holding("life/wind life/wind life/sun fate/sun fate/water")
    assert table.view(1)["moves"] == [
        discard("life/sun life/wind life/wind"),
        discard("fate/water fate/sun"),
        discard("life/sun life/wind"),
        discard(LIFE_PAIR),
        PASS,
    ]


def test_the_default_discards_for_as_long_as_allowed():
    table = holding(LIFE_PAIR, FATE_PAIR, THREE_EQUAL).time_out().time_out()
    played = [list(moved.move.cards) for moved in table.told("plains_pile_up.discarded")]
    assert played == [cards(THREE_EQUAL), cards(FATE_PAIR), cards(LIFE_PAIR)]
    assert turn(table) == 2


def test_the_default_with_no_set_is_to_pass():
    table = dealt("plains_pile_up", "life/wind fate/sun", "kings/sun death/sun", then="truth/sun").time_out()
    assert counts(table) == [3, 3]
