import pytest
from msgspec.structs import replace

from bryony_domain.games.cards.decks import TAROKI
from bryony_domain.games.taroki import POINTS
from tests.domain.games.cards.rigging import (
    cards,
    column,
    defaults,
    holding,
    offered,
    one_at_a_time,
    play,
    playable,
    rig,
    seen,
    turn,
)
from tests.salon import Salon, refused

HAND = [
    "ace_of_cups",
    "two_of_scrolls",
    "two_of_cups",
    "orb_of_cups",
    "throne_of_cups",
    "the_caduceus",
    "trump_2",
    "trump_3",
]
WIDOW = ["three_of_cups", "banner_of_cups", "throne_of_swords", "trump_4", "the_world", "the_green_man"]
NO_BID, CONSOLATION, GAME = {"type": "no_bid"}, {"type": "bid", "call": "consolation"}, {"type": "bid", "call": "game"}


def taroki(players=2, **options):
    """Seat 1 holds HAND."""
    top = one_at_a_time(TAROKI, 8, HAND, *[[]] * (players - 1), kept_back=WIDOW)
    return Salon().table("taroki", players, **options).enter_all().stack(*top, *WIDOW).deal()


def speak(table, *bids):
    for bid in bids:
        table.move(turn(table), bid)
    return table


def called(call, players=2, **options):
    """Seat 1 is the caller, and is about to lead."""
    table = speak(taroki(players, **options), call, *[NO_BID] * (players - 1))
    return defaults(table, call == CONSOLATION)


def swap(table, gives, takes):
    return table.move(turn(table), {"type": "swap", "gives": gives, "takes": takes})


def finish(call, points, scores=None, seats=None, **options):
    """End the hand with these trick points. The caller takes the last trick, which holds a point for each player."""
    players = len(points)
    table = holding(
        called(call, players, **options), *([card] for card in cards("cups", "four", "three", "two", "ace"))
    )
    before = dict(enumerate((points[0] - players, *points[1:]), 1))
    rig(
        table,
        tricks=replace(table.round.state.tricks, points=before),
        scores=dict(enumerate(scores or [0] * players, 1)),
    )
    return defaults(rig(table, seats=seats) if seats else table, players)


def test_the_deck_holds_240_points():
    assert sum(POINTS[card] for card in TAROKI.ids) == 240
    assert [POINTS[card] for card in ("the_caduceus", "the_moon", "the_world", "the_green_man")] == [2, 1, 21, 22]


@pytest.mark.parametrize("players", [2, 3, 4])
def test_each_gets_eight_cards_and_the_widow_six_that_nobody_sees(players):
    table = taroki(players)
    assert (column(table, "cards"), seen(table, 1)["hand"]) == ([8] * players, HAND)
    assert [list(laid.cards) for laid in table.told("cards.laid_face_down")] == [WIDOW]
    assert not any(card in str(table.view(seat)) for card in WIDOW for seat in table.players)


# Bidding


def test_everyone_speaks_once_from_the_dealers_left_even_after_game_is_bid():
    table = taroki(3)
    assert (turn(table), offered(table)) == (1, [NO_BID, CONSOLATION, GAME])
    assert (turn(speak(table, CONSOLATION)), offered(table)) == (2, [NO_BID, GAME])
    assert (turn(speak(table, GAME)), offered(table)) == (3, [NO_BID])
    assert column(table, "said") == ["consolation", "game", None]
    state = seen(speak(table, NO_BID))
    assert (state["stage"], state["caller"], state["call"], turn(table)) == ("playing", 2, "game", 2)


@pytest.mark.parametrize(("earlier", "later"), [(CONSOLATION, CONSOLATION), (GAME, CONSOLATION), (GAME, GAME)])
def test_a_bid_must_outrank_every_earlier_bid(earlier, later):
    table = speak(taroki(3), earlier, NO_BID)
    with refused("bid_too_low"):
        speak(table, later)


