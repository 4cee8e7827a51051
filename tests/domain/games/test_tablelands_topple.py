import pytest

from tests.domain.games.cards.rigging import rig, seen, turn
from tests.domain.games.kruth import DRAW, PASS, cards, counts, dealt, public_log
from tests.salon import Salon, refused

WATERS = "deceit/water kings/water fate/water truth/water life/water"
NO_WATER_OR_DEATH = "deceit/stone kings/stone fate/stone truth/stone deceit/sun"


def topple(*hands, top, then="", **options):
    return dealt("tablelands_topple", *hands, then=f"{top} {then}", hand=5, **options)


def discard(card):
    return {"type": "discard", "card": cards(card)[0]}


def antes(table, played):
    """The ante after each of these discards, by whoever is to move."""
    return [seen(table.move(turn(table), discard(card)))["ante"] for card in played.split()]


@pytest.mark.parametrize(
    ("players", "options", "each"),
    [(2, {}, 10), (3, {}, 5), (4, {}, 5), (2, {"hand": 5}, 5), (2, {"hand": 10}, 10), (4, {"hand": 5}, 5)],
)
def test_two_players_get_ten_cards_unless_the_table_says_five_and_one_is_turned_up(players, options, each):
    table = Salon().table("tablelands_topple", players, **options).enter_all().deal()
    assert counts(table) == [each] * players
    assert seen(table)["stock"] == 24 - players * each - 1
    assert table.told("cards.turned_up")[0].cards == (seen(table)["top"],)


@pytest.mark.parametrize(("hand", "seats"), [(10, 2), (5, 4), (None, 4)])
def test_a_table_seats_no_more_than_the_deck_can_deal_to(hand, seats):
    table = Salon().table("tablelands_topple", seats, hand=hand)
    with refused("table_full"):
        table.sit(table.salon.player())


@pytest.mark.parametrize("hand", [0, 7, 15])
def test_a_hand_is_five_or_ten(hand):
    with refused("invalid_request"):
        Salon().table("tablelands_topple", hand=hand)


def test_a_discard_has_the_top_cards_mood_or_element_and_the_default_is_the_lowest():
    table = topple(
        "life/sun fate/wind fate/water kings/stone death/wind", WATERS.replace("fate", "death"), top="fate/sun"
    )
    assert table.view(1)["moves"] == [discard("fate/water"), discard("fate/wind"), discard("life/sun")]
    with refused("card_does_not_fit"):
        table.move(1, discard("kings/stone"))
    with refused("card_not_held"):
        table.move(1, discard("truth/sun"))
    assert seen(table.time_out())["top"] == "fate_of_water"


@pytest.mark.parametrize("move", [DRAW, PASS])
def test_a_player_who_can_discard_must(move):
    with refused("must_discard"):
        topple(WATERS, NO_WATER_OR_DEATH, top="death/water").move(1, move)


def test_a_player_with_no_fit_draws_one_unseen_and_their_turn_ends_even_if_it_fits():
    table = topple(NO_WATER_OR_DEATH, WATERS, top="death/water", then="death/wind")
    assert table.view(1)["moves"] == [DRAW]
    with refused("must_draw"):
        table.move(1, PASS)
    table.move(1, DRAW)
    assert (counts(table), turn(table)) == ([6, 5], 2)
    assert "death_of_wind" in seen(table, 1)["hand"]
    assert "death_of_wind" not in str([table.view(2), table.view(), public_log(table)])


def test_life_on_death_raises_the_ante_by_five():
    table = topple(WATERS, NO_WATER_OR_DEATH, top="death/water")
    assert seen(table)["ante"] == 0
    assert antes(table, "life/water") == [5]
    assert [(told.ante, told.by) for told in table.told("tablelands_topple.ante_changed")] == [(5, 5)]


def test_a_change_of_element_leaves_the_ante_alone():
    assert antes(topple(WATERS, NO_WATER_OR_DEATH, top="death/water"), "fate/water fate/stone") == [3, 3]


