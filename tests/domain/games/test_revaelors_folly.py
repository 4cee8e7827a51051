import pytest

from bryony_domain.games.cards.decks import MINOR_ARCANA
from tests.domain.games.cards.rigging import cards, column, defaults, holding, one_at_a_time, play, playable, seen, turn
from tests.salon import Salon, refused

STOCK = ["14_of_magi", "14_of_monks", "14_of_nobles"]


def folly(**options):
    table = Salon().table("revaelors_folly", 2, **options).enter_all()
    return table.stack(*one_at_a_time(MINOR_ARCANA, 14, [], [], kept_back=STOCK), *STOCK).deal()


def second_part(**options):
    """Seat 1 holds only Nobles and seat 2 only Merchants, which never trump each other: the leader always wins."""
    table = defaults(folly(**options), 28)
    return holding(table, cards("nobles", *range(1, 15)), cards("merchants", *range(1, 15)))


def test_each_gets_fourteen_cards_the_next_is_turned_up_and_the_non_dealer_leads():
    table = folly()
    state = seen(table)
    assert (column(table, "cards"), state["prize"], state["stock"]) == ([14, 14], "14_of_magi", 27)
    assert (state["dealer"], state["part"], turn(table), len(playable(table))) == (2, 1, 1, 14)


@pytest.mark.parametrize(
    ("led", "answer", "winner"),
    [
        ("6_of_magi", "7_of_magi", 2),
        ("6_of_magi", "6_of_nobles", 2),
        ("6_of_magi", "7_of_nobles", 2),
        ("6_of_magi", "5_of_nobles", 1),
        ("6_of_magi", "5_of_magi", 1),
        ("6_of_magi", "13_of_merchants", 1),
        ("6_of_magi", "13_of_monks", 1),
        ("6_of_nobles", "6_of_monks", 2),
        ("6_of_monks", "6_of_merchants", 2),
        ("6_of_merchants", "6_of_magi", 2),
        ("6_of_nobles", "13_of_magi", 1),
    ],
)
def test_a_lead_falls_to_a_higher_card_of_its_suit_or_an_equal_or_higher_one_of_its_weakness(led, answer, winner):
    table = play(holding(folly(), [led], [answer]), led, answer)
    assert (seen(table)["last_trick"]["winner"], turn(table)) == (winner, winner)


def test_a_player_who_holds_the_suit_led_may_follow_or_trump_and_nothing_else():
    table = play(
        holding(folly(), ["6_of_magi"], ["2_of_magi", "5_of_nobles", "6_of_nobles", "9_of_monks"]), "6_of_magi"
    )
    assert playable(table) == ["2_of_magi", "6_of_nobles"]
    for card in ("5_of_nobles", "9_of_monks"):
        with refused("must_follow_suit"):
            play(table, card)
    assert turn(play(table, "6_of_nobles")) == 2


def test_a_player_without_the_suit_led_may_play_anything_and_need_not_trump():
    table = play(holding(folly(), ["6_of_magi"], ["5_of_nobles", "6_of_nobles", "9_of_monks"]), "6_of_magi")
    assert playable(table) == ["5_of_nobles", "6_of_nobles", "9_of_monks"]


def test_the_default_is_the_legal_card_of_lowest_rank_even_if_it_trumps():
    table = play(holding(folly(), ["6_of_magi"], ["1_of_monks", "9_of_magi", "7_of_nobles"]), "6_of_magi").time_out()
    assert seen(table)["last_trick"]["cards"][1]["card"] == "7_of_nobles"


@pytest.mark.parametrize(("answer", "winner", "loser"), [("7_of_magi", 2, 1), ("5_of_magi", 1, 2)])
def test_the_winner_takes_the_prize_the_loser_the_next_card_unseen_and_the_trick_is_thrown_away(answer, winner, loser):
    table = play(holding(folly(), ["6_of_magi"], [answer]), "6_of_magi", answer)
    assert (seen(table, winner)["hand"], seen(table, loser)["hand"]) == (["14_of_magi"], ["14_of_monks"])
    assert (seen(table)["prize"], seen(table)["stock"]) == ("14_of_nobles", 25)
    assert "14_of_monks" not in str(table.view(winner))
    assert all(event.secret for event in table.salon.events if "14_of_monks" in str(event.data))


def test_the_first_part_lasts_until_the_stock_is_gone_and_its_tricks_count_for_nothing():
    table = defaults(folly(), 27)
    assert (seen(table)["part"], sum(column(table, "tricks")), table.told("round.settled")) == (1, 13, [])
    state = seen(defaults(table, 1))
    assert (state["part"], state["prize"], state["stock"]) == (2, None, 0)
    assert (column(table, "cards"), column(table, "tricks")) == ([14, 14], [0, 0])


@pytest.mark.parametrize("winner", [1, 2])
def test_whoever_took_the_last_trick_of_the_first_part_leads_the_second(winner):
    table = defaults(folly(), 26)
    holding(table, *(["9_of_magi" if seat == winner else "8_of_magi"] for seat in (1, 2)))
    assert (turn(defaults(table, 2)), seen(table)["part"], seen(table)["last_trick"]["winner"]) == (winner, 2, winner)


def test_play_stops_at_the_first_seventh_trick():
    table = second_part(stake=10)
    leader = turn(table)
    assert defaults(table, 13).told("round.settled") == []
    assert defaults(table, 1).nets == [10 if seat == leader else -10 for seat in (1, 2)]


def test_at_six_all_the_thirteenth_trick_decides():
    def take_trick(winner):
        held = {winner: "9_of_magi", 3 - winner: "8_of_magi"}
        defaults(holding(table, [held[1]], [held[2]]), 2)

    table = second_part(stake=10)
    for winner in [1] * 6 + [2] * 6:
        take_trick(winner)
    assert column(table, "tricks") == [6, 6]
    take_trick(2)
    assert table.nets == [-10, 10]
