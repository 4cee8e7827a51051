import pytest

from bryony_domain.games.cards.decks import MINOR_ARCANA
from bryony_domain.games.cards.pack import Dealt, DrawnFromStock, LaidFaceDown, Pack, Shown, TurnedUp
from bryony_domain.games.contract import Secret
from tests.domain.games.cards.rigging import cards
from tests.salon import refused


def magi(*ranks):
    return tuple(cards("magi", *ranks))


def pack_of(*stock):
    return Pack.of(MINOR_ARCANA, (2, 1), magi(*stock))


@pytest.fixture
def told():
    return []


def test_a_deal_goes_one_card_at_a_time_from_the_dealers_left(told):
    pack = pack_of(5, 4, 3, 2, 1).deal(2, told.append)
    assert told == [Dealt(2, magi(5, 3)), Dealt(1, magi(4, 2))]
    assert (pack.hands, pack.stock) == ({2: magi(3, 5), 1: magi(2, 4)}, magi(1))


def test_a_draw_that_the_stock_can_meet_leaves_the_discards_alone(told):
    pack = pack_of(2, 1).discard(magi(9)).draw(1, 2, told.append)
    assert (pack.hands[1], pack.discards, pack.owed) == (magi(1, 2), magi(9), None)


def test_a_draw_that_empties_the_stock_goes_on_from_the_shuffled_discards(told):
    pack = pack_of(1).discard(magi(9, 7, 8)).draw(1, 3, told.append)
    assert pack.owed == (1, 2)
    assert pack.reshuffle().cards == magi(7, 8, 9)
    pack = pack.restock(magi(8, 9, 7), told.append)
    assert told == [DrawnFromStock(1, magi(1)), DrawnFromStock(1, magi(8, 9))]
    assert (pack.hands[1], pack.stock, pack.discards, pack.owed) == (magi(1, 8, 9), magi(7), (), None)


def test_with_neither_stock_nor_discards_the_rest_of_a_draw_lapses(told):
    pack = pack_of().discard(magi(9)).draw(1, 3, told.append).restock(magi(9), told.append)
    assert (pack.hands[1], pack.owed, pack.can_draw) == (magi(9), None, False)
    assert pack.draw(2, 1, told.append) == pack
    assert told == [DrawnFromStock(1, magi(9))]


def test_only_cards_that_stay_face_down_are_told_as_secrets(told):
    pack, up = pack_of(1, 2, 3, 4, 5).deal(1, told.append).turn_up(1, told.append)
    pack, down = pack.lay_face_down(1, told.append)
    pack.draw(2, 1, told.append).show(told.append)
    assert (up, down) == (magi(3), magi(4))
    assert [fact for fact in told if not isinstance(fact, Secret)] == [
        TurnedUp(up),
        Shown(2, magi(1, 5)),
        Shown(1, magi(2)),
    ]
    assert LaidFaceDown(down) in told


def test_of_equal_cards_a_player_can_play_as_many_as_they_hold():
    pack = pack_of().give(1, magi(4, 4))
    pack.require_held(1, magi(4, 4))
    assert pack.take(1, magi(4)).hands[1] == magi(4)
    with refused("card_not_held") as caught:
        pack.require_held(1, magi(4, 4, 4))
    assert "magi" not in caught.value.detail


def test_a_spectator_has_no_hand(told):
    pack = pack_of(1, 2).deal(1, told.append)
    assert (pack.hand_of(None), pack.hand_of(1)) == ((), magi(2))
