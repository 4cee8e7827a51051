"""Version 2 of the house's rules, and the controls that came with it."""

import pytest

from bryony_domain.house import approvals
from bryony_domain.house.approvals import Approval, ApprovalDeclined, ApprovalGranted, ThresholdSet
from bryony_domain.house.cage import BoughtIn, CashedOut, ChipsRedeemed, GiftGiven, SundryPaid
from bryony_domain.house.controls import ControlChanges, ControlsSet
from bryony_domain.house.day import CashCounted, night_span
from bryony_domain.house.founding import HouseOpened
from bryony_domain.house.guests import GuestsToppedUp
from bryony_domain.house.limits import Barred, LimitsSet, SelfExcluded
from bryony_domain.house.reversals import reversal_of
from bryony_domain.house.tills import TillClosed, TillOpened, TillRecounted, TillSkimmed
from bryony_domain.house.vault import SafeCounted
from bryony_domain.tables.banks import Credited
from bryony_domain.tables.correction_events import RoundCorrected, restate
from bryony_domain.tables.round_events import RoundStarted, Thrown
from bryony_domain.tables.table import SeatTaken
from bryony_service.base import cut_offs
from tests.forgery import Log, judge
from tests.salon import CASHIER, CLIENT, DEALER, MANAGER, OWNER, Salon, refused

HOUR, DAY = 3_600, 86_400


@pytest.fixture
def salon():
    """It opens on Monday 21 December at 20:00. Whatever a test does there must verify."""
    yield (salon := Salon())
    assert Log(salon).verdict().problem is None


@pytest.fixture
def first_version():
    yield (salon := Salon(opened=HouseOpened("main", 1)))
    assert Log(salon).verdict().problem is None


def control(salon, **controls):
    salon.do(OWNER, "house", ControlsSet(ControlChanges(**controls)))


def waiting(events):
    """The id of the request, if the command has become one."""
    return f"apr_{events[0].position}" if events[0].type == "approval.requested" else None


def grant(salon, approval, by=OWNER):
    return salon.do(by, "house", ApprovalGranted(approval))


def on(number, amount):
    return {"type": "bet", "kind": "straight", "numbers": [number], "amount": amount}


def spin(table, pocket, by=DEALER):
    round = table.round.id
    table.salon.do(by, table.id, RoundStarted())
    table.salon.do(by, table.id, Thrown((pocket,)))
    return round


def correct(table, round, pocket):
    played = restate([event for event in table.salon.events if event.round == round])
    return table.salon.do(MANAGER, table.id, RoundCorrected((pocket,), played))


# The day's totals


def test_one_persons_payments_of_every_kind_add_up_over_the_night(salon):
    control(salon, daily_threshold=600)
    table, guests = salon.table("roulette"), [salon.player() for _ in range(4)]
    (bought,) = salon.do(CASHIER, guests[2], BoughtIn(100))
    payments = [
        (guests[0], GiftGiven(100)),
        (guests[1], CashedOut(100)),
        (guests[2], reversal_of(bought)),
        ("house", ChipsRedeemed(100)),
        ("house", SundryPaid(100, category="prizes")),
        (table.id, Credited(100, "bank")),
    ]
    assert not any(waiting(salon.do(MANAGER, *payment)) for payment in payments)
    salon.close_day()
    (bought,) = salon.do(CASHIER, guests[3], BoughtIn(1))
    payments[2] = guests[3], reversal_of(bought)
    assert all(waiting(salon.do(MANAGER, *payment)) for payment in payments)
    assert not waiting(salon.do(CASHIER, guests[3], CashedOut(100)))
    salon.wait(DAY)
    assert not waiting(salon.do(MANAGER, guests[0], GiftGiven(600)))


def test_one_guests_payments_add_up_whoever_makes_them_and_from_before_the_control_was_set(salon):
    guest = salon.player()
    salon.do(MANAGER, guest, GiftGiven(400))
    control(salon, daily_threshold=600)
    assert not waiting(salon.do(CASHIER, guest, CashedOut(200)))
    assert waiting(salon.do(OWNER, guest, CashedOut(1)))


