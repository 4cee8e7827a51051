import re
from collections import Counter
from pathlib import Path

import pytest

from bryony_domain.games.cards.decks import AVARINE, DECKS, DORLISH, KRUTH, MINOR_ARCANA, TAROKI
from tests.domain.games.cards.rigging import cards

PAGE = Path(__file__).parents[4] / "docs" / "games" / "decks.md"


@pytest.mark.parametrize(
    ("deck", "suits"),
    [
        (AVARINE, {"branches": 14, "pillars": 14, "swords": 14, "cups": 14, "trumps": 22}),
        (DORLISH, {"branches": 10, "pillars": 10, "swords": 10, "books": 10}),
        (KRUTH, {"water": 6, "stone": 6, "sun": 6, "wind": 6}),
        (MINOR_ARCANA, {"nobles": 14, "monks": 14, "merchants": 14, "magi": 14}),
        (TAROKI, {"scrolls": 8, "crowns": 8, "swords": 8, "cups": 8, "trumps": 22}),
    ],
    ids=list(DECKS),
)
def test_a_deck_runs_from_its_lowest_card_by_rank_then_suit_with_trumps_above_all(deck, suits):
    assert Counter(card.suit for card in deck.cards) == suits
    order = [(card.suit == "trumps", card.rank, list(suits).index(card.suit)) for card in deck.cards]
    assert order == sorted(set(order))
    assert deck.lowest_first(reversed(deck.ids)) == deck.ids


@pytest.mark.parametrize("deck", DECKS.values(), ids=list(DECKS))
def test_ids_are_distinct_plain_and_short_enough_for_a_move(deck):
    assert len(set(deck.ids)) == len(deck.cards)
    assert all(re.fullmatch(r"[a-z0-9_]{1,32}", id) for id in deck.ids)


@pytest.mark.parametrize(
    ("deck", "suit", "ranks"),
    [
        (AVARINE, "cups", [*range(1, 11), "knave", "knight", "queen", "king"]),
        (DORLISH, "books", [*range(1, 8), "scribe", "tutor", "archmage"]),
        (KRUTH, "wind", ["death", "deceit", "kings", "fate", "truth", "life"]),
        (MINOR_ARCANA, "magi", range(1, 15)),
        (TAROKI, "crowns", ["ace", "two", "three", "four", "banner", "shield", "orb", "throne"]),
    ],
    ids=list(DECKS),
)
def test_a_suits_ranks_count_from_one(deck, suit, ranks):
    assert [deck.rank[card] for card in cards(suit, *ranks)] == list(range(1, len(ranks) + 1))


def test_the_avarine_trumps_run_from_the_bard_at_0_to_the_wheel_of_fate_at_21():
    names = (
        "The Bard, The Festival, The Market, The Temple, Strength, Wisdom, The Lawkeeper, The Emerald, The Magician, "
        "The Empress, The Emperor, The Font of Life, The Cradle of Earth, The Giant King, Mother Night, The Great Troll, "
        "The Lord of Wyrms, Asca-Irminsul, The Immortal Chains, The Hells, Death, The Wheel of Fate"
    )
    assert [(card.rank, card.name) for card in AVARINE.cards[56:]] == list(enumerate(names.split(", ")))


def test_four_taroki_trumps_have_names_and_the_others_go_by_number():
    assert TAROKI.ids[32:] == (
        "the_caduceus",
        *(f"trump_{n}" for n in range(2, 20)),
        "the_moon",
        "the_world",
        "the_green_man",
    )
    assert [card.rank for card in TAROKI.cards[32:]] == list(range(1, 23))


@pytest.mark.parametrize("deck", DECKS.values(), ids=list(DECKS))
def test_the_page_of_decks_gives_the_order_that_a_shuffle_starts_from(deck):
    listed = re.search(rf"^## [^\n]*`{deck.id}`.*?```text\n(.*?)```", PAGE.read_text(), re.M | re.S)
    assert tuple(listed[1].split()) == deck.ids
