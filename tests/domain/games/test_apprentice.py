import pytest
from msgspec.structs import replace

from bryony_domain.games.cards.decks import DORLISH
from tests.domain.games.cards.rigging import cards, column, holding, offered, one_at_a_time, rig, seen, turn
from tests.salon import Salon, refused

TABLE = ["5_of_swords", "scribe_of_swords", "1_of_swords", "2_of_swords"]


def apprentice(hand=(), table=TABLE, players=2, **options):
    """Seat 1 holds `hand`."""
    top = one_at_a_time(DORLISH, 3, hand, *[[]] * (players - 1), kept_back=table)
    return Salon().table("apprentice", players, **options).enter_all().stack(*table, *top).deal()


def capture(card, *takes):
    return {"type": "capture", "card": card, "takes": list(takes)}


def drop(card):
    return {"type": "drop", "card": card}


def drop_lowest(table, count):
    for _ in range(count):
        seat = turn(table)
        table.move(seat, drop(table.round.state.pack.hands[seat][0]))
    return table


def sides(table, field):
    return [side[field] for side in seen(table)["sides"]]


def last_card(card="tutor_of_swords", lying=(), piles=((), ()), scores=(0, 0), players=2, rake=0, **changes):
    """The dealer is about to play the hand's last card."""
    table = holding(apprentice(players=players, stake=10, rake=rake), *[[]] * (players - 1), [card], stock=())
    both = zip(table.round.state.sides, piles, scores, strict=True)
    rigged = tuple(replace(side, pile=tuple(pile), score=score) for side, pile, score in both)
    return rig(table, sides=rigged, table=DORLISH.lowest_first(lying), turn=players, **changes)


def scored(table, field):
    return [getattr(side, field) for side in table.told("apprentice.hand_scored")[-1].sides]


# Dealing


@pytest.mark.parametrize("players", [2, 4, 6])
def test_four_cards_go_face_up_each_player_gets_three_and_the_dealers_left_begins(players):
    table = apprentice(players=players)
    assert seen(table)["table"] == cards("swords", 1, 2, 5, "scribe")
    assert (column(table, "cards"), seen(table)["stock"], turn(table)) == ([3] * players, 36 - 3 * players, 1)


@pytest.mark.parametrize("players", [1, 3, 5])
def test_an_odd_number_cannot_play(players):
    with refused("not_enough_players"):
        apprentice(players=players)


def test_three_more_each_are_dealt_only_when_every_hand_is_empty_and_none_to_the_table():
    table = drop_lowest(apprentice(), 5)
    assert (column(table, "cards"), seen(table)["stock"]) == ([0, 1], 30)
    drop_lowest(table, 1)
    assert (column(table, "cards"), seen(table)["stock"], len(seen(table)["table"])) == ([3, 3], 24, 10)


@pytest.mark.parametrize("players", [2, 4, 6])
def test_a_hand_uses_the_whole_deck_and_then_the_deal_moves_on(players):
    table = drop_lowest(apprentice(players=players), 35)
    assert (seen(table)["hand_number"], len(seen(table)["table"])) == (1, 39)
    state = seen(drop_lowest(table, 1))
    assert (state["hand_number"], state["dealer"], turn(table), len(state["table"])) == (2, 1, 2, 4)
    assert sides(table, "seats") == [list(range(1, players + 1, 2)), list(range(2, players + 1, 2))]


# Capturing


@pytest.mark.parametrize(
    ("card", "takes"),
    [
        ("archmage_of_books", [[2, "scribe"]]),
        ("3_of_books", [[1, 2]]),
        ("4_of_books", []),
        ("scribe_of_books", [[1, 2, 5], ["scribe"]]),
    ],
)
def test_a_card_can_take_any_set_that_adds_up_to_it(card, takes):
    table = holding(apprentice(), [card], ["1_of_books"])
    listed = [move for move in offered(table) if move["type"] == "capture"]
    assert listed == [capture(card, *cards("swords", *ranks)) for ranks in takes]


def test_a_capture_takes_the_card_shown_with_the_others_in_whatever_order_they_are_named():
    table = apprentice(["archmage_of_books"]).move(1, capture("archmage_of_books", "scribe_of_swords", "2_of_swords"))
    state = seen(table)
    assert (state["table"], sides(table, "captured"), sides(table, "sweeps")) == (cards("swords", 1, 5), [3, 0], [0, 0])
    takes = cards("swords", 2, "scribe")
    assert state["last_play"] == {"seat": 1, "card": "archmage_of_books", "takes": takes, "sweep": False}