def test_a_lower_card_lowers_the_ante_by_the_difference_but_never_below_nothing():
    table = topple(
        "life/sun death/sun life/wind truth/wind fate/wind",
        "truth/sun deceit/sun life/water truth/water fate/water",
        top="fate/sun",
    )
    assert antes(table, "life/sun truth/sun death/sun deceit/sun") == [2, 1, 0, 1]


def four_laps(last, **options):
    """Three players go round on single moods, with an ante of 3 after Fate, until seat 1 goes out with `last`."""
    table = topple(
        f"death/stone deceit/wind kings/stone fate/wind {last}",
        "death/sun deceit/sun kings/sun fate/sun life/sun",
        "death/wind deceit/stone kings/wind fate/stone truth/sun",
        top="death/water",
        **options,
    )
    antes(table, "death/stone death/sun death/wind deceit/wind deceit/sun deceit/stone")
    antes(table, "kings/stone kings/sun kings/wind fate/wind fate/sun fate/stone")
    return table


def test_the_first_out_wins_and_each_loser_pays_the_final_ante():
    assert four_laps("truth/stone", stake=2).move(1, discard("truth/stone")).nets == [16, -8, -8]


def test_at_five_coins_a_point_25_is_held_and_nobody_loses_more():
    table = four_laps("life/stone", stake=5)
    assert table.salon.balance(table.players[2]) == 1000 - 25
    assert table.move(1, discard("life/stone")).nets == [50, -25, -25]


def test_what_is_held_beyond_the_ante_comes_back_and_is_not_raked():
    table = four_laps("fate/water", stake=10, rake=1000).move(1, discard("fate/water"))
    assert [table.salon.balance(player) for player in table.players.values()] == [1054, 970, 970]


def stock_drawn_dry():
    """Seat 4 has all the waters. The others have drawn the stock, three Deaths, and seat 4 has played Life of Water."""
    table = topple(
        NO_WATER_OR_DEATH,
        "kings/sun fate/sun truth/sun deceit/wind kings/wind",
        "fate/wind truth/wind life/stone life/sun life/wind",
        WATERS,
        top="death/water",
    )
    return table.move(1, DRAW).move(2, DRAW).move(3, DRAW).move(4, discard("life/water"))


def test_an_empty_stock_is_made_anew_from_all_the_discards_but_the_top_card():
    table = stock_drawn_dry()
    assert (seen(table)["stock"], seen(table)["discards"]) == (0, cards("death/water"))
    table.move(1, DRAW)
    assert table.told("draw.shuffled")[-1].cards == ("death_of_water",)
    assert "death_of_water" in seen(table, 1)["hand"]
    assert (seen(table)["top"], seen(table)["discards"]) == ("life_of_water", [])


def test_with_nothing_to_draw_the_turn_passes():
    table = stock_drawn_dry().move(1, DRAW)
    assert table.view(2)["moves"] == [PASS]
    with refused("nothing_to_draw"):
        table.move(2, DRAW)
    table.move(2, PASS)
    assert (counts(table), turn(table)) == ([7, 6, 6, 4], 3)


def test_after_500_turns_the_fewest_cards_win():
    table = rig(topple(WATERS, NO_WATER_OR_DEATH, top="death/water"), turns=498)
    assert seen(table.move(1, discard("life/water")))["turns_left"] == 1
    assert table.move(2, DRAW).nets == [5, -5]


def test_after_500_turns_equals_share():
    third = "kings/sun fate/sun truth/sun deceit/wind kings/wind"
    table = rig(topple(WATERS, NO_WATER_OR_DEATH, third, top="death/water"), turns=498)
    # The ante is 3, and seat 3 pays it; the odd coin goes to the dealer's left.
    assert table.move(1, discard("fate/water")).move(2, discard("fate/stone")).nets == [2, 1, -3]
