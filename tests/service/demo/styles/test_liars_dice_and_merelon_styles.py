from random import Random

import pytest

from bryony_service.demo.styles import liars_dice, merelon
from tests.salon import Salon


def at_random(view, random):
    return random.choice([move for move in view["moves"] if move["type"] != "resign"])


def play(table, styles, random):
    table.enter_all().deal()
    while table.round.phase == "playing":
        (seat,) = table.round.to_move
        view = table.view(seat)
        move = styles[seat - 1](view, random)
        assert move in view["moves"]
        table.move(seat, move)
    return table.nets


@pytest.mark.parametrize(("game", "style"), [("liars_dice", liars_dice), ("merelon", merelon)])
def test_the_style_sends_listed_moves_and_beats_random_play(game, style):
    table, random = Salon().table(game, 2), Random(1)
    assert sum(play(table, [style.choose, at_random], random)[0] for _ in range(10)) >= 6


def test_a_full_table_of_liars_bids_from_the_200_moves_that_are_listed():
    assert sorted(play(Salon().table("liars_dice", 8), [liars_dice.choose] * 8, Random(1))) == [-1] * 7 + [7]
