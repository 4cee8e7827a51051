from bryony_domain.house.guest_records import PlayerErased
from bryony_domain.house.guests import GuestsToppedUp
from tests.reconciling import assert_reconciles
from tests.salon import CASHIER, MANAGER, Salon, refused


def top_up(salon, amount, reset=False):
    return salon.do(MANAGER, "house", GuestsToppedUp(amount, reset))


def test_a_top_up_raises_the_poor_and_leaves_the_rich():
    salon = Salon()
    guests = [salon.player(coins) for coins in (0, 40, 100, 250)]
    first, *each = top_up(salon, 100)
    assert [salon.balance(guest) for guest in guests] == [100, 100, 100, 250]
    assert first.data == GuestsToppedUp(100, False, guests=2, given=160, taken_back=0)
    assert [event.stream for event in each] == guests[:2]


def test_a_reset_pays_the_losers_with_the_winners_coin():
    salon = Salon(vault=0)
    guests = [salon.player(coins) for coins in (0, 40, 100, 260)]
    top_up(salon, 100, reset=True)
    assert [salon.balance(guest) for guest in guests] == [100] * 4
    figures = salon.close_day().figures
    assert (figures.gifts, figures.taken_back) == (160, 160)
    assert_reconciles(figures)


def test_a_vault_that_cannot_top_up_everyone_tops_up_nobody():
    salon = Salon(vault=150)
    guests = [salon.player(0), salon.player(0)]
    with refused("insufficient_funds") as caught:
        top_up(salon, 100)
    assert "needs 200" in caught.value.detail
    assert [salon.balance(guest) for guest in guests] == [0, 0]


def test_coin_in_play_counts_towards_the_amount_and_is_never_taken():
    salon = Salon()
    table = salon.table("roulette", 2, coins=100)
    table.move(1, {"type": "bet", "kind": "red", "amount": 20}).move(2, {"type": "bet", "kind": "red", "amount": 90})
    top_up(salon, 100)
    assert [salon.balance(player) for player in table.players.values()] == [80, 10]
    top_up(salon, 50, reset=True)
    assert [salon.balance(player) for player in table.players.values()] == [30, 0]
    assert table.round.staked == 110


def test_house_players_and_the_erased_are_no_guests():
    salon = Salon()
    shill, gone = salon.player(500, house=True), salon.player(5)
    salon.do(MANAGER, gone, PlayerErased())
    top_up(salon, 100, reset=True)
    assert (salon.balance(shill), salon.balance(gone)) == (500, 5)


def test_only_a_manager_tops_up_or_erases():
    salon = Salon()
    with refused("forbidden"):
        salon.do(CASHIER, "house", GuestsToppedUp(5))
    with refused("forbidden"):
        salon.do(CASHIER, salon.player(), PlayerErased())
    with refused("player_not_found"):
        salon.do(MANAGER, "ply_nobody", PlayerErased())