def test_an_approved_payment_counts_against_who_asked_and_not_who_approved(salon):
    control(salon, daily_threshold=600)
    first, second = salon.player(), salon.player()
    grant(salon, waiting(salon.do(CASHIER, first, CashedOut(700))), by=MANAGER)
    assert waiting(salon.do(CASHIER, second, CashedOut(1)))
    assert not waiting(salon.do(MANAGER, second, CashedOut(600)))


def test_a_top_up_counts_as_a_whole(salon):
    control(salon, daily_threshold=600)
    guests = [salon.player(0) for _ in range(7)]
    grant(salon, waiting(salon.do(MANAGER, "house", GuestsToppedUp(100))))
    assert [salon.balance(guest) for guest in guests] == [100] * 7


# Corrections and recorded wins


@pytest.mark.parametrize("threshold, waits", [(7_200, False), (7_199, True)])
def test_a_correction_waits_if_its_differences_pass_the_threshold_though_they_cancel_out(salon, threshold, waits):
    control(salon, correction_threshold=threshold)
    table = salon.table("roulette", 2, chance="recorded").move(1, on(1, 100)).move(2, on(2, 100))
    round = spin(table, 1)
    approval = waiting(correct(table, round, 2))
    assert bool(approval) == waits
    if approval:
        assert salon.balance(table.players[2]) == 900
        grant(salon, approval)
    assert [salon.balance(player) for player in table.players.values()] == [900, 4_500]
    assert judge(Log(salon).receipt(round)).problem is None


def test_a_recorded_win_is_paid_only_once_somebody_who_neither_threw_nor_asked_confirms_it(salon):
    control(salon, win_threshold=1_000)
    table = salon.table("roulette", 1, chance="recorded")
    guest = table.players[1]
    spin(table.move(1, on(7, 20)), 7, by=MANAGER)
    assert not waiting(salon.do(CASHIER, guest, CashedOut(10)))
    spin(table.move(1, on(7, 20)), 7, by=MANAGER)
    salon.wait(3 * DAY)
    spin(table.move(1, on(7, 20)), 8)
    approval = waiting(salon.do(CASHIER, guest, CashedOut(10)))
    with refused("own_throws"):
        grant(salon, approval, by=MANAGER)
    assert grant(salon, approval)[-1].data.amount == 2 * 35 * 20
    assert not waiting(salon.do(CASHIER, guest, CashedOut(2_000)))


@pytest.mark.parametrize("approved", [False, True])
def test_a_win_by_a_correction_is_one_persons_word_unless_it_was_approved(salon, approved):
    control(salon, win_threshold=1_000, correction_threshold=0 if approved else None)
    table = salon.table("roulette", 1, chance="recorded")
    if approval := waiting(correct(table, spin(table.move(1, on(7, 100)), 8), 7)):
        grant(salon, approval)
    assert bool(waiting(salon.do(CASHIER, table.players[1], CashedOut(1)))) != approved


def test_a_win_at_a_seeded_table_needs_no_confirming(salon):
    control(salon, win_threshold=0)
    table = salon.table("roulette", 1).move(1, on(7, 100))
    table.deal()
    assert not waiting(salon.do(CASHIER, table.players[1], CashedOut(900)))


# Counts


def test_a_count_that_is_far_off_waits_and_so_does_every_count_after_it(salon):
    control(salon, count_threshold=50)
    first = salon.close_day().day
    assert not waiting(salon.do(CASHIER, "house", CashCounted(first, 10**9 - 50)))
    assert waiting(salon.do(CASHIER, "house", CashCounted(first, 10**9)))
    second = salon.close_day().day
    (asked,) = salon.do(CASHIER, "house", CashCounted(second, 0))
    assert (asked.data.amount, asked.data.data["difference"]) == (0, 0), "the request must not show what was expected"
    salon.do(CASHIER, "house", ApprovalDeclined(waiting([asked])))
    assert grant(salon, waiting(salon.do(CASHIER, "house", CashCounted(second, 10**9))))[1].data.difference == 0


