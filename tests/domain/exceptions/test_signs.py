"""Each kind of exception, from the least that raises it. The seven frauds are in tests/service/test_frauds.py."""

from types import SimpleNamespace

import msgspec
import pytest

from bryony_domain.exceptions.finder import THE_HOUSE, Finder, named, subjects
from bryony_domain.exceptions.state import STATES
from bryony_domain.house.approvals import ApprovalGranted, ThresholdSet
from bryony_domain.house.cage import BoughtIn, CashedOut, ChipsRedeemed, ChipsSold, GiftGiven, SundryPaid, SundryTaken
from bryony_domain.house.controls import ControlChanges, ControlsSet
from bryony_domain.house.guest_records import PlayerErased
from bryony_domain.house.reversals import reversal_of
from bryony_domain.house.reviews import ExceptionReviewed
from bryony_domain.house.staff import Hired
from bryony_domain.house.tills import TillClosed, TillOpened, TillRecounted
from bryony_domain.house.tokens import TokenIssued
from bryony_domain.house.vault import SafeCounted
from bryony_domain.tables.counted import TableCounted
from bryony_domain.tables.outside import ProviderAppointed, SessionStarted
from bryony_domain.tables.pit import TableChanged
from bryony_domain.tables.table import TableOpened
from bryony_domain.tables.wallet import Debited, PaidOut, RolledBack
from tests.domain.exceptions.honest import HonestHouse, beyond_large_cash
from tests.forgery import Log
from tests.salon import AUDITOR, CASHIER, CLIENT, DEALER, MANAGER, OWNER, Salon

DAY = 86_400


@pytest.fixture
def salon():
    salon = Salon()
    salon.do(OWNER, "house", ThresholdSet(1_000))
    return salon


def one_at_a_time(events):
    """As a projection would, with nothing but the stored states that it asks for."""
    stored, whole = {}, Finder()
    for event in events:
        states, wanted = {}, {THE_HOUSE, *subjects(event)}
        while found := {key: msgspec.json.decode(stored[key], type=STATES[key[0]]) for key in wanted if key in stored}:
            states |= found
            wanted = {subject for state in found.values() for subject in named(state)} - states.keys()
        (finder := Finder(states)).follow(event)
        stored |= {key: msgspec.json.encode(state) for key, state in finder.states.items()}
        whole.entries |= finder.entries
    return whole.report()


def rows(salon):
    verdict = Log(salon).verdict()
    assert verdict.sound and verdict.exceptions == one_at_a_time(salon.events)
    return verdict.exceptions


def signs(salon):
    return [[(sign.kind, sign.amount) for sign in row.signs] for row in rows(salon)]


def bet(kind, amount, *numbers):
    return {"type": "bet", "kind": kind, "amount": amount, "numbers": numbers}


def test_honest_nights_raise_nothing_but_large_cash():
    house = HonestHouse(seed=1, controls=True)
    assert [beyond_large_cash(house.night()) for _ in range(4)] == [[]] * 4


def test_large_cash_is_a_guests_total_in_or_out_for_a_day_and_only_cash(salon):
    guest = salon.player(6_000)
    salon.do(CASHIER, guest, BoughtIn(50_000, tender="card"))
    salon.do(CASHIER, guest, ChipsSold(4_000))
    salon.do(CASHIER, salon.player(6_000), BoughtIn(1))
    assert signs(salon) == []
    salon.do(CASHIER, guest, BoughtIn(1))
    salon.wait(DAY)
    salon.do(CASHIER, guest, BoughtIn(10_000))
    (row,) = rows(salon)
    assert (row.kind, row.day, row.amount, row.actors, row.players) == (
        "large_cash",
        "2026-12-21",
        10_001,
        [CASHIER],
        [guest],
    )


def test_one_person_is_on_both_sides_though_they_wait_a_day_and_use_another_token(salon):
    salon.do(OWNER, "stf_1", Hired("manager"))
    for token in ("tok_a", "tok_b"):
        salon.do(OWNER, token, TokenIssued("manager", staff="stf_1"))
    friend, other = salon.player(0), salon.player(0)
    salon.do("tok_a", friend, GiftGiven(1_000))
    salon.do(MANAGER, other, GiftGiven(1_000))
    salon.wait(DAY)
    for guest in (friend, other):
        salon.do("tok_b", guest, CashedOut(1_000))
    (row,) = rows(salon)
    assert (row.kind, row.amount, row.actors, row.players) == ("both_sides", 1_000, ["tok_a", "tok_b"], [friend])


