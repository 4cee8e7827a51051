from fractions import Fraction
from random import Random

import msgspec
import pytest

from bryony_domain.core.events import EVENT_TYPES
from bryony_domain.edge.figures import Sum, figures, total
from bryony_domain.edge.monitors import DayMonitor, PlayerMonitor, TableMonitor
from bryony_domain.edge.projection import FOLLOWED, EdgeProjection, subjects
from bryony_domain.house.cage import BoughtIn, CashedOut, GiftGiven
from bryony_domain.house.guests import GuestsToppedUp
from bryony_domain.house.reversals import reversal_of
from bryony_domain.ledger.accounts import bank
from bryony_domain.ledger.chart import MOVEMENTS
from tests.domain.edge.nights import correct, mixed_night, play_out, projection_of, spin
from tests.salon import CASHIER, MANAGER, Salon


def row(salon, grouping="table", key=None, circle=None, day=None):
    wanted = {"grouping": grouping, "key": key, "circle": circle, "day": day}
    return figures(
        total(
            Sum(line.scale, tally)
            for line, tally in projection_of(salon).sums.items()
            if all(value in (None, getattr(line, name)) for name, value in wanted.items())
        )
    )


def variance(win_by_pocket):
    wins = [Fraction(win_by_pocket(pocket)) for pocket in range(37)]
    return str(sum(win * win for win in wins) / 37 - (sum(wins) / 37) ** 2)


def counts(salon, table):
    dice = projection_of(salon).monitor(TableMonitor, table.id).dice
    return {face: count for bias in dice.values() for face, count in zip(bias.faces, bias.counts, strict=True) if count}


def test_ten_coins_lost_on_one_number():
    salon = Salon()
    spin(salon.table("roulette", 1), 5, (1, "straight", 10, 17))
    seen = row(salon)
    assert (seen.rounds, seen.turnover, seen.house_win, seen.net) == (1, 10, 10, -10)
    assert (seen.expected_win, seen.variance, seen.edge, seen.return_to_player) == ("10/37", "4665600/1369", 1, 0)
    assert (seen.luck, seen.band, seen.z) == pytest.approx((360 / 37, 1.96 * 2160 / 37, 1 / 6), rel=1e-4)


def test_guests_and_house_players_have_variances_of_their_own_and_together_a_third():
    salon = Salon()
    table = salon.table("roulette", 1).sit(salon.player(house=True))
    spin(table, 1, (1, "first_dozen", 10), (2, "last_dozen", 30))

    def guest(pocket):
        return -20 if 1 <= pocket <= 12 else 10

    def house(pocket):
        return -60 if pocket >= 25 else 30

    assert [
        (seen.rounds, seen.house_win, seen.variance)
        for seen in (row(salon, circle=c) for c in ("guests", "house", None))
    ] == [
        (1, -20, variance(guest)),
        (1, 30, variance(house)),
        (1, 10, variance(lambda pocket: guest(pocket) + house(pocket))),
    ]


def test_rake_is_expected_as_taken_and_belongs_to_who_paid_it():
    salon = Salon()
    table = salon.table("whiras_luck", 2, stake=100, rake=500)
    play_out(table)
    loser, winner = (
        row(salon, "player", result.player) for result in sorted(table.settled.results, key=lambda r: r.net)
    )
    assert (loser.net, loser.house_win, loser.rake, loser.expected_win, loser.z) == (-100, 5, 5, "5", None)
    assert (winner.net, winner.house_win, winner.return_to_player) == (95, 0, 1.95)


def test_games_with_different_denominators_add_up_exactly():
    salon = Salon()
    spin(salon.table("roulette", 1), 5, (1, "straight", 10, 17))
    salon.table("ladys_hazard", 1).move(1, {"type": "bet", "amount": 3}).load((6, 6, 6)).deal()
    assert Fraction(row(salon).expected_win) == Fraction(10, 37) + 3 * Fraction(7, 81)


def test_a_voided_round_counts_for_nothing_but_its_draws_do():
    salon = Salon()
    table = spin(salon.table("roulette", 1), 0, (1, "red", 10)).void()
    assert row(salon).rounds == 0
    assert counts(salon, table) == {0: 1}


@pytest.mark.parametrize("end", [play_out, lambda table: table.void()])
def test_dice_under_a_cup_are_counted_only_when_their_round_has_ended(end):
    salon = Salon()
    table = salon.table("liars_dice", 2).enter_all().deal()
    assert counts(salon, table) == {}
    end(table)
    assert sum(counts(salon, table).values()) == sum(len(thrown.faces) for thrown in table.told("draw.thrown")) >= 10


def test_a_prisoner_leaves_each_spins_luck_with_a_mean_of_zero():
    def luck(*pockets):
        salon = Salon()
        table = spin(salon.table("roulette", 1), pockets[0], (1, "red", 11))
        if not pockets[0]:
            table.move(1, {"type": "imprison", "kind": "red"})
        for pocket in pockets[1:]:
            spin(table, pocket)
        return projection_of(salon).monitor(PlayerMonitor, table.players[1]).luck.luck

    assert sum(luck(pocket) for pocket in range(37)) == pytest.approx(0, abs=1e-9)
    assert sum(luck(0, pocket) - luck(0) for pocket in range(37)) == pytest.approx(0, abs=1e-9)