def test_if_nobody_else_bids_the_dealer_must_and_the_default_is_consolation():
    table = speak(taroki(3), NO_BID, NO_BID)
    with refused("dealer_must_bid"):
        speak(table, NO_BID)
    assert offered(table) == [CONSOLATION, GAME]


def test_a_dealer_who_must_bid_may_choose_game_and_leads():
    table = speak(taroki(3), NO_BID, NO_BID, GAME)
    assert (seen(table)["call"], seen(table)["stage"], turn(table)) == ("game", "playing", 3)


def test_each_stage_takes_only_its_own_moves():
    with refused("illegal_move"):
        play(taroki(), HAND[0])
    with refused("illegal_move"):
        play(speak(taroki(), CONSOLATION, NO_BID), HAND[0])
    with refused("illegal_move"):
        speak(called(CONSOLATION), GAME)
    with refused("illegal_move"):
        swap(called(GAME), HAND[:3], WIDOW[:3])


# The widow


def test_in_game_the_widow_is_set_aside_unseen():
    table = called(GAME)
    assert (seen(table, 1)["widow"], seen(table, 1)["hand"], table.told("cards.turned_up")) == ([], HAND, [])


def test_in_consolation_the_widow_is_turned_up_for_all_once_the_bidding_is_over():
    table = speak(taroki(), CONSOLATION)
    assert seen(table, 1)["widow"] == []
    assert (seen(speak(table, NO_BID))["widow"], turn(table)) == (WIDOW, 1)
    assert [list(turned.cards) for turned in table.told("cards.turned_up")] == [WIDOW]


def test_the_caller_swaps_three_cards_in_secret_and_then_leads():
    gives = ["trump_3", "ace_of_cups", "orb_of_cups"]
    table = swap(speak(taroki(), CONSOLATION, NO_BID), gives, ["the_world", "three_of_cups", "trump_4"])
    assert set(seen(table, 1)["hand"]) == set(HAND) - set(gives) | {"the_world", "three_of_cups", "trump_4"}
    assert (seen(table)["widow"], turn(table), len(playable(table))) == ([], 1, 8)
    assert not any(card in str(table.view(seat)) for card in gives for seat in (2, None))
    assert all(event.secret for event in table.salon.events if any(card in str(event.data) for card in gives))


def test_the_default_swaps_the_three_lowest_by_rank_for_the_widows_three_highest():
    table = speak(taroki(), CONSOLATION, NO_BID)
    assert offered(table)[0] == {"type": "swap", "gives": HAND[:3], "takes": WIDOW[3:]}
    assert table.view(1)["more_moves"]
    assert len(set(table.round.game.moves(table.round.state, 1))) == 56 * 20


@pytest.mark.parametrize(
    ("gives", "takes", "code"),
    [
        (HAND[:2], WIDOW[:2], "invalid_request"),
        (HAND[:4], WIDOW[:4], "invalid_request"),
        ([HAND[0], *HAND[:2]], WIDOW[:3], "card_not_held"),
        (WIDOW[:3], WIDOW[:3], "card_not_held"),
        (HAND[:3], [WIDOW[0], *WIDOW[:2]], "not_in_widow"),
        (HAND[:3], HAND[:3], "not_in_widow"),
        (HAND[:3], ["the_snare", *WIDOW[:2]], "unknown_card"),
    ],
)
def test_a_swap_is_three_different_cards_of_the_hand_for_three_of_the_widow(gives, takes, code):
    table = speak(taroki(), CONSOLATION, NO_BID)
    with refused(code):
        swap(table, gives, takes)


# Tricks


