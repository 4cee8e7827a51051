import pytest

from tests.domain.games.cards.rigging import seen, turn
from tests.domain.games.kruth import cards, dealt, public_log
from tests.salon import Salon, refused

KEEP, REPLACE = {"type": "keep"}, {"type": "replace"}


def whira(*hands, **options):
    return dealt("whiras_luck", *hands, **options)


def all_keep(table):
    for _ in table.players:
        table.move(turn(table), KEEP)
    return table


def debtor(table):
    return table.told("whiras_luck.entertainment_owed")[-1].seat


def test_each_player_gets_one_card_that_only_they_see():
    table = whira("life/wind", "fate/sun", "death/water")
    assert [seen(table, seat)["hand"] for seat in (1, 2, None)] == [cards("life/wind"), cards("fate/sun"), []]
    assert "death_of_water" not in str([table.view(1), table.view(2), table.view(), public_log(table)])


def test_players_choose_once_each_from_the_dealers_left():
    table = whira("life/wind", "fate/sun", "death/water")
    with refused("not_your_turn"):
        table.move(2, KEEP)
    table.move(1, REPLACE)
    with refused("not_your_turn"):
        table.move(1, REPLACE)
    assert [player["chosen"] for player in seen(table)["players"]] == [True, False, False]
    assert turn(table) == 2


def test_a_discard_is_face_up_and_its_replacement_is_not():
    table = whira("death/water", "fate/sun", then="life/wind").move(1, REPLACE)
    assert seen(table, 1)["hand"] == cards("life/wind")
    assert seen(table, 2)["players"][0]["discarded"] == "death_of_water"
    assert "death_of_water" in public_log(table)
    assert "life_of_wind" not in str([table.view(2), table.view(), public_log(table)])


def test_a_replacement_stands_even_if_it_is_worse():
    table = whira("life/wind", "fate/sun", then="death/water").move(1, REPLACE).move(2, KEEP)
    assert debtor(table) == 1


def test_all_show_after_the_dealers_choice():
    table = whira("life/wind", "fate/sun").move(1, KEEP)
    assert not table.told("cards.shown")
    shown = table.move(2, KEEP).told("cards.shown")
    assert [(hand.seat, *hand.cards) for hand in shown] == [(1, "life_of_wind"), (2, "fate_of_sun")]


@pytest.mark.parametrize(
    ("lower", "higher"),
    [
        ("death/wind", "deceit/water"),
        ("deceit/wind", "kings/water"),
        ("kings/wind", "fate/water"),
        ("fate/wind", "truth/water"),
        ("truth/wind", "life/water"),
        ("fate/water", "fate/stone"),
        ("fate/stone", "fate/sun"),
        ("fate/sun", "fate/wind"),
    ],
)
def test_the_lowest_card_goes_by_mood_and_then_by_element(lower, higher):
    assert debtor(all_keep(whira(lower, higher))) == 1
    assert debtor(all_keep(whira(higher, lower))) == 2


def test_the_log_names_the_player_who_owes_the_entertainment_even_with_no_stake():
    table = all_keep(whira("life/wind", "death/sun", "fate/sun", stake=0))
    (owed,) = table.told("whiras_luck.entertainment_owed")
    assert (owed.player, owed.card) == (table.players[2], "death_of_sun")
    assert table.nets == [0, 0, 0]


def test_the_others_keep_their_stakes_and_share_the_losers_with_odd_coins_from_the_dealers_left():
    table = all_keep(whira("kings/wind", "death/sun", "fate/sun", "life/wind", stake=11))
    assert table.nets == [4, -11, 4, 3]


def test_only_the_losers_stake_is_raked():
    assert all_keep(whira("life/wind", "death/sun", "fate/sun", stake=100, rake=1000)).nets == [45, -100, 45]


def test_the_default_is_to_keep_even_the_lowest_card():
    assert debtor(whira("death/water", "fate/sun", then="life/wind").time_out().time_out()) == 1


def test_twelve_players_can_all_replace_and_a_thirteenth_has_no_seat():
    table = Salon().table("whiras_luck", 12).enter_all().deal()
    with refused("table_full"):
        table.sit(table.salon.player())
    for seat in range(1, 13):
        table.move(seat, REPLACE)
    assert len({card for hand in table.told("cards.shown") for card in hand.cards}) == 24
    assert len(table.told("draw.shuffled")) == 1
