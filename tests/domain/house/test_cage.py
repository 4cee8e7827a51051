from random import Random

import pytest

from bryony_domain.house.approvals import ApprovalGranted, ThresholdSet
from bryony_domain.house.cage import BoughtIn, CashedOut, ChipsRedeemed, ChipsSold, SundryPaid, SundryTaken
from bryony_domain.house.currency import Currency, CurrencySet, currency
from bryony_domain.house.limits import Barred, LimitsSet
from bryony_domain.house.reversals import reversal_of
from bryony_domain.house.tills import (
    ClosedTill,
    TenderTotals,
    TillClosed,
    TillCounted,
    TillOpened,
    TillRecounted,
    TillSkimmed,
    TillToppedUp,
)
from bryony_domain.house.tokens import TokenIssued
from bryony_domain.house.vault import Cleared, Deposited, SafeCounted, TenderSettled, Withdrawn
from bryony_domain.ledger.chart import MOVEMENTS
from bryony_domain.ledger.refusals import Rejection
from bryony_domain.tables.banks import Credited, Filled
from bryony_domain.tables.counted import PlayerRated, TableCounted
from bryony_domain.tables.table import TableOpened
from tests.forgery import Log
from tests.reconciling import assert_reconciles
from tests.salon import CASHIER, MANAGER, OWNER, Salon, refused

TILL, OTHER = "til_1", "tok_other"


def moved(events):
    return [(transfer.source, transfer.to, transfer.amount) for event in events for transfer in event.transfers]


@pytest.fixture
def anne(salon):
    anne = salon.player(0)
    salon.do("operator", OTHER, TokenIssued("cashier"))
    salon.do(CASHIER, TILL, TillOpened(500))
    return anne


def test_a_shift_ends_with_its_shortage_in_the_books_and_its_cash_in_the_safe(salon, anne):
    safe = salon.books.balance("cage")
    salon.do(CASHIER, anne, BoughtIn(300))
    salon.do(CASHIER, anne, BoughtIn(200, tender="card"))
    salon.do(CASHIER, anne, CashedOut(120))
    salon.do(CASHIER, "house", ChipsSold(60))
    salon.do(CASHIER, "house", SundryPaid(15, category="expenses"))
    salon.do(CASHIER, TILL, TillToppedUp(100))
    salon.do(CASHIER, TILL, TillSkimmed(25))
    expected = 500 + 300 - 120 + 60 - 15 + 100 - 25

    (closed,) = salon.do(CASHIER, TILL, TillClosed(expected - 7))

    assert (closed.data.expected, closed.data.difference) == (800, -7)
    assert closed.data.shift.tenders == {"cash": TenderTotals(360, 135), "card": TenderTotals(200, 0)}
    balances = [salon.books.balance(name) for name in ("till:til_1", "over_short", "tender:card", "chips", "cage")]
    assert balances == [0, -7, -200, 60, safe + 75 - 793]
    figures = salon.close_day().figures
    assert (figures.non_cash, figures.over_short, figures.closing_liability) == (200, -7, 380)
    assert_reconciles(figures)


def test_a_till_pays_no_cash_that_it_lacks_and_the_refusal_does_not_say_what_it_has(salon, anne):
    salon.do(CASHIER, anne, BoughtIn(900, tender="card"))
    for stream, command in ((anne, CashedOut(501)), (TILL, TillSkimmed(501)), ("house", ChipsRedeemed(501))):
        with refused("insufficient_funds") as caught:
            salon.do(CASHIER, stream, command)
        assert "500" not in caught.value.detail


def test_a_till_is_its_cashiers_and_a_managers_while_it_is_open(salon, anne):
    assert moved(salon.do(OTHER, anne, BoughtIn(5))) == [("cage", f"player:{anne}", 5)]
    for stream, command in ((anne, BoughtIn(5, TILL)), (TILL, TillClosed(0)), (TILL, TillCounted(0))):
        with refused("forbidden"):
            salon.do(OTHER, stream, command)
    with refused("till_open"):
        salon.do(CASHIER, "til_2", TillOpened(0))
    salon.do(MANAGER, TILL, TillClosed(500))
    with refused("till_closed"):
        salon.do(CASHIER, anne, BoughtIn(5, TILL))
    with refused("till_not_found"):
        salon.do(CASHIER, anne, BoughtIn(5, "til_9"))


def test_an_approved_payment_leaves_the_till_that_was_meant_and_never_the_approvers(salon, anne):
    salon.do(CASHIER, anne, BoughtIn(400))
    salon.do(OWNER, "house", ThresholdSet(100))
    salon.do(MANAGER, "til_2", TillOpened(1000))
    for asker, account in ((CASHIER, "till:til_1"), (OTHER, "cage")):
        (asked,) = salon.do(asker, anne, CashedOut(101))
        granted = salon.do(MANAGER, "house", ApprovalGranted(f"apr_{asked.position}"))
        assert moved(granted) == [(f"player:{anne}", account, 101)]


@pytest.mark.parametrize(
    "command", [ChipsRedeemed(101), SundryPaid(101, category="tips"), Withdrawn(101), SafeCounted(0)]
)
def test_what_leaves_the_house_obeys_the_threshold(salon, command):
    salon.do(OWNER, "house", ThresholdSet(100))
    assert [event.type for event in salon.do(OWNER, "house", command)] == ["approval.requested"]