@pytest.mark.parametrize(
    ("move", "code"),
    [
        (capture("4_of_books", "1_of_swords", "2_of_swords"), "wrong_sum"),
        (capture("4_of_books", "5_of_swords"), "wrong_sum"),
        (capture("4_of_books", "2_of_swords", "2_of_swords"), "not_on_table"),
        (capture("4_of_books", "4_of_books"), "not_on_table"),
        (capture("4_of_books", "4_of_cups"), "unknown_card"),
        (capture("4_of_books"), "invalid_request"),
        (capture("4_of_books", *["1_of_swords"] * 41), "invalid_request"),
        (capture("5_of_books", "5_of_swords"), "card_not_held"),
        (drop("5_of_books"), "card_not_held"),
        (drop("4_of_cups"), "card_not_held"),
    ],
)
def test_a_move_that_does_not_add_up_is_refused_by_name(move, code):
    table = apprentice(["4_of_books"])
    with refused(code):
        table.move(1, move)


def test_nobody_has_to_capture():
    assert "5_of_books" in seen(apprentice(["5_of_books"]).move(1, drop("5_of_books")))["table"]


def test_a_set_may_be_taken_although_one_card_matches():
    table = apprentice(["scribe_of_books"]).move(1, capture("scribe_of_books", *cards("swords", 1, 2, 5)))
    assert seen(table)["table"] == ["scribe_of_swords"]


@pytest.mark.parametrize(
    ("hand", "lying", "default"),
    [
        (cards("books", 1, 3, "scribe"), TABLE, capture("scribe_of_books", *cards("swords", 1, 2, 5))),
        (cards("books", 7, 3, 6), TABLE, capture("3_of_books", *cards("swords", 1, 2))),
        (["3_of_books", "3_of_pillars", "4_of_books"], TABLE, capture("3_of_pillars", *cards("swords", 1, 2))),
        (["5_of_books", "4_of_books", "4_of_pillars"], cards("swords", 6, 7, "scribe", "tutor"), drop("4_of_pillars")),
        (
            ["tutor_of_books", "1_of_books", "1_of_swords"],
            cards("swords", 3, 4, 5, 6),
            capture("tutor_of_books", *cards("swords", 3, 6)),
        ),
    ],
)
def test_the_default_takes_most_cards_with_the_lowest_shown_and_the_lowest_taken_or_drops_the_lowest(
    hand, lying, default
):
    assert offered(apprentice(hand, lying))[0] == default


def test_on_the_fullest_table_the_list_is_cut_short_but_keeps_the_drops_and_an_unlisted_capture_is_taken():
    archmages = [f"archmage_of_{suit}" for suit in ("pillars", "swords", "books")]
    last_deal = [card for pair in zip(cards("books", 7, "scribe", "tutor"), archmages, strict=True) for card in pair]
    top = [card for card in DORLISH.ids if card not in last_deal]
    table = drop_lowest(Salon().table("apprentice", 2).enter_all().stack(*top, *last_deal).deal(), 31)
    view, unlisted = table.view(2), capture("archmage_of_books", "archmage_of_branches")
    assert (len(view["state"]["table"]), len(view["moves"]), view["more_moves"]) == (35, 200, True)
    assert (len(view["moves"][0]["takes"]), view["moves"][1:4]) == (7, [drop(card) for card in archmages])
    assert unlisted not in view["moves"]
    assert sides(table.move(2, unlisted), "captured") == [0, 2]


def test_clearing_the_table_is_a_sweep_that_scores_with_the_hand():
    table = apprentice(["archmage_of_books"], cards("swords", 1, 2, 3, 4))
    table.move(1, capture("archmage_of_books", *cards("swords", 1, 2, 3, 4)))
    assert (sides(table, "sweeps"), sides(table, "score"), seen(table)["last_play"]["sweep"]) == ([1, 0], [0, 0], True)
    assert [swept.seat for swept in table.told("apprentice.swept")] == [1]
    # Nobody else captures, so seat 1 gets the rest of the deck, and with it all four honours.
    assert (sides(drop_lowest(table, 35), "score"), sides(table, "sweeps"), sides(table, "captured")) == (
        [5, 0],
        [0, 0],
        [0, 0],
    )
    assert seen(table)["last_captor"] is None


def test_partners_in_alternate_seats_keep_one_pile():
    table = holding(apprentice(players=4), ["1_of_books"], ["4_of_books"], ["2_of_books"], ["3_of_books"])
    table.move(1, capture("1_of_books", "1_of_swords")).move(2, drop("4_of_books"))
    assert sides(table.move(3, capture("2_of_books", "2_of_swords")), "captured") == [4, 0]


def test_sides_alternate_among_those_who_enter_whatever_their_seats():
    table = Salon().table("apprentice", 6)
    for seat in (1, 3, 4, 6):
        table.move(seat, {"type": "enter"})
    assert sides(table.deal(), "seats") == [[1, 4], [3, 6]]


# The end of a hand


