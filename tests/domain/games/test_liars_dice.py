import pytest

from tests.salon import Salon, refused

CHALLENGE = {"type": "challenge"}


def bid(quantity, face):
    return {"type": "bid", "quantity": quantity, "face": face}


def liars_dice(*cups, players=None, **options):
    table = Salon().table("liars_dice", players or len(cups), **options)
    return table.load(*([*map(int, cup)] for cup in cups)).enter_all().deal()


def dice(table):
    return [player["dice"] for player in table.view()["state"]["players"]]


def overbid(table, seat, challenger):
    """Claim that every die is a 6. The seeded dice of these tests never are."""
    return table.move(seat, bid(sum(dice(table)), 6)).move(challenger, CHALLENGE)


def test_a_player_sees_their_own_cup_and_a_spectator_none():
    table = liars_dice("12345", "66621")
    assert [table.view(seat)["state"]["cup"] for seat in (1, 2, None)] == [[1, 2, 3, 4, 5], [6, 6, 6, 2, 1], None]
    assert [(thrown.seat, bool(thrown.blind)) for thrown in table.told("draw.thrown")] == [(1, True), (2, True)]


def test_with_no_house_player_the_dealers_left_opens():
    assert liars_dice(players=3).round.to_move == (1,)


def test_the_first_house_player_in_the_order_of_play_opens():
    salon = Salon()
    table = salon.table("liars_dice")
    for house in (False, True, False, True):
        table.sit(salon.player(house=house))
    assert table.enter_all().deal().round.to_move == (2,)
    assert table.void().enter_all().deal().void().enter_all().deal().round.to_move == (4,)


@pytest.mark.parametrize(
    ("move", "code"),
    [(bid(3, 4), "bid_too_low"), (bid(2, 4), "bid_too_low"), (bid(4, 5), "wrong_face"), (bid(11, 4), "bid_too_high")],
)
def test_a_raise_is_more_of_the_same_face_within_the_dice_in_play(move, code):
    table = liars_dice(players=2).move(1, bid(3, 4))
    assert table.view(2)["moves"] == [CHALLENGE, *(bid(quantity, 4) for quantity in range(4, 11))]
    with refused(code):
        table.move(2, move)


def test_the_opener_cannot_challenge():
    with refused("nothing_to_challenge"):
        liars_dice(players=2).move(1, CHALLENGE)


def test_a_bid_of_more_than_there_are_costs_the_bidder_a_die_and_ones_are_not_wild():
    table = liars_dice("44111", "41111", "11111").move(1, bid(1, 4)).move(2, bid(4, 4)).move(3, CHALLENGE)
    assert (dice(table), table.round.to_move) == ([5, 4, 5], (2,))
    assert len(table.view(2)["state"]["cup"]) == 4


def test_a_bid_that_is_exactly_true_costs_the_challenger_a_die_and_the_cups_are_shown():
    table = liars_dice("44111", "41111").move(1, bid(3, 4)).move(2, CHALLENGE)
    assert (dice(table), table.round.to_move) == ([5, 4], (2,))
    assert table.view()["state"]["bids"] == []
    assert table.view()["state"]["last_challenge"] == {
        "cups": [{"seat": 1, "faces": [4, 4, 1, 1, 1]}, {"seat": 2, "faces": [4, 1, 1, 1, 1]}],
        "bid": {"seat": 1, "quantity": 3, "face": 4},
        "challenger": 2,
        "showing": 3,
        "loser": 2,
    }


def test_when_the_loser_is_out_the_next_player_opens_and_the_turn_passes_them_by():
    table = liars_dice(players=3).move(1, bid(1, 6))
    for _ in range(5):
        overbid(table, 2, 3)
    assert (dice(table), table.round.to_move) == ([5, 0, 5], (3,))
    assert table.view(2)["state"]["cup"] is None
    assert table.move(3, bid(1, 2)).move(1, bid(2, 2)).round.to_move == (3,)


def test_the_last_player_with_dice_takes_the_pot_less_the_rake():
    table = liars_dice(players=2, stake=40, rake=500)
    for _ in range(5):
        overbid(table, 1, 2)
    assert table.nets == [-40, 38]


@pytest.mark.parametrize(("players", "quantity"), [(2, 2), (3, 3), (6, 6), (8, 7)])
def test_the_default_is_to_open_with_sixes_and_otherwise_to_challenge(players, quantity):
    table = liars_dice(players=players).time_out()
    assert table.view()["state"]["bids"] == [{"seat": 1, "quantity": quantity, "face": 6}]
    assert table.time_out().view()["state"]["last_challenge"]["challenger"] == 2


def test_a_bid_beyond_the_200_that_are_listed_is_still_legal():
    table = liars_dice(players=8)
    assert table.view(1)["more_moves"] and bid(40, 1) not in table.view(1)["moves"]
    assert table.move(1, bid(40, 1)).view(2)["moves"] == [CHALLENGE]


def test_the_longest_game_reaches_no_further_than_the_declared_bound():
    table, steps = liars_dice(players=8), 0
    while table.round.phase == "playing":
        (seat,), state, steps = table.round.to_move, table.round.state, table.round.step + 1
        quantity = len(state.bids) + 1
        table.move(seat, bid(quantity, 1) if quantity <= state.in_play else CHALLENGE)
    assert sum(range(2, 41)) < steps <= table.round.game.most_steps


def test_dice_under_a_cup_cannot_be_recorded():
    with refused("not_recordable"):
        Salon().table("liars_dice", chance="recorded")