def test_small_differences_add_up_over_the_night_for_whoever_counts(salon):
    def short(by, amount):
        return waiting(salon.do(by, "house", SafeCounted(-salon.books.balance("cage") - amount)))

    control(salon, count_threshold=50)
    salon.do(MANAGER, "til_1", TillOpened(500))
    assert not waiting(salon.do(MANAGER, "til_1", TillClosed(470)))
    assert not short(MANAGER, 20)
    grant(salon, short(MANAGER, 1))
    assert not short(MANAGER, 0) and not short(OWNER, 50)
    salon.do(MANAGER, "til_2", TillOpened(500))
    assert waiting(salon.do(MANAGER, "til_2", TillClosed(499)))
    salon.wait(DAY)
    assert not short(MANAGER, 50)


@pytest.mark.parametrize("stop, code", [(Barred(), "player_barred"), (SelfExcluded(1), "self_excluded")])
def test_an_excluded_or_barred_guest_is_paid_in_money_and_never_in_chips(salon, stop, code):
    salon.do(MANAGER, guest := salon.player(100), stop)
    with refused(code):
        salon.do(CASHIER, guest, CashedOut(100, tender="chips"))
    salon.do(CASHIER, guest, CashedOut(100))
    assert salon.balance(guest) == 0


def test_so_it_is_with_a_till(salon):
    control(salon, count_threshold=50)
    salon.do(CASHIER, "til_1", TillOpened(500))
    assert waiting(salon.do(CASHIER, "til_1", TillClosed(449)))
    grant(salon, waiting(salon.do(CASHIER, "til_1", TillClosed(500))), by=MANAGER)
    grant(salon, waiting(salon.do(MANAGER, "til_1", TillRecounted(499))))
    assert salon.books.balance("over_short") == -1


@pytest.mark.parametrize("since", [BoughtIn(1000), TillSkimmed(100), TillClosed(500)])
def test_a_close_that_waits_is_not_granted_once_its_till_has_been_used_or_counted_again(salon, since):
    control(salon, count_threshold=50)
    guest = salon.player()
    salon.do(CASHIER, "til_1", TillOpened(500))
    stale = waiting(salon.do(CASHIER, "til_1", TillClosed(449)))
    salon.do(CASHIER, guest if isinstance(since, BoughtIn) else "til_1", since)
    with refused("count_superseded"):
        grant(salon, stale)
    again = waiting(salon.do(CASHIER, "til_1", TillClosed(-salon.books.balance("till:til_1") - 51)))
    salon.do(CASHIER, guest, BoughtIn(1000, tender="card"))
    assert grant(salon, again)[1].data.difference == -51


# Requests lapse


def test_a_request_lapses_and_loosening_the_control_does_not_bring_it_back(salon):
    salon.do(OWNER, "house", ThresholdSet(0))
    guest = salon.player()
    before = waiting(salon.do(CASHIER, guest, CashedOut(1)))
    control(salon, approval_minutes=60)
    soon, late = (waiting(salon.do(CASHIER, guest, CashedOut(1))) for _ in range(2))
    salon.wait(HOUR - 1)
    grant(salon, soon)
    salon.wait(80 * HOUR)
    with refused("approval_lapsed"):
        grant(salon, before)
    control(salon, approval_minutes=None)
    with refused("approval_lapsed"):
        grant(salon, late)


def test_lapsed_requests_give_up_their_room(monkeypatch):
    salon = Salon()
    monkeypatch.setattr(approvals, "MAX_WAITING", 2)
    salon.do(OWNER, "house", ThresholdSet(0))
    control(salon, approval_minutes=1)
    guest = salon.player()
    for _ in range(2):
        salon.do(CASHIER, guest, CashedOut(1))
    with refused("too_many_approvals"):
        salon.do(CASHIER, guest, CashedOut(1))
    salon.wait(60)
    newest = waiting(salon.do(CASHIER, guest, CashedOut(1)))
    assert [approval.id for approval in salon.books.every(Approval)] == [newest]
    assert Log(salon).verdict().problem is None


