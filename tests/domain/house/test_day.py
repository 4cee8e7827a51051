import pytest

from bryony_domain import rules
from bryony_domain.core.books import Books
from bryony_domain.house.cage import BoughtIn, CashedOut, GiftGiven
from bryony_domain.house.calendar import label_after
from bryony_domain.house.day import CashCounted, ClosedDay, DayClosed, Figures
from bryony_domain.house.founding import CutOffChanged, HouseOpened
from bryony_domain.tables.banks import Credited, Filled
from bryony_domain.tables.correction_events import RoundCorrected, restate
from tests.forgery import Log
from tests.reconciling import assert_reconciles
from tests.salon import CASHIER, DEALER, MANAGER, LoadedChance, Salon, refused

# The salon opens at 20:00 UTC on 21 December, and its days end at 06:00.
CUT_OFF = "2026-12-22T06:00:00.000000Z"
NEXT_CUT_OFF = "2026-12-23T06:00:00.000000Z"


def red(amount):
    return {"type": "bet", "kind": "red", "amount": amount}


def wheel(salon):
    return salon.table("roulette", 1, coins=100, bank=5000, chance="recorded")


def test_a_close_states_every_movement_of_the_day():
    salon = Salon(vault=10_000)
    table = wheel(salon)
    anne = table.players[1]
    table.move(1, red(30)).deal().record_throw(2)
    table.move(1, red(10)).deal().record_throw(1)
    table.move(1, red(7)).void()
    salon.do(MANAGER, anne, GiftGiven(5))
    salon.do(CASHIER, anne, CashedOut(40))
    salon.do(MANAGER, table.id, Filled(200))
    salon.do(MANAGER, table.id, Credited(50, "bank"))
    table.move(1, red(4))

    figures = salon.close_day().figures

    assert figures == Figures.of(
        buy_ins=100,
        cash_outs=40,
        gifts=5,
        win=30 - 10,
        closing_liability=45,
        in_play=4,
        deposits=10_000,
        closing_cash=10_060,
        fills=5200,
        credits=50,
        closing_banks=5170,
        rounds=2,
        voids=1,
        refunded=7,
    )
    assert salon.balance(anne) + figures.in_play == figures.closing_liability
    assert_reconciles(figures)


def test_a_round_belongs_to_the_day_in_which_it_settles():
    salon = Salon(vault=10_000)
    table = wheel(salon).move(1, red(30)).deal()
    salon.at = CUT_OFF
    first = salon.close_day("timer").figures
    table.record_throw(2)
    second = salon.close_day().figures

    assert table.settled.day == "2026-12-22"
    assert (first.win, first.in_play, first.closing_liability) == (0, 30, 100)
    assert (second.opening_liability, second.win, second.in_play, second.closing_liability) == (100, 30, 0, 70)
    assert (second.opening_cash, second.opening_banks, second.buy_ins) == (10_100, 5000, 0)
    assert salon.books.get(ClosedDay, "2026-12-21").figures == first


def test_a_stake_leaves_the_days_totals_alone():
    salon = Salon()
    table = wheel(salon)
    totals = dict(salon.books.by_kind["day_totals"])
    table.move(1, red(3)).move(1, {"type": "withdraw"})
    assert salon.books.by_kind["day_totals"]["open"] is totals["open"]


def test_nothing_is_decided_from_the_cut_off_until_the_day_is_closed():
    salon = Salon()
    anne = salon.player()
    rules.decide(salon.books, CASHIER, "2026-12-22T05:59:59.999999Z", anne, BoughtIn(1), salon.chance)
    with refused("day_not_closed"):
        rules.decide(salon.books, CASHIER, CUT_OFF, anne, BoughtIn(1), salon.chance)


def test_the_timer_closes_only_at_the_cut_off_and_a_cashier_never():
    salon = Salon()
    with refused("not_due"):
        salon.close_day("timer")
    with refused("forbidden"):
        salon.close_day(CASHIER)
    salon.at = CUT_OFF
    closed = salon.close_day("timer")
    assert (closed.day, closed.next_day, closed.next_cut_off) == ("2026-12-21", "2026-12-22", NEXT_CUT_OFF)


def test_a_date_that_is_closed_early_goes_on_in_parts_until_its_cut_off():
    salon = Salon()
    closes = [salon.close_day() for _ in range(98)]
    with refused("too_many_closes"):
        salon.close_day()
    salon.at = CUT_OFF
    last = salon.close_day("timer")

    labels = [closed.day for closed in closes] + [last.day, last.next_day]
    assert labels[:3] == ["2026-12-21", "2026-12-21.02", "2026-12-21.03"]
    assert labels[-2:] == ["2026-12-21.99", "2026-12-22"]
    assert labels == sorted(set(labels))
    assert {closed.next_cut_off for closed in closes} == {CUT_OFF}


def test_labels_go_forward_even_when_a_move_to_the_west_repeats_a_date():
    assert label_after("2026-12-22", "2026-12-21") == "2026-12-22.02"
    assert label_after("2026-12-31.99", "2026-12-31") == "2027-01-01"


def test_a_house_that_was_off_for_weeks_closes_once():
    salon = Salon()
    salon.at = "2027-02-01T12:00:00.000000Z"
    salon.player()
    (closed,) = [event.data for event in salon.events if event.type == "day.closed"]
    assert (closed.day, closed.next_day) == ("2026-12-21", "2027-02-01")