def test_a_reversal_goes_by_the_till_while_it_is_open_and_then_by_the_safe(salon, anne):
    first, second, card = (salon.do(CASHIER, anne, BoughtIn(40, tender=each))[0] for each in ("cash", "cash", "card"))
    assert moved(salon.do(MANAGER, anne, reversal_of(first))) == [(f"player:{anne}", "till:til_1", 40)]
    (closed,) = salon.do(CASHIER, TILL, TillClosed(540))
    assert (closed.data.difference, closed.data.shift.tenders["cash"].taken) == (0, 40)
    assert moved(salon.do(MANAGER, anne, reversal_of(second))) == [(f"player:{anne}", "cage", 40)]
    (back,) = salon.do(MANAGER, anne, reversal_of(card))
    assert (moved([back]), back.data.till, back.data.tender) == ([(f"player:{anne}", "tender:card", 40)], TILL, "card")


def test_a_mistyped_close_is_corrected_by_someone_else_and_both_counts_stay(salon, anne):
    salon.do(CASHIER, TILL, TillClosed(50))
    with refused("forbidden"):
        salon.do(CASHIER, TILL, TillRecounted(500))
    salon.do(MANAGER, TILL, TillRecounted(498))
    closes = salon.books.get(ClosedTill, TILL).closes
    assert [(count.amount, count.difference) for count in closes] == [(50, -450), (498, -2)]
    assert salon.books.balance("over_short") == -2
    salon.do(MANAGER, "til_2", TillOpened(10))
    salon.do(MANAGER, "til_2", TillClosed(0))
    with refused("own_till"):
        salon.do(MANAGER, "til_2", TillRecounted(10))


def test_a_sale_of_chips_to_a_named_player_obeys_bars_and_limits(salon, anne):
    salon.do(CASHIER, anne, LimitsSet({"buy_in": 100}))
    (sale,) = salon.do(CASHIER, anne, ChipsSold(70))
    with refused("buy_in_limit"):
        salon.do(CASHIER, anne, BoughtIn(31))
    salon.do(MANAGER, anne, reversal_of(sale))
    salon.do(CASHIER, anne, ChipsSold(100))
    salon.do(MANAGER, anne, Barred())
    with refused("player_barred"):
        salon.do(CASHIER, anne, ChipsSold(1))
    salon.do(CASHIER, anne, ChipsRedeemed(100))
    with refused("wrong_tender"):
        salon.do(CASHIER, "house", ChipsSold(1, tender="chips"))


def test_no_coin_is_stranded():
    salon = Salon(vault=1000)
    salon.do(OWNER, "house", Deposited(300, "card"))
    salon.do(CASHIER, "house", SundryTaken(40, category="fees"))
    salon.do(MANAGER, "house", SafeCounted(1030))
    assert salon.do(MANAGER, "house", SafeCounted(1030))[0].data.difference == 0
    with refused("insufficient_funds"):
        salon.do(MANAGER, "house", Cleared(41, "sundry:fees"))
    for account in ("cage", "chips", "player:ply_1", "sundry:bribes"):
        with refused("not_clearable"):
            salon.do(MANAGER, "house", Cleared(1, account))
    for command in (Cleared(40, "sundry:fees"), Cleared(10, "over_short"), TenderSettled(300, "card"), Withdrawn(1330)):
        salon.do(OWNER, "house", command)
    assert set(salon.books.balances.values()) == {0}
    assert_reconciles(salon.close_day().figures)


def test_decimals_are_set_once_and_change_only_how_an_amount_is_written(salon):
    salon.do(MANAGER, "house", CurrencySet("EUR", 2))
    with refused("decimals_set"):
        salon.do(MANAGER, "house", CurrencySet(decimals=0))
    salon.do(MANAGER, "house", CurrencySet("crowns"))
    assert currency(salon.books) == Currency("house", "crowns", 2)
    assert [currency(salon.books).write(n) for n in (1250, -5, 123456789)] == ["12.50", "-0.05", "1,234,567.89"]


@pytest.mark.parametrize("seed", range(5))
def test_the_four_sums_hold_at_every_close_whatever_is_done_and_undone(seed):
    random, salon = Random(seed), Salon(vault=5000)
    anne, table, till = salon.player(), "tbl_counted", "til_0"
    salon.do(MANAGER, table, TableOpened("counted", "", "seeded", {}, 1000))
    days, done = [salon.books.house.day], set()
    for step in range(600):
        n, tender = random.randint(1, 300), random.choice(["cash", "cash", "card", "transfer", "chips"])
        old = random.choice([e for e in salon.events if e.type in MOVEMENTS and MOVEMENTS[e.type].reversible])
        stream, command = random.choice(
            [
                *((anne, kind(n, tender=tender)) for kind in (BoughtIn, CashedOut, ChipsSold, ChipsRedeemed)),
                *(("house", kind(n, tender=tender, category="tips")) for kind in (SundryTaken, SundryPaid)),
                *(("house", kind(n, tender)) for kind in (Deposited, Withdrawn)),
                *((till, kind(n)) for kind in (TillToppedUp, TillSkimmed, TillClosed, TillRecounted)),
                (f"til_{step}", TillOpened(n)),
                ("house", Cleared(n // 9 + 1, random.choice(["over_short", "sundry:tips"]))),
                ("house", TenderSettled(n // 9 + 1, "card")),
                ("house", SafeCounted(max(n - 150 - salon.books.balance("cage"), 0))),
                (table, random.choice([Filled(n), Credited(n * 5, "bank"), PlayerRated(anne, n, 3)])),
                (table, TableCounted(random.choice([None, n * 4]), random.choice([None, n]), random.choice(days))),
                *[(old.stream, reversal_of(old))] * 4,
            ]
        )
        try:
            done.add(salon.do(OWNER, stream, command)[0].type)
        except Rejection:
            continue
        till = stream if isinstance(command, TillOpened) else till
        if step % 40 == 0:
            figures = salon.close_day().figures
            assert_reconciles(figures)
            assert figures.closing_liability == salon.balance(anne)
            days.append(salon.books.house.day)
    assert len(done) >= 20
    assert Log(salon).verdict().sound