def test_drop_is_what_guests_bought_in_for_and_a_top_up_is_a_gift():
    salon = Salon()
    guest, shill = salon.player(100), salon.player(700, house=True)
    salon.do(CASHIER, guest, CashedOut(30))
    salon.do(MANAGER, shill, GiftGiven(5))
    salon.do(MANAGER, "house", GuestsToppedUp(90))
    first = salon.books.house.day
    salon.wait(86_400)
    salon.do(CASHIER, guest, BoughtIn(8))
    projection = projection_of(salon)
    assert msgspec.to_builtins(projection.monitor(DayMonitor, first)) == {
        "guests": {"drop": 100, "cash_outs": 30, "gifts": 20},
        "house": {"drop": 700, "gifts": 5},
    }
    assert projection.monitor(DayMonitor, salon.books.house.day).guests.drop == 8


def test_a_reversed_buy_in_comes_off_the_drop_and_is_no_cash_out():
    salon = Salon()
    guest = salon.player(100)
    (mistake,) = salon.do(CASHIER, guest, BoughtIn(900))
    salon.do(MANAGER, guest, reversal_of(mistake))
    assert msgspec.to_builtins(projection_of(salon).monitor(DayMonitor, salon.books.house.day).guests) == {"drop": 100}


def test_the_rows_the_counts_and_the_luck_follow_a_corrected_throw():
    salon = Salon()
    table = spin(salon.table("roulette", 1, coins=10, chance="recorded"), 17, (1, "straight", 10, 17))
    salon.do(CASHIER, table.players[1], CashedOut(360))
    correct(table, 7)
    for grouping in ("table", "bet", "player", "dealer", "stretch"):
        seen = row(salon, grouping)
        assert (seen.rounds, seen.house_win, seen.expected_win, seen.variance) == (1, 10, "10/37", "4665600/1369")
    assert counts(salon, table) == {7: 1}
    luck = projection_of(salon).monitor(TableMonitor, table.id).luck
    assert (luck.rounds, luck.luck) == (1, pytest.approx(360 / 37))


def test_a_later_correction_goes_into_the_open_day():
    salon = Salon()
    table = spin(salon.table("roulette", 1, chance="recorded"), 17, (1, "straight", 10, 7))
    first = salon.books.house.day
    salon.wait(86_400)
    salon.close_day()
    correct(table, 7)
    days = [row(salon, day=day) for day in (first, salon.books.house.day)]
    assert [(day.rounds, day.turnover, day.house_win, day.edge) for day in days] == [(1, 10, 10, 1), (0, 0, -360, None)]


def test_a_round_that_a_correction_refunds_leaves_the_rows_but_its_true_throw_counts():
    salon = Salon()
    table = salon.table("ladys_hazard", 1, chance="recorded").move(1, {"type": "bet", "amount": 5})
    table.deal().record_throw(6, 6, 6)
    salon.close_day()
    correct(table, 1, 3, 6)
    assert (row(salon).rounds, row(salon).house_win, row(salon).variance) == (0, 0, "0")
    assert (row(salon, day=salon.books.house.day).band, counts(salon, table)) == (None, {1: 1, 3: 1, 6: 1})


def test_a_day_of_a_million_rounds_has_a_point_for_each_of_the_first_128_and_fewer_than_1_000_in_all():
    day = DayMonitor()
    stretches = {day.next_round(number) for number in range(1_000_000)}
    assert stretches > set(range(128))
    assert len(stretches) < 1_000


@pytest.fixture(scope="module")
def night():
    return mixed_night(Random(1))


def test_every_grouping_adds_up_to_what_the_tables_have_won(night):
    banks = sum(coins for account, coins in night.books.balances.items() if account.startswith(("bank:", "rake:")))
    filled = 10**9 - night.books.balance("vault")
    rows = [row(night, grouping) for grouping in ("table", "bet", "player", "dealer", "stretch")]
    assert {seen.house_win for seen in rows} == {banks - filled}
    assert len({(seen.turnover, seen.expected_win, seen.rake) for seen in rows}) == 1


def test_the_monitor_of_a_bank_agrees_with_the_ledger(night):
    projection = projection_of(night)
    assert all(
        projection.monitor(TableMonitor, table).bank == night.books.balance(bank(table)) for table in night.books.rounds
    )


def test_an_event_needs_no_monitor_but_its_subjects_the_houses_and_the_days(night):
    kept = {}
    for event in night.events:
        wanted = set(subjects(event))
        alone = EdgeProjection(
            {it: monitor for it, monitor in kept.items() if it in wanted or it[0] in ("house", "day")}
        )
        alone.follow(event)
        kept |= alone.monitors
    assert kept == projection_of(night).monitors


def test_every_event_that_moves_coin_to_or_from_a_player_or_a_bank_outside_play_is_followed():
    counted = {"buy_ins", "cash_outs", "gifts", "taken_back", "fills", "credits", "win"}
    assert {name for name, kind in MOVEMENTS.items() if counted & kind.figures.keys()} & set(EVENT_TYPES) <= set(
        FOLLOWED
    )
