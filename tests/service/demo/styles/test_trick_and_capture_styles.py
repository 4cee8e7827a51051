from importlib import import_module
from random import Random

import pytest

from tests.domain.games.cards.rigging import cards, holding, play, rig, turn
from tests.salon import Salon


def dealt(game, players, seed=0):
    return Salon(seed).table(game, players).enter_all().deal()


def choice(table):
    view = table.view(turn(table))
    move = import_module(f"bryony_service.demo.styles.{view['game']}").choose(view, Random(0))
    assert move in view["moves"]
    return move


@pytest.mark.parametrize(("game", "players"), [("apprentice", 2), ("yarock", 3), ("revaelors_folly", 2), ("taroki", 2)])
def test_a_bot_wins_more_than_it_loses_against_random_play(game, players):
    won, random = 0, Random(1)
    for seed in range(20):
        table, bot = dealt(game, players, seed), seed % players + 1
        while table.round.phase == "playing":
            seat = turn(table)
            table.move(seat, choice(table) if seat == bot else random.choice(table.view(seat)["moves"]))
        won += table.nets[bot - 1]
    assert won > 0


def test_a_bot_wins_a_trick_as_cheaply_as_it_can():
    table = holding(dealt("yarock", 3), ["5_of_cups"], ["7_of_cups"], cards("cups", 6, 8, "king"))
    assert choice(play(table, "5_of_cups", "7_of_cups"))["card"] == "8_of_cups"


def test_a_bot_sweeps_when_it_can():
    table = holding(dealt("apprentice", 2), ["tutor_of_swords", "7_of_swords"], ["1_of_swords"])
    assert choice(rig(table, table=("2_of_swords", "7_of_books")))["card"] == "tutor_of_swords"


@pytest.mark.parametrize(("high_trumps", "call"), [(1, None), (2, "consolation"), (4, "game")])
def test_a_bot_bids_by_its_high_trumps(high_trumps, call):
    hand = [f"trump_{rank}" for rank in range(4 + high_trumps, 12 + high_trumps)]
    assert choice(holding(dealt("taroki", 2), hand, [])).get("call") == call