@pytest.mark.parametrize(
    "lots, minutes, found", [((600, 600), 15, 1), ((600, 600), 16, 0), ((400,) * 3, 120, 1), ((500, 500), 0, 0)]
)
def test_payments_are_split_if_they_pass_the_threshold_together_with_no_play_between(salon, lots, minutes, found):
    guest = salon.player(5_000)
    for amount in lots:
        salon.do(CASHIER, guest, CashedOut(amount))
        salon.wait(minutes * 60)
    assert signs(salon) == [[("split_payments", 1_200)]] * found


def test_a_token_bet_between_the_lots_does_not_hide_them(salon):
    table = salon.table("roulette", 1, coins=5_000, chance="recorded")
    for _ in range(4):
        salon.do(CASHIER, table.players[1], CashedOut(900))
        table.move(1, bet("red", 1)).deal().record_throw(2)
    assert signs(salon) == [[("split_payments", 3_600)]]


def test_redemptions_and_sundries_that_name_nobody_are_split_too(salon):
    salon.do(CASHIER, "house", ChipsSold(5_000))
    for _ in range(3):
        salon.do(CASHIER, "house", ChipsRedeemed(900))
        salon.do(MANAGER, "house", SundryPaid(400, category="prizes"))
    assert signs(salon) == [[("split_payments", 2_700)], [("split_payments", 1_200)]]


@pytest.mark.parametrize(
    "stake, pocket, honest, spins, did",
    [
        (bet("red", 5), 1, 0, 19, "favoured"),
        (bet("red", 5), 2, 0, 20, "harmed"),
        (bet("straight", 1, 7), 7, 0, 4, "favoured"),
        (bet("red", 5), 1, 100, 26, "favoured"),
    ],
)
def test_throws_that_favour_or_harm_one_guest_are_found_once_they_are_beyond_chance(
    salon, stake, pocket, honest, spins, did
):
    """Each run has a chance of under 1 in 100,000, and half of it has more."""
    table = salon.table("roulette", 1, chance="recorded")
    for spin in range(honest):
        table.move(1, stake).deal().record_throw(1 + spin % 2)
    for spin in range(spins):
        if spin == spins // 2:
            assert rows(salon) == []
        table.move(1, stake).deal().record_throw(pocket)
    (row,) = rows(salon)
    assert (row.kind, row.actors, row.players) == ("biased_throws", [DEALER], [table.players[1]])
    assert did in row.detail


def test_coin_that_passes_by_opposed_bets_at_a_fair_wheel_is_found(salon):
    table = salon.table("roulette", 2, coins=9_000)
    table.move(1, bet("red", 2_000)).move(2, bet("black", 2_000)).deal()
    (row,) = rows(salon)
    assert (row.kind, row.amount, row.actors, sorted(row.players)) == (
        "opposed_bets",
        2_000,
        [],
        [*table.players.values()],
    )


def test_a_house_player_may_be_given_any_amount_but_paid_nothing(salon):
    shill = salon.player(0, house=True)
    for _ in range(3):
        salon.do(MANAGER, shill, GiftGiven(1_000))
    assert signs(salon) == []
    salon.do(CASHIER, shill, CashedOut(5))
    assert signs(salon) == [[("house_player_paid", 5)]]


def test_gifts_are_large_to_one_guest_or_from_one_person_and_net_of_reversals(salon):
    (gift,) = salon.do(OWNER, salon.player(0), GiftGiven(900))
    salon.do(OWNER, gift.stream, reversal_of(gift))
    salon.do(OWNER, gift.stream, GiftGiven(900))
    assert signs(salon) == []
    for _ in range(3):
        salon.do(MANAGER, salon.player(0), GiftGiven(400))
    assert signs(salon) == [[("large_gifts", 1_200)]]


