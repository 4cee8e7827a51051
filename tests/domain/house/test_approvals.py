import pytest

from bryony_domain.house import approvals
from bryony_domain.house.approvals import ApprovalDeclined, ApprovalGranted, ThresholdSet
from bryony_domain.house.cage import BoughtIn, CashedOut, GiftGiven
from bryony_domain.house.guests import GuestsToppedUp
from bryony_domain.house.reversals import reversal_of
from bryony_domain.house.tokens import TokenRevoked
from bryony_domain.tables.round_events import RoundVoided
from tests.domain.audited import bet, spin
from tests.forgery import Log
from tests.salon import CASHIER, DEALER, MANAGER, OWNER, Salon, refused


@pytest.fixture
def anne(salon):
    salon.do(OWNER, "house", ThresholdSet(100))
    return salon.player()


def ask(salon, by, stream, command):
    (request,) = salon.do(by, stream, command)
    assert (request.type, request.transfers) == ("approval.requested", ())
    return f"apr_{request.position}"


def grant(salon, approval, by=OWNER):
    return salon.do(by, "house", ApprovalGranted(approval))


def test_nothing_waits_until_the_owner_sets_a_threshold(salon):
    player = salon.player(0)
    salon.do(MANAGER, player, GiftGiven(10**8))
    assert salon.balance(player) == 10**8
    with refused("forbidden"):
        salon.do(MANAGER, "house", ThresholdSet(None))


def test_the_threshold_itself_and_any_buy_in_need_no_approval(salon, anne):
    salon.do(MANAGER, anne, GiftGiven(100))
    salon.do(CASHIER, anne, BoughtIn(5000))
    assert salon.balance(anne) == 6100


@pytest.mark.parametrize(
    ("what", "balance"), [("gift", 1101), ("cash_out", 899), ("reversal", 0), ("top_up", 1101), ("reset", 899)]
)
def test_above_it_coin_moves_once_and_only_when_someone_else_agrees(salon, anne, what, balance):
    stream, command = {
        "gift": (anne, GiftGiven(101)),
        "cash_out": (anne, CashedOut(101)),
        "reversal": (anne, reversal_of(salon.events[-1])),
        "top_up": ("house", GuestsToppedUp(1101)),
        "reset": ("house", GuestsToppedUp(899, reset=True)),
    }[what]
    approval = ask(salon, MANAGER, stream, command)
    with refused("own_request"):
        grant(salon, approval, MANAGER)
    assert salon.balance(anne) == 1000
    assert grant(salon, approval)[0].data.requested_by == MANAGER
    assert salon.balance(anne) == balance
    with refused("approval_not_found"):
        grant(salon, approval)


def test_only_someone_who_could_have_done_it_may_answer(salon, anne):
    gift, cash_out = ask(salon, MANAGER, anne, GiftGiven(101)), ask(salon, MANAGER, anne, CashedOut(101))
    for by, answer in (
        (CASHIER, ApprovalGranted(gift)),
        (CASHIER, ApprovalDeclined(gift)),
        (DEALER, ApprovalGranted(cash_out)),
    ):
        with refused("forbidden"):
            salon.do(by, "house", answer)
    grant(salon, cash_out, CASHIER)


def test_an_approved_void_reaches_the_round_that_was_meant_and_no_other(salon, anne):
    table = bet(salon.table("roulette", chance="recorded").sit(anne), amount=101)
    late = ask(salon, MANAGER, table.id, RoundVoided("staff"))
    spin(table, 1)
    bet(table, amount=101)
    with refused("round_ended"):
        grant(salon, late)
    salon.do(MANAGER, "house", ApprovalDeclined(late))
    grant(salon, ask(salon, MANAGER, table.id, RoundVoided("staff")))
    assert salon.balance(anne) == 1101


def test_funds_are_checked_when_it_is_asked_and_again_when_it_is_granted(salon, anne):
    with refused("insufficient_funds"):
        salon.do(CASHIER, anne, CashedOut(1001))
    approval = ask(salon, CASHIER, anne, CashedOut(1000))
    salon.do(CASHIER, anne, CashedOut(1))
    with refused("insufficient_funds"):
        grant(salon, approval)
    salon.do(CASHIER, anne, BoughtIn(1))
    grant(salon, approval)


def test_two_requests_for_one_reversal_reverse_it_once(salon, anne):
    reversal = reversal_of(salon.events[-1])
    first, second = (ask(salon, MANAGER, anne, reversal) for _ in range(2))
    grant(salon, first)
    with refused("already_reversed"):
        grant(salon, second)


def test_a_revoked_tokens_request_can_only_be_declined(salon, anne):
    approval = ask(salon, CASHIER, anne, CashedOut(101))
    salon.do(OWNER, CASHIER, TokenRevoked())
    with refused("requester_revoked"):
        grant(salon, approval)
    salon.do(MANAGER, "house", ApprovalDeclined(approval))


def test_only_so_many_requests_wait(salon, anne, monkeypatch):
    monkeypatch.setattr(approvals, "MAX_WAITING", 1)
    approval = ask(salon, MANAGER, anne, GiftGiven(101))
    with refused("too_many_approvals"):
        salon.do(MANAGER, anne, GiftGiven(101))
    salon.do(MANAGER, "house", ApprovalDeclined(approval))
    ask(salon, MANAGER, anne, GiftGiven(101))


def test_a_log_that_skips_an_approval_or_approves_its_own_request_does_not_verify():
    salon = Salon()
    (threshold,) = salon.do(OWNER, "house", ThresholdSet(100))
    player = salon.player()
    (gift,) = salon.do(MANAGER, player, GiftGiven(100))
    granted, _ = grant(salon, ask(salon, MANAGER, player, GiftGiven(101)))
    skipped, own = Log(salon), Log(salon)
    skipped.edit_data(threshold.position, threshold=99)
    assert skipped.fault()[0] == gift.position
    own.edit(granted.position, actor=MANAGER)
    assert own.fault() == (granted.position, "refused")
