from fractions import Fraction

import pytest

from bryony_domain.edge.figures import Sum, figures, total
from bryony_domain.house.reversals import reversal_of
from bryony_domain.tables.banks import Credited, Filled
from bryony_domain.tables.counted import PlayerRated, TableCounted
from bryony_domain.tables.pit import TableClosing, TableReopened
from bryony_domain.tables.table import TableOpened
from tests.domain.edge.nights import projection_of
from tests.domain.house.test_controls import control, grant, waiting
from tests.reconciling import assert_reconciles
from tests.salon import MANAGER, refused

TABLE = "tbl_blackjack"


@pytest.fixture
def do(salon):
    def do(command):
        return salon.do(MANAGER, TABLE, command)[0]

    do(TableOpened("counted", "Blackjack 1", "seeded", {"edge": 150}, 5000))
    return do


def row(salon, day=None):
    sums = projection_of(salon).sums.items()
    wanted = [(line, tally) for line, tally in sums if line.grouping == "table" and day in (None, line.day)]
    return figures(total(Sum.of_game(line.game, line.scale, tally) for line, tally in wanted))


def test_the_win_is_drop_and_closer_and_credits_less_fills_and_opener(salon, do):
    do(Filled(2000))
    assert do(TableCounted(closer=4700, drop=3000)).data.win == 700
    assert (salon.books.balance("chips"), salon.books.balance(f"bank:{TABLE}")) == (2300, 4700)
    day = salon.close_day().figures
    assert (day.win, day.counted_win, day.table_drop, day.late_win, day.closing_liability) == (700, 700, 3000, 0, 0)
    assert_reconciles(day)


def test_a_credit_may_take_chips_that_the_books_have_not_yet_seen(salon, do):
    do(Credited(6000, "bank"))
    counted = do(TableCounted(closer=3000))
    assert counted.data.win == 3000 + 6000 - 5000
    do(reversal_of(counted))
    assert salon.books.balance(f"bank:{TABLE}") == -1000


def test_a_box_counted_after_the_cut_off_makes_one_win_with_its_tray(salon, do):
    night = salon.books.house.day
    do(TableCounted(closer=2700))
    do(TableClosing())
    salon.wait(12 * 3600)
    wrong = do(TableCounted(drop=30_000, day=night))
    do(reversal_of(wrong))
    do(TableCounted(drop=3000, day=night))
    assert (row(salon, night).house_win, row(salon, salon.books.house.day).house_win) == (700, 0)
    day = salon.close_day().figures
    assert (day.win, day.late_win, day.table_drop) == (3000, 3000, 3000)
    assert_reconciles(day)


def test_a_count_may_name_a_day_up_to_a_week_back(salon, do):
    night = salon.books.house.day
    salon.wait(7 * 86_400)
    counted = do(TableCounted(drop=1, day=night))
    salon.wait(86_400)
    for command in (TableCounted(drop=1, day=night), reversal_of(counted)):
        with refused("day_too_old"):
            do(command)
    with refused("day_not_found"):
        do(TableCounted(drop=1, day="2030-01-01"))


def test_closing_needs_a_count_after_the_last_fill_and_since_it_was_opened(salon, do):
    for command in (None, Filled(10), TableReopened(5000)):
        if isinstance(command, TableReopened):
            do(TableClosing())
        if command:
            do(command)
        with refused("count_needed"):
            do(TableClosing())
        do(TableCounted(closer=5000))


def test_reversing_a_count_leaves_the_tray_to_a_later_one(salon, do):
    first, second = do(TableCounted(closer=4000, drop=900)), do(TableCounted(closer=4200))
    do(TableCounted(closer=4500))
    do(reversal_of(first))
    assert (salon.books.balance(f"bank:{TABLE}"), row(salon).house_win) == (4500, -500)
    with refused("count_superseded"):
        do(reversal_of(second))


def test_what_is_declared_is_win_but_never_luck(salon, do):
    anne = salon.player()
    do(reversal_of(do(PlayerRated(anne, 999, 9))))
    do(PlayerRated(anne, 25, 60))
    do(TableCounted(closer=5000, drop=700))
    alone = row(salon)
    assert (alone.turnover, alone.expected_win, alone.house_win, alone.declared_win) == (1500, "45/2", 700, 700)
    assert (alone.edge, alone.return_to_player, alone.luck, alone.z) == (None, None, 0, None)

    wheel = salon.table("roulette", 1, chance="recorded")
    wheel.move(1, {"type": "bet", "kind": "red", "amount": 10}).deal().record_throw(2)
    both = row(salon)
    assert (both.house_win, both.declared_win, both.edge) == (710, 700, 1)
    assert both.luck == pytest.approx(10 - float(Fraction(both.expected_win) - Fraction(45, 2)))
    with refused("not_counted"):
        salon.do(MANAGER, wheel.id, TableCounted(drop=1))


def test_a_loss_beyond_the_count_threshold_waits_and_so_do_small_ones_that_add_up(salon, do):
    control(salon, count_threshold=50)
    assert not waiting([do(TableCounted(closer=4000, drop=9000))])
    assert not waiting([do(TableCounted(closer=3950))])
    request = waiting([do(TableCounted(closer=3949))])
    assert salon.books.balance(f"bank:{TABLE}") == 3950
    assert grant(salon, request)[1].data.win == -1


def test_a_count_waits_after_a_reversal_and_is_not_granted_once_the_bank_has_changed(salon, do):
    control(salon, count_threshold=50)
    do(reversal_of(do(TableCounted(drop=3000))))
    first, twice = (waiting([do(TableCounted(closer=5100, drop=2000))]) for _ in range(2))
    assert grant(salon, first)[1].data.win == 2100
    with refused("count_superseded"):
        grant(salon, twice)
    assert not waiting([do(TableCounted(drop=1))])