@pytest.mark.parametrize(
    ("led", "answer", "winner", "points"),
    [
        ("shield_of_cups", "four_of_cups", 1, 11),
        ("orb_of_swords", "the_world", 2, 31),
        ("banner_of_scrolls", "throne_of_scrolls", 2, 20),
        ("throne_of_crowns", "trump_7", 2, 11),
        ("ace_of_cups", "throne_of_swords", 1, 11),
        ("the_caduceus", "trump_2", 2, 3),
        ("the_green_man", "the_world", 1, 43),
    ],
)
def test_a_trick_and_its_points_go_to_the_highest_trump_or_else_the_highest_of_the_suit_led(
    led, answer, winner, points
):
    table = play(holding(called(GAME), [led, "two_of_cups"], [answer, "trump_9"]), led, answer)
    last = seen(table)["last_trick"]
    assert (last["winner"], last["points"], turn(table)) == (winner, points, winner)
    assert column(table, "points") == [points if seat == winner else 0 for seat in (1, 2)]


@pytest.mark.parametrize(
    ("led", "legal"),
    [
        ("ace_of_cups", ["throne_of_cups"]),
        ("the_moon", ["the_caduceus"]),
        ("ace_of_scrolls", ["two_of_swords", "throne_of_cups", "the_caduceus"]),
    ],
)
def test_players_follow_suit_trumps_included_and_otherwise_trump_or_throw_away_as_they_like(led, legal):
    hand = ["the_caduceus", "throne_of_cups", "two_of_swords"]
    table = play(holding(called(GAME), [led], hand), led)
    assert playable(table) == legal
    for card in set(hand) - set(legal):
        with refused("must_follow_suit"):
            play(table, card)


# Scores


@pytest.mark.parametrize(
    ("call", "points", "scores"),
    [
        (GAME, [50, 49], [150, 0]),
        (GAME, [49, 3], [0, 100]),
        (GAME, [60, 60], [0, 100]),
        (GAME, [60, 40, 30], [0, 100, 100]),
        (CONSOLATION, [20, 19], [70, 0]),
        (CONSOLATION, [20, 20], [0, 50]),
        (CONSOLATION, [31, 10, 10, 10], [81, 0, 0, 0]),
        (CONSOLATION, [30, 10, 10, 10], [0, 50, 50, 50]),
    ],
)
def test_the_caller_needs_over_half_of_the_points_played_and_for_game_fifty_or_each_opponent_scores(
    call, points, scores
):
    table = finish(call, points)
    assert column(table, "score") == scores
    last = seen(table)["last_hand"]
    assert (last["made"], [player["points"] for player in last["players"]]) == (scores[0] > 0, points)


def test_a_hand_is_eight_tricks_and_then_the_deal_moves_on():
    table = defaults(called(GAME, 3), 24)
    tricks = table.told("cards.trick_taken")
    state = seen(table)
    assert (len(tricks), state["hand_number"], state["stage"], state["dealer"], turn(table)) == (8, 2, "bidding", 1, 2)
    assert (column(table, "cards"), column(table, "points"), column(table, "said")) == ([8] * 3, [0] * 3, [None] * 3)
    assert (state["caller"], state["last_trick"]["winner"]) == (None, tricks[-1].winner)
    assert sum(player["points"] for player in state["last_hand"]["players"]) == sum(trick.points for trick in tricks)


def test_the_round_ends_at_500_and_not_before():
    assert column(finish(CONSOLATION, [20, 19], [429, 499]), "score") == [499, 499]
    assert finish(CONSOLATION, [20, 19], [430, 499], stake=10).nets == [10, -10]


def test_of_several_on_500_the_highest_wins():
    assert finish(GAME, [10, 10, 10], [499, 400, 401], stake=10).nets == [-10, -10, 20]


def test_equal_highest_scores_share():
    assert finish(GAME, [10, 10, 10], [499, 400, 400], stake=5).nets == [-5, 3, 2]


def test_an_odd_coin_goes_from_the_left_of_the_last_hands_dealer():
    assert finish(GAME, [10, 10, 10], [499, 400, 400], seats=(3, 1, 2), stake=5).nets == [-5, 2, 3]