def test_a_close_that_names_another_day_ends_nothing():
    salon = Salon()
    salon.close_day()
    with refused("wrong_day"):
        salon.do(MANAGER, "house", DayClosed("2026-12-21", CUT_OFF, day="2026-12-21"))


@pytest.mark.parametrize(
    ("day", "cut_off", "code"),
    [
        ("2026-12-21", "2026-12-21T20:00:00.000000Z", "impossible_cut_off"),
        ("2026-12-21", "2026-12-23T20:00:00.000001Z", "impossible_cut_off"),
        ("2026-12-21", "2026-12-22T06:00:00Z", "impossible_cut_off"),
        ("2026-12-21", "2026-12-22Tnever", "impossible_cut_off"),
        ("2026-12-24", CUT_OFF, "impossible_day"),
        ("tomorrow", CUT_OFF, "impossible_day"),
    ],
)
def test_a_date_or_cut_off_that_no_zone_could_give_is_refused(day, cut_off, code):
    salon = Salon()
    with refused(code):
        salon.do(MANAGER, "house", DayClosed(day, cut_off))
    with refused(code):
        opened = HouseOpened.newest("main", "Europe/London", 6, day, cut_off)
        rules.decide(Books(), "operator", salon.at, "house", opened, LoadedChance(0))


def test_a_close_cannot_bring_figures_of_its_own():
    salon = Salon(vault=0)
    (event,) = salon.do(MANAGER, "house", DayClosed("2026-12-21", CUT_OFF, figures=Figures.of(win=9)))
    assert event.data.figures == Figures.of()


def test_a_new_cut_off_moves_the_end_of_the_open_day_and_says_what_it_was():
    salon = Salon()
    (event,) = salon.do(MANAGER, "house", CutOffChanged("Europe/Paris", 4, "2026-12-22T03:00:00.000000Z"))
    assert event.data.was == {"time_zone": "UTC", "cut_off_hour": 6, "cut_off": CUT_OFF}
    assert (salon.books.house.day, salon.books.house.cut_off) == ("2026-12-21", "2026-12-22T03:00:00.000000Z")


def test_a_count_is_held_against_the_closing_cash_and_a_recount_keeps_the_first():
    salon = Salon(vault=500)
    with refused("day_open"):
        salon.do(CASHIER, "house", CashCounted("2026-12-21", 500))
    figures = salon.close_day().figures
    salon.player(coins=25)
    salon.do(CASHIER, "house", CashCounted("2026-12-21", 490))
    salon.do(MANAGER, "house", CashCounted("2026-12-21", 500, difference=77))

    day = salon.books.get(ClosedDay, "2026-12-21")
    assert [(count.difference, count.actor) for count in day.counts] == [(-10, CASHIER), (0, MANAGER)]
    assert day.figures == figures
    with refused("day_not_found"):
        salon.do(CASHIER, "house", CashCounted("2026-12-20", 1))
    with refused("forbidden"):
        salon.do(DEALER, "house", CashCounted("2026-12-21", 1))


def test_counts_are_bounded():
    salon = Salon()
    salon.close_day()
    for _ in range(20):
        salon.do(CASHIER, "house", CashCounted("2026-12-21", 0))
    with refused("too_many_counts"):
        salon.do(CASHIER, "house", CashCounted("2026-12-21", 0))


def test_each_command_of_the_day_is_decided_again_from_its_stored_line():
    salon = Salon()
    salon.player()
    salon.close_day()
    salon.do(CASHIER, "house", CashCounted("2026-12-21", 3))
    salon.do(MANAGER, "house", CutOffChanged("UTC", 7, "2026-12-22T07:00:00.000000Z"))
    salon.wait(3 * 86_400)
    salon.player()

    books = Books()
    for line in map(rules.encode, salon.events):
        event = rules.decode(line)
        (again,) = rules.decide(books, event.actor, event.at, event.stream, event.data, salon.chance)
        assert rules.encode(again) == line


def test_the_verifier_fails_a_close_with_other_figures_and_a_day_that_ran_over():
    salon = Salon()
    salon.player()
    salon.at = CUT_OFF
    salon.player()
    assert Log(salon).verdict().sound

    cooked = Log(salon)
    close = cooked.find("day.closed")
    cooked.edit_data(close, figures=cooked[close]["data"]["figures"] | {"buy_ins": 999})
    assert cooked.fault()[0] == close

    overrun = Log(salon)
    overrun.drop(close)
    overrun.renumber()
    assert overrun.fault()[0] == close


def test_a_days_rake_follows_corrections_and_leaves_out_gluckshaus_pieces():
    salon = Salon()
    board = salon.table("gluckshaus", 2, chance="recorded", purse=1, stake=7).enter_all().deal()
    board.record_throw(2, 2)
    bones = salon.table("knucklebones", 2, chance="recorded", stake=10, rake=1000).enter_all().deal()
    round = bones.round.id
    bones.record_throw(1, 3, 4, 6).record_throw(1, 1, 1, 1)  # The Dogs under a Lady cost ten stakes.
    figures = salon.close_day().figures
    assert (figures.win, figures.rake) == (7 + 10, 10)

    # With two Ladies nobody loses, so nothing is raked.
    salon.do(MANAGER, bones.id, RoundCorrected((1, 3, 4, 6), restate([e for e in salon.events if e.round == round])))
    figures = salon.close_day().figures
    assert (figures.win, figures.rake) == (-10, -10)