def test_an_approved_payment_names_both_people_and_is_neithers_alone(salon):
    guest = salon.player(0)
    for command in (GiftGiven(5_000), CashedOut(5_000)):
        (asked,) = salon.do(MANAGER, guest, command)
        salon.do(OWNER, "house", ApprovalGranted(f"apr_{asked.position}"))
    assert [(row.kind, row.actors, len(row.signs)) for row in rows(salon)] == [("large_gifts", [MANAGER, OWNER], 1)]


@pytest.mark.parametrize("days, found", [(7, 1), (8, 0)])
def test_an_erasure_is_soon_after_a_payout_for_a_week(salon, days, found):
    guest = salon.player(1_000)
    salon.do(CASHIER, guest, CashedOut(1_000))
    salon.wait(days * DAY)
    salon.do(MANAGER, guest, PlayerErased())
    assert [(row.kind, row.actors) for row in rows(salon)] == [("erased_after_payout", [CASHIER, MANAGER])] * found


def test_a_tills_count_is_off_and_then_changed_in_one_row(salon):
    salon.do(CASHIER, "til_1", TillOpened(500))
    salon.do(CASHIER, "til_1", TillClosed(470))
    assert signs(salon) == [[("count_off", 30)]]
    salon.wait(DAY)
    salon.do(MANAGER, "til_1", TillRecounted(500))
    assert signs(salon) == [[("count_changed", 30), ("count_off", 30)]]


def test_a_count_within_the_houses_threshold_is_not_off(salon):
    salon.do(OWNER, "house", ControlsSet(ControlChanges(count_threshold=30)))
    salon.do(MANAGER, "house", SafeCounted(10**9 - 30))
    assert signs(salon) == []


def test_chips_are_in_excess_only_once_no_uncounted_tray_could_explain_them(salon):
    salon.do(MANAGER, "tbl_counted", TableOpened("counted", "", "recorded", {"edge": 150}, 5_000))
    salon.do(CASHIER, "house", ChipsRedeemed(700))
    salon.close_day()
    assert signs(salon) == []
    salon.do(MANAGER, "tbl_counted", TableCounted(closer=4_500))
    salon.close_day()
    assert signs(salon) == [[("excess_chips", 200)]]


def test_small_shortages_add_up_for_whoever_counts(salon):
    salon.do(OWNER, "house", ControlsSet(ControlChanges(count_threshold=30)))
    salon.do(MANAGER, "house", SafeCounted(10**9 - 20))
    salon.do(MANAGER, "til_1", TillOpened(500))
    (asked,) = salon.do(MANAGER, "til_1", TillClosed(480))
    salon.do(OWNER, "house", ApprovalGranted(f"apr_{asked.position}"))
    assert signs(salon) == [[("count_off", 40)]]


@pytest.mark.parametrize("payer, found", [(MANAGER, 1), (CASHIER, 0)])
def test_one_person_who_counts_a_tray_low_and_redeems_the_chips_is_on_both_sides(salon, payer, found):
    salon.do(MANAGER, "tbl_counted", TableOpened("counted", "", "recorded", {"edge": 150}, 5_000))
    salon.do(payer, "house", ChipsRedeemed(700))
    salon.do(MANAGER, "tbl_counted", TableCounted(closer=3_000, drop=500))
    salon.do(payer, "house", ChipsRedeemed(700))
    assert signs(salon) == [[("both_sides", 1_400)]] * found


def test_reversing_sundries_that_were_taken_pays_them_out(salon):
    for _ in range(2):
        (fee,) = salon.do(CASHIER, "house", SundryTaken(600, category="fees"))
        salon.do(MANAGER, "house", reversal_of(fee))
    assert signs(salon) == [[("split_payments", 1_200)]]


@pytest.fixture
def slots(salon):
    """Its `send` is the provider's, for a `guest` who has 5,000."""
    salon.do(MANAGER, "tbl_slots", TableOpened("outside", "", "recorded", {"payout_threshold": 2_000}, 0))
    salon.do(OWNER, "tok_provider", TokenIssued("provider"))
    salon.do(OWNER, "tok_provider", ProviderAppointed("tbl_slots"))
    salon.do(CLIENT, "tbl_slots", SessionStarted(guest := salon.player(5_000)))

    def send(command, ref, *more, **fields):
        salon.do("tok_provider", "tbl_slots", command(ref * 32, guest, *more, **fields))

    return SimpleNamespace(guest=guest, send=send)