def test_a_sweep_with_the_last_card_counts():
    table = last_card("2_of_pillars", ["2_of_swords"]).move(2, capture("2_of_pillars", "2_of_swords"))
    assert (scored(table, "sweeps"), scored(table, "honours"), sides(table, "score")) == (
        [0, 1],
        [(), ("cards",)],
        [0, 2],
    )


def test_leftovers_go_to_the_side_that_captured_last_and_are_no_sweep():
    table = drop_lowest(last_card(lying=["2_of_swords"], players=4, last_captor=3), 1)
    assert (scored(table, "captured"), scored(table, "sweeps")) == ([2, 0], [0, 0])


def test_a_capture_with_the_last_card_also_wins_the_leftovers():
    table = last_card("2_of_pillars", cards("swords", 2, 3), last_captor=1).move(
        2, capture("2_of_pillars", "2_of_swords")
    )
    assert (scored(table, "captured"), scored(table, "sweeps")) == ([0, 3], [0, 0])


def test_if_nobody_captured_the_leftovers_go_to_nobody():
    table = drop_lowest(apprentice(), 36)
    assert (scored(table, "captured"), sides(table, "score")) == ([0, 0], [0, 0])


@pytest.mark.parametrize(
    ("first", "second", "honours"),
    [
        (cards("swords", 2, 3), cards("swords", 4), [("cards",), ()]),
        (cards("swords", 2, 3), cards("books", 4), [("cards",), ("books",)]),
        (cards("books", 2), cards("books", 3), [(), ()]),
        (
            ["7_of_books", "2_of_swords", "3_of_swords"],
            ["7_of_swords", *cards("books", 2, 3)],
            [("seven_of_books",), ("books",)],
        ),
        (["7_of_swords", "2_of_swords"], ["5_of_swords", "5_of_pillars"], [("prime",), ()]),
        (cards("swords", 7, 1) + cards("pillars", 1), cards("pillars", 7, 5, 2), [(), ("prime",)]),
        (cards("swords", 7, 5, 1), cards("pillars", 7, 5, 6), [("prime",), ()]),
        (cards("swords", 7, 5, 1, 2), cards("pillars", 7, 5, 1, 6), [(), ()]),
    ],
    ids=["cards", "books", "ties", "seven of books", "sevens", "then fives", "then ones", "level prime"],
)
def test_each_honour_is_a_point_to_the_side_with_more_and_a_tie_scores_nothing(first, second, honours):
    table = drop_lowest(last_card(piles=(first, second), scores=(3, 4)), 1)
    assert scored(table, "honours") == honours
    assert sides(table, "score") == [3 + len(honours[0]), 4 + len(honours[1])]
    assert [side["honours"] for side in seen(table)["last_hand"]["sides"]] == [list(won) for won in honours]


# The end of the round


@pytest.mark.parametrize(
    ("scores", "nets"),
    [((9, 0), None), ((10, 10), [10, -10]), ((10, 12), [-10, 10]), ((12, 12), [10, -10]), ((10, 11), None)],
)
def test_after_a_hand_the_higher_side_wins_with_eleven_and_level_sides_play_on(scores, nets):
    table = drop_lowest(last_card(piles=(["2_of_swords"], []), scores=scores), 1)
    assert (table.nets if table.told("round.settled") else None) == nets


def test_a_sweep_that_makes_eleven_does_not_end_the_hand():
    table = apprentice(["archmage_of_books"], cards("swords", 1, 2, 3, 4))
    rig(table, sides=tuple(replace(side, score=10) for side in table.round.state.sides))
    assert turn(table.move(1, capture("archmage_of_books", *cards("swords", 1, 2, 3, 4)))) == 2


def test_the_winning_side_shares_the_pot():
    assert drop_lowest(last_card(scores=(3, 11), players=6), 1).nets == [-10, 10] * 3


@pytest.mark.parametrize(("seats", "nets"), [((1, 2, 3, 4), [10, -10, 9, -10]), ((3, 4, 1, 2), [9, -10, 10, -10])])
def test_the_coin_that_rake_leaves_odd_goes_from_the_left_of_the_last_hands_dealer(seats, nets):
    assert drop_lowest(last_card(scores=(11, 3), players=4, rake=500, seats=seats), 1).nets == nets


def test_after_fifty_hands_the_higher_score_wins():
    assert drop_lowest(last_card(scores=(1, 2), hand_number=49), 1).told("round.settled") == []
    assert drop_lowest(last_card(scores=(1, 2), hand_number=50), 1).nets == [-10, 10]


def test_players_who_never_capture_draw_after_fifty_hands_and_pay_no_rake():
    table = drop_lowest(apprentice(stake=100, rake=500), 50 * 36)
    assert (len(table.told("apprentice.hand_scored")), table.nets) == (50, [0, 0])
