"""Following a log for the signs of each kind of exception."""

from collections.abc import Callable, Iterator
from typing import Any

from bryony_domain.core.books import HOUSE
from bryony_domain.core.events import Event, Fact
from bryony_domain.exceptions import counts, oversight, payments, play
from bryony_domain.exceptions.report import ExceptionRow, report
from bryony_domain.exceptions.state import (
    CountState,
    GuestState,
    HouseState,
    Search,
    Subject,
    SubjectState,
    TableState,
    TokenState,
)
from bryony_domain.house.approvals import ApprovalGranted, ApprovalRequested, ThresholdSet
from bryony_domain.house.cage import BoughtIn, CashedOut, ChipsRedeemed, ChipsSold, GiftGiven, SundryPaid
from bryony_domain.house.controls import ControlsSet
from bryony_domain.house.day import CashCounted, DayClosed
from bryony_domain.house.founding import CutOffChanged, HouseOpened
from bryony_domain.house.guest_records import PlayerErased
from bryony_domain.house.guests import GuestsToppedUp
from bryony_domain.house.players import PlayerRegistered
from bryony_domain.house.reversals import Reversed
from bryony_domain.house.reviews import ExceptionReviewed
from bryony_domain.house.sign_in import CodeIssued, CodeRedeemed
from bryony_domain.house.staff import Dismissed, StaffSignedIn
from bryony_domain.house.tills import TillClosed, TillCounted, TillRecounted
from bryony_domain.house.tokens import TokenIssued, TokenRevoked
from bryony_domain.house.vault import SafeCounted
from bryony_domain.tables.banks import Credited, Filled, Returned
from bryony_domain.tables.correction_events import RoundCorrected, RoundResettled
from bryony_domain.tables.counted import TableCounted
from bryony_domain.tables.pit import TableChanged, TableReopened
from bryony_domain.tables.round_events import RoundSettled, RoundStarted, RoundVoided
from bryony_domain.tables.table import TableOpened
from bryony_domain.tables.wallet import Debited, PaidOut, RolledBack
from bryony_domain.tables.witnesses import WitnessDismissed


class Finder(Search):
    """One that starts in mid-log is first given the states of the `subjects` of its events, and those `named` in these."""

    def follow(self, event: Event[Fact]) -> None:
        for look in _LOOKS.get(event.type, ()):
            look(self, event)

    def report(self) -> list[ExceptionRow]:
        return report(self.entries.values())


def subjects(event: Event[Any]) -> Iterator[Subject]:
    data = event.data
    if isinstance(data, RoundStarted | RoundVoided):
        yield TableState.kind, event.stream
    yield TokenState.kind, event.actor
    if event.stream.startswith(("ply_", "tok_", "stf_")):
        yield GuestState.kind if event.stream.startswith("ply_") else TokenState.kind, event.stream
    elif isinstance(data, RoundSettled):
        yield from [(GuestState.kind, result.player) for result in data.results]
        yield TokenState.kind, data.recorded_by or event.actor
    elif isinstance(data, Debited | PaidOut):
        yield GuestState.kind, data.player
    elif isinstance(data, RoundResettled):
        yield from [(GuestState.kind, player) for player in data.differences()]
    elif isinstance(data, CashCounted | TillClosed | TillRecounted | ApprovalRequested):
        yield CountState.kind, counts.subject_of(event)
    if isinstance(data, ApprovalGranted):
        yield TokenState.kind, data.requested_by


def named(state: SubjectState) -> Iterator[Subject]:
    if isinstance(state, TokenState) and state.issued_by:
        yield TokenState.kind, state.issued_by[1]
    elif isinstance(state, HouseState) and state.approved:
        yield TokenState.kind, state.approved[1]


THE_HOUSE: Subject = HouseState.kind, HOUSE


def _open_day(search: Search, event: Event[HouseOpened | DayClosed]) -> None:
    house, day = search.house, (event.data.next_day if isinstance(event.data, DayClosed) else event.data.day)[:10]
    house.opened_at = event.at
    if day != house.day:
        house.day, house.tonight, house.last_paid = day, {}, {}


def _register(search: Search, event: Event[PlayerRegistered]) -> None:
    if event.data.house:
        search.guest(event.stream).house = True


def _approve(search: Search, event: Event[ApprovalGranted]) -> None:
    search.house.approved = event.position, event.data.requested_by


_BY_FACT: dict[type[Fact], tuple[Callable[[Search, Event[Any]], None], ...]] = {
    HouseOpened: (_open_day,),
    DayClosed: (counts.day_ends, _open_day),
    PlayerRegistered: (_register,),
    ApprovalGranted: (_approve,),
    **dict.fromkeys((BoughtIn, ChipsSold), (payments.bought, counts.follow_chips)),
    **dict.fromkeys((CashedOut, SundryPaid), (payments.paid, counts.follow_chips)),
    ChipsRedeemed: (payments.paid, counts.follow_chips, counts.chips_lost_and_paid),
    GiftGiven: (payments.given,),
    GuestsToppedUp: (payments.topped_up,),
    Reversed: (payments.reversed_payment, counts.reversed_count, counts.follow_chips),
    PlayerErased: (payments.erased,),
    Debited: (payments.played_outside,),
    PaidOut: (payments.paid_outside,),
    RolledBack: (payments.rolled_back,),
    RoundStarted: (play.started,),
    RoundSettled: (play.settled,),
    RoundVoided: (play.voided,),
    RoundCorrected: (play.corrected,),
    RoundResettled: (play.resettled,),
    ApprovalRequested: (counts.requested,),
    CashCounted: (counts.day_counted,),
    TillClosed: (counts.till_closed, counts.slightly_off),
    TillRecounted: (counts.till_closed,),
    TillCounted: (counts.spot_checked,),
    SafeCounted: (counts.spot_checked, counts.slightly_off),
    TableCounted: (counts.follow_chips, counts.chips_lost_and_paid),
    **dict.fromkeys((TableOpened, TableReopened, Filled, Credited, Returned), (counts.follow_chips,)),
    CutOffChanged: (oversight.cut_off_changed,),
    ThresholdSet: (oversight.threshold_set,),
    ControlsSet: (oversight.controls_set,),
    TableChanged: (oversight.table_changed,),
    WitnessDismissed: (oversight.witness_dismissed,),
    **dict.fromkeys((TokenIssued, StaffSignedIn), (oversight.token_issued,)),
    **dict.fromkeys((TokenRevoked, Dismissed), (oversight.left,)),
    CodeIssued: (oversight.code_issued,),
    CodeRedeemed: (oversight.code_redeemed,),
    ExceptionReviewed: (oversight.reviewed,),
}
_LOOKS = {kind.event_type: looks for kind, looks in _BY_FACT.items()}

FOLLOWED = tuple(_LOOKS)
