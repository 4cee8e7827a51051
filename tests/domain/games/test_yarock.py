import pytest

from bryony_domain.games.cards.decks import AVARINE
from bryony_domain.games.yarock import GAME
from tests.domain.games.cards.rigging import cards, column, defaults, holding, play, playable, seen, turn
from tests.salon import Salon, refused


def yarock(players=3, **options):
    return Salon().table("yarock", players, **options).enter_all().deal()


def test_the_lobby_is_told_that_the_rules_are_the_houses_own():
    assert "rules are the house's own" in GAME.rules


def test_two_are_too_few():
    with refused("not_enough_players"):
        yarock(2)


@pytest.mark.parametrize(("players", "each", "unseen"), [(3, 26, 0), (4, 19, 2)])
def test_the_deck_is_dealt_out_evenly_and_what_is_left_stays_unseen(players, each, unseen):
    table = yarock(players)
    hands = [card for seat in table.players for card in seen(table, seat)["hand"]]
    aside = [card for laid in table.told("cards.laid_face_down") for card in laid.cards]
    assert (column(table, "cards"), len(aside)) == ([each] * players, unseen)
    assert sorted(hands + aside) == sorted(AVARINE.ids)
    assert not any(f"'{card}'" in str(table.view()) for card in AVARINE.ids)


def test_the_dealers_left_leads_and_may_lead_anything():
    table = yarock()
    assert (seen(table)["dealer"], turn(table), len(playable(table))) == (3, 1, 26)


def test_a_player_must_follow_suit_even_with_a_trump_in_hand():
    table = play(holding(yarock(), ["5_of_cups"], ["2_of_cups", "9_of_swords", "death"], ["1_of_cups"]), "5_of_cups")
    assert playable(table) == ["2_of_cups"]
    for card in ("9_of_swords", "death"):
        with refused("must_follow_suit"):
            play(table, card)


def test_a_player_who_cannot_follow_must_trump_but_need_not_overtrump():
    table = holding(yarock(), ["5_of_cups"], ["9_of_swords", "wisdom"], ["1_of_swords", "the_bard", "death"])
    with refused("must_trump"):
        play(table, "5_of_cups", "9_of_swords")
    assert playable(play(table, "wisdom")) == ["the_bard", "death"]


def test_a_player_who_can_neither_follow_nor_trump_plays_anything():
    table = play(holding(yarock(), ["5_of_cups"], ["9_of_swords", "2_of_pillars"], ["1_of_cups"]), "5_of_cups")
    assert playable(table) == ["2_of_pillars", "9_of_swords"]


def test_a_trump_that_is_led_must_be_followed():
    assert playable(play(holding(yarock(), ["wisdom"], ["king_of_cups", "the_bard"], ["death"]), "wisdom")) == [
        "the_bard"
    ]


def test_a_card_that_is_not_held_gets_one_answer_wherever_it_is():
    table = holding(yarock(), ["5_of_cups"], ["6_of_cups"], ["7_of_cups"])
    answers = set()
    for card in ("6_of_cups", "8_of_cups", "no_such_card"):
        with refused("card_not_held") as caught:
            play(table, card)
        answers.add(caught.value.detail)
    assert len(answers) == 1


@pytest.mark.parametrize(
    ("trick", "winner"),
    [
        (["10_of_cups", "knave_of_cups", "9_of_cups"], 2),
        (["1_of_cups", "king_of_swords", "queen_of_swords"], 1),
        (["king_of_cups", "the_bard", "queen_of_cups"], 2),
        (["king_of_cups", "death", "the_wheel_of_fate"], 3),
        (["king_of_cups", "death", "the_hells"], 2),
    ],
)
def test_the_highest_trump_or_else_the_highest_of_the_suit_led_takes_the_trick_and_leads(trick, winner):
    spare = cards("pillars", 1, 2, 3)
    table = play(holding(yarock(), *zip(trick, spare, strict=True)), *trick)
    played = [{"seat": seat, "card": card} for seat, card in enumerate(trick, 1)]
    assert (seen(table)["last_trick"], seen(table)["trick"]) == ({"winner": winner, "cards": played}, [])
    assert (turn(table), column(table, "tricks")[winner - 1]) == (winner, 1)


def test_the_default_is_the_lowest_legal_card_and_any_trump_is_above_a_king():
    table = holding(yarock(), ["the_bard", "king_of_cups", "king_of_swords"], ["1_of_cups"], ["2_of_cups"])
    assert playable(table) == ["king_of_swords", "king_of_cups", "the_bard"]
    assert seen(table.time_out())["trick"] == [{"seat": 1, "card": "king_of_swords"}]


def test_most_tricks_takes_the_pot():
    table = holding(yarock(stake=10), cards("cups", 1, 2, 9), cards("cups", 6, 7, 8), cards("cups", 3, 4, 5))
    assert defaults(table, 9).nets == [-10, 20, -10]


def test_equals_share_with_the_odd_coin_going_from_the_dealers_left():
    table = holding(yarock(stake=5), cards("cups", 1, 9), cards("cups", 2, 3), cards("cups", 4, 5))
    assert defaults(table, 6).nets == [3, -5, 2]


@pytest.mark.parametrize(("players", "tricks"), [(3, 26), (4, 19)])
def test_every_card_dealt_is_played(players, tricks):
    table = defaults(yarock(players), players * tricks)
    assert (len(table.told("cards.trick_taken")), table.round.phase) == (tricks, "betting")
