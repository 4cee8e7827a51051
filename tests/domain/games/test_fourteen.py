import pytest

from bryony_domain.games.fourteen import FIRST_VERSION
from bryony_domain.house.founding import HouseOpened
from tests.domain.games.cards.rigging import rig, seen, turn
from tests.domain.games.kruth import DRAW, cards, counts, public_log, stacked
from tests.domain.games.setups import Setup
from tests.domain.games.winners import places_that_never_win
from tests.salon import Salon, refused

CALL = {"type": "call"}


def bet(amount):
    return {"type": "bet", "amount": amount}


def discard(card):
    return {"type": "discard", "card": cards(card)[0]}


def fourteen(*hands, bets=None, **options):
    table = stacked("fourteen", *hands, **options)
    for seat, amount in enumerate(bets or [10] * len(hands), 1):
        table.move(seat, bet(amount))
    return table.deal()


def showdown(*hands, **options):
    """Each player is dealt two of their three cards and draws the third. Then seat 1 calls."""
    pairs, thirds = zip(*(hand.rsplit(maxsplit=1) for hand in hands), strict=True)
    table = fourteen(*pairs, then=" ".join(thirds), **options)
    for seat in table.players:
        table.move(seat, DRAW)
    return table.move(1, CALL)


def worth(total, element):
    moods = {12: "life truth death", 13: "life truth deceit", 14: "life truth kings", 15: "life truth fate"}
    return " ".join(f"{mood}/{element}" for mood in moods[total].split())


def totals(*numbers, **options):
    return showdown(*map(worth, numbers, ("wind", "sun", "stone", "water")), **options)


def test_each_player_bets_their_own_amount_within_the_limits():
    table = Salon().table("fourteen", 2, min_bet=2, max_bet=10)
    with refused("below_min_bet"):
        table.move(1, bet(1))
    with refused("above_max_bet"):
        table.move(1, bet(11))
    table.move(1, bet(2)).move(2, bet(10)).deal()
    assert [(player["bet"], player["cards"]) for player in seen(table)["players"]] == [(2, 2), (10, 2)]


def test_a_player_sees_their_own_total_and_nobody_elses():
    table = fourteen("life/wind truth/sun", "fate/sun death/water")
    assert [seen(table, seat)["total"] for seat in (1, 2, None)] == [11, 5, None]
    assert "fate_of_sun" not in str([table.view(1), table.view(), public_log(table)])


def test_a_turn_is_one_draw_or_one_discard():
    table = fourteen("life/wind truth/sun", "fate/sun death/water").move(1, DRAW).move(2, discard("fate/sun"))
    assert (counts(table), turn(table)) == ([3, 1], 1)


def test_nobody_calls_on_their_first_turn_not_even_the_dealer():
    table = fourteen("life/wind truth/sun", "fate/sun death/water")
    for seat in (1, 2):
        assert CALL not in table.view(seat)["moves"]
        with refused("too_early_to_call"):
            table.move(seat, CALL)
        table.move(seat, DRAW)
    assert table.move(1, CALL).settled


def test_a_player_keeps_at_least_one_card():
    table = fourteen("life/wind truth/sun", "fate/sun death/water").move(1, discard("truth/sun")).move(2, DRAW)
    assert table.view(1)["moves"] == [CALL, DRAW]
    with refused("last_card"):
        table.move(1, discard("life/wind"))


def test_only_a_card_in_the_hand_can_be_discarded():
    with refused("card_not_held"):
        fourteen("life/wind truth/sun", "fate/sun death/water").move(1, discard("fate/sun"))


@pytest.mark.parametrize("by_default", [False, True])
def test_discards_are_face_down(by_default):
    table = fourteen("life/wind truth/sun", "fate/sun death/water")
    table = table.time_out() if by_default else table.move(1, discard("truth/sun"))
    assert seen(table, 2)["discards"] == 1
    assert "truth_of_sun" not in str([table.view(2), table.view(), public_log(table)])


def test_on_a_call_all_show():
    shown = totals(13, 12).told("cards.shown")
    assert [set(hand.cards) for hand in shown] == [set(cards(worth(13, "wind"))), set(cards(worth(12, "sun")))]


def test_the_nearest_to_fourteen_wins_and_fifteen_is_never_near():
    assert totals(12, 15, 13).nets == [-10, -10, 20]
    assert totals(13, 14).nets == [-10, 10]
    assert totals(15, 12).nets == [-10, 10]


def test_a_hand_may_stand_above_fourteen_until_somebody_calls():
    table = fourteen("life/wind life/sun", "fate/sun death/water", then="truth/sun death/sun deceit/sun")
    table.move(1, DRAW).move(2, DRAW)
    assert seen(table, 1)["total"] == 17
    assert table.move(1, discard("truth/sun")).move(2, DRAW).move(1, CALL).nets == [10, -10]


def test_the_caller_wins_a_tie_alone():
    assert totals(13, 13, 12).nets == [20, -10, -10]