# Limits


@pytest.mark.parametrize("raised", [500, None])
def test_a_raised_limit_cools_off_and_a_lowered_one_holds_at_once(salon, raised):
    control(salon, cooling_off_hours=48)
    guest = salon.player(0)
    salon.do(CLIENT, guest, LimitsSet({"weekly_buy_in": 100}))
    salon.do(MANAGER, guest, LimitsSet({"weekly_buy_in": raised}))
    salon.wait(47 * HOUR)
    salon.do(CLIENT, guest, LimitsSet({"loss": 5}))
    with refused("buy_in_limit"):
        salon.do(CASHIER, guest, BoughtIn(101))
    salon.wait(HOUR)
    salon.do(CASHIER, guest, BoughtIn(500))
    salon.do(CLIENT, guest, LimitsSet({"loss": 4}))


def test_a_guest_can_call_off_a_raise_that_is_cooling_off(salon):
    control(salon, cooling_off_hours=1)
    guest = salon.player(0)
    salon.do(CLIENT, guest, LimitsSet({"buy_in": 100}))
    salon.do(MANAGER, guest, LimitsSet({"buy_in": 500}))
    salon.do(CLIENT, guest, LimitsSet({"buy_in": 100}))
    salon.wait(2 * HOUR)
    with refused("buy_in_limit"):
        salon.do(CASHIER, guest, BoughtIn(101))


@pytest.mark.parametrize("period, days", [("weekly", 7), ("monthly", 11)])
def test_a_longer_limit_counts_from_monday_or_the_first_with_the_days_before_it_was_set(salon, period, days):
    table = salon.table("roulette", 1, coins=100, chance="recorded")
    guest = table.players[1]
    spin(table.move(1, on(7, 60)), 8)
    salon.wait(DAY)
    salon.do(CASHIER, guest, BoughtIn(100))
    salon.do(CLIENT, guest, LimitsSet({f"{period}_buy_in": 250, f"{period}_loss": 100}))
    salon.wait((days - 2) * DAY)
    with refused("buy_in_limit"):
        salon.do(CASHIER, guest, BoughtIn(51))
    with refused("loss_limit"):
        table.move(1, on(7, 41))
    salon.do(CASHIER, guest, BoughtIn(50))
    spin(table.move(1, on(7, 40)), 8)
    salon.wait(DAY)
    salon.do(CASHIER, guest, BoughtIn(250))
    table.move(1, on(7, 100))
    salon.do(MANAGER, guest, LimitsSet({f"{period}_buy_in": None}))
    salon.do(CASHIER, guest, BoughtIn(1))


def yesterdays_loss_corrected_into_a_win(salon):
    table = salon.table("roulette", 1, coins=200, chance="recorded")
    salon.do(CLIENT, table.players[1], LimitsSet({"loss": 100}))
    round = spin(table.move(1, on(7, 100)), 8)
    salon.wait(DAY)
    correct(table, round, 7)
    return table


def test_correcting_an_earlier_nights_throw_makes_no_room_under_tonights_limit(salon, first_version):
    table = yesterdays_loss_corrected_into_a_win(salon)
    with refused("loss_limit"):
        table.move(1, on(7, 101))
    table.move(1, on(7, 100))
    yesterdays_loss_corrected_into_a_win(first_version).move(1, on(7, 3_700))


@pytest.mark.parametrize("stop, code", [(SelfExcluded(365), "self_excluded"), (Barred(), "player_barred")])
def test_an_excluded_or_barred_guest_is_given_nothing(salon, first_version, stop, code):
    for house in (salon, first_version):
        house.do(MANAGER, house.player(), stop)
    with refused(code):
        salon.do(MANAGER, "ply_1", GiftGiven(50))
    first_version.do(MANAGER, "ply_1", GiftGiven(50))


