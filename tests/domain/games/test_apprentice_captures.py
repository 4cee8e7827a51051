import sys
from itertools import combinations, islice
from random import Random

import pytest

from bryony_domain.games.apprentice_captures import captures
from bryony_domain.games.cards.decks import DORLISH
from tests.domain.games.cards.rigging import cards

VALUE, HEIGHT = DORLISH.rank, DORLISH.height
ARCHMAGES = tuple(cards("pillars", "archmage") + cards("swords", "archmage") + cards("books", "archmage"))


def fullest_table():
    """All that can lie there while a player holds three cards: 35, with the other player down to two."""
    return tuple(card for card in DORLISH.ids if card not in (*ARCHMAGES, "tutor_of_swords", "tutor_of_books"))


@pytest.mark.parametrize("seed", range(40))
def test_the_captures_are_those_that_trying_every_set_finds_in_the_order_of_the_default(seed):
    random = Random(seed)
    drawn = random.sample(DORLISH.ids, 3 + seed % 13)
    hand, table = DORLISH.lowest_first(drawn[:3]), DORLISH.lowest_first(drawn[3:])
    sets = [taken for size in range(1, len(table) + 1) for taken in combinations(table, size)]
    found = [(shown, taken) for taken in sets for shown in hand if sum(map(VALUE.get, taken)) == VALUE[shown]]
    found.sort(key=lambda capture: (-len(capture[1]), HEIGHT[capture[0]], [HEIGHT[card] for card in capture[1]]))
    assert list(captures(hand, table)) == found


def test_the_fullest_table_has_as_many_captures_as_there_are_ways_to_make_ten():
    ways = [1] + [0] * 10
    for card in fullest_table():
        for total in range(10, VALUE[card] - 1, -1):
            ways[total] += ways[total - VALUE[card]]
    found = list(captures(ARCHMAGES, fullest_table()))
    assert len(found) == len(set(found)) == 3 * ways[10] > 5000
    assert [VALUE[card] for card in found[0][1]] == [1, 1, 1, 1, 2, 2, 2]


def calls_to_list(count):
    calls = 0

    def note(frame, event, argument):
        nonlocal calls
        calls += event == "call"

    listed = islice(captures(ARCHMAGES, fullest_table()), count)
    sys.setprofile(note)
    try:
        list(listed)
    finally:
        sys.setprofile(None)
    return calls


@pytest.mark.parametrize("count", [1, 201])
def test_listing_costs_by_the_captures_asked_for_and_not_by_those_that_exist(count):
    assert calls_to_list(count) < 70 * count
