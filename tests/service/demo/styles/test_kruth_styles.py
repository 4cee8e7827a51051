from importlib import import_module
from random import Random

import pytest

from tests.domain.games.cards.rigging import turn
from tests.domain.games.kruth import cards, dealt
from tests.salon import Salon


def choice(table):
    style = import_module(f"bryony_service.demo.styles.{table.round.game.id}")
    return style.choose(table.view(turn(table)), Random(table.round.step))


@pytest.mark.parametrize(
    ("game", "players"),
    [("whiras_luck", 6), ("tablelands_topple", 4), ("fourteen", 4), ("fourteen", 11), ("plains_pile_up", 3)],
)
def test_a_bot_plays_a_round_through_with_listed_moves(game, players):
    table = Salon().table(game, players).enter_all().deal()
    while table.round.phase == "playing":
        move = choice(table)
        assert move in table.view(turn(table))["moves"]
        table.move(turn(table), move)


@pytest.mark.parametrize(("card", "move"), [("deceit/sun", "replace"), ("truth/sun", "keep")])
def test_a_bot_replaces_only_a_low_card(card, move):
    assert choice(dealt("whiras_luck", card, "fate/sun", "fate/wind")) == {"type": move}


def test_a_bot_over_fourteen_discards_back_to_the_nearest_total_and_calls():
    table = dealt("fourteen", "life/wind kings/sun", "death/sun death/wind", then="deceit/sun death/water life/sun")
    for _ in range(6):
        table.move(turn(table), choice(table))
    assert table.told("fourteen.discarded")[0].move.card == "kings_of_sun"
    assert choice(table) == {"type": "call"}


def test_a_bot_leads_with_equal_cards_to_make_a_combo():
    table = dealt("plains_pile_up", "life/wind life/wind", "fate/sun kings/sun", then="death/sun truth/sun death/wind")
    table.move(1, {"type": "pass"}).move(2, {"type": "pass"})
    assert choice(table) == {"type": "discard", "cards": cards("life/wind life/wind")}