# Seats


@pytest.mark.parametrize("stop", [SelfExcluded(1), Barred(), LimitsSet({"loss": 0})])
def test_an_automatic_deal_waits_for_nobody_who_may_not_stake(salon, first_version, stop):
    for house, phase in ((salon, "playing"), (first_version, "betting")):
        table = house.table("liars_dice", 3, auto_deal=True)
        house.do(MANAGER, table.players[3], stop)
        assert table.move(1, {"type": "enter"}).move(2, {"type": "enter"}).round.phase == phase


def test_a_cashier_can_deal_only_where_an_automatic_deal_is_due(salon):
    table = salon.table("liars_dice", 3, auto_deal=True).move(1, {"type": "enter"}).move(2, {"type": "enter"})
    with refused("forbidden"):
        salon.do(CASHIER, table.id, RoundStarted())


@pytest.mark.parametrize("options, seconds", [({"idle_rounds": 1}, HOUR), ({"idle_seconds": 600}, 600)])
def test_a_full_table_gives_a_newcomer_the_seat_that_has_longest_gone_unused(salon, options, seconds):
    table = salon.table("merelon", 2, **options).enter_all().deal()
    salon.wait(seconds)
    newcomer = salon.player()
    with refused("table_full"):
        table.sit(newcomer)
    table.void().salon.wait(seconds - 1)
    with refused("table_full"):
        table.sit(newcomer)
    table.move(1, {"type": "enter"}).salon.wait(1)
    first = table.players[1]
    salon.do(CLIENT, table.id, SeatTaken(newcomer))
    assert [(sitter.seat, sitter.player) for sitter in table.record.seats] == [(1, first), (2, newcomer)]


# The cut-off


def move_the_cut_off(salon, zone=None, hour=None):
    return salon.do(MANAGER, "house", cut_offs.changing(salon.books.house, salon.at, zone, hour))


def close_when_due(salon):
    salon.at = salon.books.house.cut_off
    salon.do("timer", "house", cut_offs.closing(salon.books.house, salon.at))


def test_changing_the_cut_off_cannot_make_a_day_longer_than_48_hours(salon, first_version):
    for house in (salon, first_version):
        for hour in (19, 18):
            move_the_cut_off(house, hour=hour)
            house.wait(22.5 * HOUR)
    with refused("day_too_long"):
        move_the_cut_off(salon, hour=21)
    move_the_cut_off(salon, hour=20)
    move_the_cut_off(first_version, hour=21)


def test_a_zone_that_is_set_late_in_the_evening_does_not_merge_two_nights(salon):
    salon.at = "2026-12-22T06:30:00.000000Z"  # 22:30 on the 21st in Los Angeles
    guest = salon.player(0)
    move_the_cut_off(salon, "America/Los_Angeles")
    salon.do(CLIENT, guest, LimitsSet({"buy_in": 100}))
    salon.do(CASHIER, guest, BoughtIn(100))
    close_when_due(salon)
    salon.wait(14 * HOUR)
    salon.do(CASHIER, guest, BoughtIn(100))
    assert night_span(salon.books, "2026-12-22") == ("2026-12-22", "2026-12-22.02")
    assert night_span(salon.books, salon.books.house.night) == ("2026-12-22.02", "2026-12-22~")


def test_moving_the_cut_off_on_by_the_hour_gives_fresh_limits_only_once_in_a_date(salon):
    guest = salon.player(0)
    salon.do(CLIENT, guest, LimitsSet({"buy_in": 100}))
    for hour in (21, 22):
        salon.do(CASHIER, guest, BoughtIn(100))
        move_the_cut_off(salon, hour=hour)
        close_when_due(salon)
    with refused("buy_in_limit"):
        salon.do(CASHIER, guest, BoughtIn(1))