def test_a_winning_caller_who_bet_5_takes_4_from_a_bet_of_4_and_5_from_a_bet_of_10():
    table = totals(14, 13, 12, bets=[5, 4, 10])
    assert table.nets == [9, -4, -5]
    assert table.salon.balance(table.players[3]) == 995


def test_any_other_winner_takes_the_whole_pot_however_little_they_bet():
    assert totals(13, 14, 12, bets=[5, 1, 10]).nets == [-5, 15, -10]


def test_winners_other_than_the_caller_take_back_their_bets_and_share_the_rest_equally():
    assert totals(12, 14, 14, 13, bets=[5, 1, 20, 10]).nets == [-5, 8, 7, -10]


def test_if_every_hand_is_over_fourteen_the_bets_go_back_unraked():
    assert totals(15, 15, bets=[50, 100], rake=1000).nets == [0, 0]


@pytest.mark.parametrize(("options", "won"), [({"rake": 1000}, 81), ({"rake": 1000, "rake_cap": 2}, 88)])
def test_rake_is_taken_on_what_the_losers_pay_not_on_what_they_bet(options, won):
    assert totals(14, 13, 12, bets=[50, 40, 100], **options).nets == [won, -40, -50]


def test_the_default_is_the_lowest_card_on_a_first_turn_and_then_a_call():
    table = fourteen("life/wind truth/sun", "fate/sun fate/water").time_out().time_out()
    assert [seen(table, seat)["hand"] for seat in (1, 2)] == [cards("life/wind"), cards("fate/sun")]
    assert table.time_out().told("fourteen.called")[0].seat == 1


def test_after_twenty_turns_each_all_show_with_no_caller():
    table = fourteen("life/wind death/sun", "life/sun death/water", "fate/sun death/wind", bets=[1, 2, 10])
    for lap in range(20):
        for seat in (1, 2, 3):
            assert seen(table)["turn"] == lap + 1
            drawn = table.told("cards.drawn")[seat - 4].cards[0] if lap % 2 else None
            table.move(seat, {"type": "discard", "card": drawn} if drawn else DRAW)
    # Seats 1 and 2 tie on 7. With no caller they share, and are not held to the smaller bet.
    assert table.nets == [5, 5, -10]
    assert len(table.told("cards.shown")) == 3


def eleven_and_no_stock():
    """Under version 1, which has one deck for any number."""
    table = Salon(opened=HouseOpened("main", 1)).table("fourteen", 11).enter_all().deal().move(1, DRAW).move(2, DRAW)
    assert seen(table)["stock"] == 0
    return table


def test_with_neither_stock_nor_discards_nobody_can_draw():
    table = eleven_and_no_stock()
    assert [move["type"] for move in table.view(3)["moves"]] == ["discard", "discard"]
    with refused("nothing_to_draw"):
        table.move(3, DRAW)


def test_the_discards_are_shuffled_into_a_new_stock_and_stay_secret():
    table = eleven_and_no_stock()
    gone = {seen(table, seat)["hand"][0] for seat in (3, 4)}
    table.time_out().time_out().move(5, DRAW)
    assert set(table.told("draw.shuffled")[-1].cards) == gone
    assert len(gone & set(seen(table, 5)["hand"])) == 1
    assert (seen(table)["stock"], seen(table)["discards"]) == (1, 0)
    assert not any(card in str([table.view(6), public_log(table)]) for card in gone)


def test_a_last_turn_that_needs_a_reshuffle_gets_its_card_before_all_show():
    table = eleven_and_no_stock()
    for seat in range(3, 11):
        table.move(seat, table.view(seat)["moves"][0])
    rig(table, turns=20 * 11 - 1).move(11, DRAW)
    assert [len(hand.cards) for hand in table.told("cards.shown")] == [3, 3, *[1] * 8, 3]


def test_a_twelfth_player_has_no_seat():
    table = Salon().table("fourteen", 11)
    with refused("table_full"):
        table.sit(table.salon.player())


@pytest.mark.parametrize("players, stock", [(8, 24 - 16), (9, 48 - 18), (11, 48 - 22)])
def test_nine_or_more_players_use_two_decks(players, stock):
    assert seen(Salon().table("fourteen", players).enter_all().deal())["stock"] == stock


def test_of_two_equal_cards_one_is_offered_and_one_is_discarded():
    (card,) = cards("life/sun")
    table = Salon().table("fourteen", 9).stack(card, *cards("death/sun death/sun death/wind death/wind"))
    table.salon.chance.shuffles[0] += (*cards("fate/sun fate/sun fate/wind fate/wind"), card)
    table.enter_all().deal()
    assert table.view(1)["moves"] == [discard("life/sun"), DRAW]
    assert table.move(1, discard("life/sun")).view(1)["state"]["hand"] == [card]


def test_under_version_1_some_of_eleven_places_never_won():
    assert places_that_never_win(Setup(FIRST_VERSION, 11, {}), rounds=200)