@pytest.mark.parametrize("stake, found", [(1_000, 0), (5_000, 1)])
def test_a_provider_that_makes_room_for_a_payout_by_a_debit_and_rolls_that_back_is_named(salon, slots, stake, found):
    slots.send(Debited, "a", stake)
    slots.send(PaidOut, "b", stake + 2_000)
    slots.send(RolledBack, "a")
    assert signs(salon) == []
    salon.do(MANAGER, "house", ApprovalGranted(f"apr_{salon.books.position}"))
    named = [("outside_rollbacks", stake, sorted([MANAGER, "tok_provider"]), [slots.guest])]
    assert [(row.kind, row.amount, sorted(row.actors), row.players) for row in rows(salon)] == named * found


def test_so_is_one_that_rolls_back_a_payout_which_has_been_spent(salon, slots):
    slots.send(PaidOut, "a", 100)
    slots.send(Debited, "b", 5_070)
    slots.send(RolledBack, "a")
    assert signs(salon) == [[("outside_rollbacks", 70)]]


def test_a_providers_bonuses_are_gifts(salon, slots):
    for ref in "ab":
        slots.send(PaidOut, ref, 600, kind="bonus")
    assert signs(salon) == [[("large_gifts", 1_200)]]


@pytest.mark.parametrize(
    "options, found",
    [({"payout_threshold": 2_001}, 1), ({"payout_threshold": None}, 1), ({"payout_threshold": 5}, 0), ({"edge": 1}, 0)],
)
def test_an_outside_games_threshold_is_a_control_too(salon, slots, options, found):
    salon.do(MANAGER, "tbl_slots", TableChanged(options))
    assert signs(salon) == [[("control_loosened", 0)]] * found


def test_only_a_void_after_betting_has_closed_is_late(salon):
    table = salon.table("roulette", 1, chance="recorded").move(1, bet("red", 10)).void()
    assert signs(salon) == []
    table.move(1, bet("red", 10)).deal().void().move(1, bet("red", 20)).deal().void()
    assert signs(salon) == [[("late_void", 30)]]


@pytest.mark.parametrize(
    "control, tight, loose",
    [("win_threshold", 5, 6), ("win_threshold", 5, None), ("cooling_off_hours", 24, 1), ("blind_counts", True, False)],
)
def test_a_control_is_loosened_but_not_tightened(salon, control, tight, loose):
    for value in (loose, tight):
        salon.do(OWNER, "house", ControlsSet(ControlChanges(**{control: value})))
    assert signs(salon) == []
    salon.do(OWNER, "house", ControlsSet(ControlChanges(**{control: loose})))
    salon.do(OWNER, "house", ThresholdSet(None))
    assert signs(salon) == [[("control_loosened", 0)] * 2]


def test_a_review_counts_only_if_it_is_anothers_and_saw_the_whole(salon):
    guest = salon.player(0, house=True)
    salon.do(MANAGER, guest, GiftGiven(10))
    (paid,) = salon.do(MANAGER, guest, CashedOut(1))
    review = ExceptionReviewed(rows(salon)[0].id, paid.position)
    salon.do(MANAGER, "house", review)
    assert rows(salon)[0].review is None
    salon.do(AUDITOR, "house", review)
    assert rows(salon)[0].review.by == AUDITOR
    salon.do(MANAGER, guest, CashedOut(1))
    assert rows(salon)[0].review is None


def test_what_is_remembered_does_not_grow_with_the_log(salon):
    table, sizes = salon.table("roulette", 2, coins=9_000, chance="recorded"), []
    for spins in (100, 300):
        for spin in range(spins):
            table.move(1, bet("red", 1)).move(2, bet("black", 1)).deal().record_throw(1 + spin % 2)
        finder = Finder()
        for event in salon.events:
            finder.follow(event)
        sizes.append(len(msgspec.json.encode(list(finder.states.values()))))
    assert sizes[1] < 1.05 * sizes[0]
