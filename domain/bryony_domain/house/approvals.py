"""A second pair of eyes: above the house's threshold, a command waits until another member of staff approves it."""

from collections.abc import Mapping
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from bryony_domain.core.books import HOUSE, Books, Record, record
from bryony_domain.core.decision import RULES, Decision, Expected, command
from bryony_domain.core.events import EVENT_TYPES, Event, Fact, fact
from bryony_domain.core.times import later
from bryony_domain.house import tokens
from bryony_domain.house.controls import change_controls, controls, passes
from bryony_domain.house.daily_totals import note_approval, passes_daily_threshold
from bryony_domain.house.people import same_person
from bryony_domain.house.roles import CASHIERS, CLIENTS, MANAGERS, OPERATOR, OWNERS, PROVIDERS, TIMER, require
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.ledger.codes import NOT_A_COMMAND
from bryony_domain.ledger.refusals import NotFound, Refusal

APPROVAL_LAPSED = Refusal.declare("approval_lapsed", "The request has waited longer than `approval_minutes`.")
APPROVAL_NOT_FOUND = NotFound.declare("approval_not_found", "There is no such approval.")
OWN_REQUEST = Refusal.declare("own_request", "Someone else must approve it.")
REQUESTER_REVOKED = Refusal.declare("requester_revoked", "The token that asked has been revoked.")
TOO_MANY_APPROVALS = Refusal.declare("too_many_approvals", "Too many requests wait for approval.")

MAX_WAITING = 1000

Cause = Literal["daily_total", "correction", "recorded_win", "count", "table_count", "payout"]
"""The control that makes a request wait, where that is not `approval_threshold`."""


@fact("approval.threshold_set")
class ThresholdSet(Fact, frozen=True):
    threshold: AmountOrZero | None
    was: int | None = None

    def evolve(self, books: Books, event: Event[Any]) -> None:
        change_controls(books, lambda before: replace(before, approval_threshold=self.threshold))


# A manager who could raise the threshold would need nobody's approval.
@command(ThresholdSet, by=OWNERS)
def set_threshold(decision: Decision, asked: ThresholdSet) -> None:
    decision.emit(ThresholdSet(asked.threshold, controls(decision.books).approval_threshold), stream=HOUSE)


@fact("approval.requested")
class ApprovalRequested(Fact, frozen=True):
    """A command that waits, as the `type` and `data` of the event that it asks for."""

    type: str
    data: dict[str, Any]
    amount: int
    round: str | None = None
    cause: Cause | None = None
    lapses: str | None = None

    def evolve(self, books: Books, event: Event[Any]) -> None:
        if self.cause == "count":
            books.put(HeldCount(self.data.get("day", event.stream), self.amount))
        books.put(Approval(approval_id(event.position), event.position, event.at, event.actor, event.stream, self))


@record("approval")
class Approval(Record, frozen=True):
    """A request that nobody has answered yet."""

    position: int
    at: str
    requested_by: str
    stream: str
    request: ApprovalRequested


@record("held_count")
class HeldCount(Record, frozen=True):
    """A day or a till whose count was made to wait. That told the counter something, so any other count is a recount."""

    amount: int | None = None
    """The latest that was counted. None once a till's cash has moved since."""


def approval_id(position: int) -> str:
    return f"apr_{position}"


def find_approval(books: Books, id: str) -> Approval:
    approval = books.get(Approval, id)
    if approval is None:
        raise APPROVAL_NOT_FOUND(f"No request {id} is waiting. It may have been answered already.", id=id)
    return approval


def _lapses(books: Books, asked_at: str) -> str | None:
    minutes = controls(books).approval_minutes
    return None if minutes is None else later(asked_at, minutes * 60)


def lapses(books: Books, approval: Approval) -> str | None:
    """By the control as it was or as it is, whichever is sooner: loosening it brings no request back."""
    return min(filter(None, (approval.request.lapses, _lapses(books, approval.at))), default=None)


def has_lapsed(books: Books, approval: Approval, at: str) -> bool:
    return (due := lapses(books, approval)) is not None and at >= due


def waits(decision: Decision, asked: Fact, amount: int, cause: Cause | None, round: str | None = None) -> bool:
    """Record a request in the place of `asked`, unless it has been approved or needs nobody's approval."""
    books = decision.books
    if decision.approved or decision.actor.id in (OPERATOR, TIMER):
        return False
    waiting = books.every(Approval)
    full = len(waiting) >= MAX_WAITING
    lapsed = [approval for approval in waiting if has_lapsed(books, approval, decision.at)] if full else []
    if full and not lapsed:
        raise TOO_MANY_APPROVALS(
            f"{MAX_WAITING} requests are waiting; approve or decline some first.", limit=MAX_WAITING
        )
    data = msgspec.to_builtins(asked)
    decision.emit(ApprovalRequested(asked.event_type, data, amount, round, cause, _lapses(books, decision.at)))
    for approval in lapsed:
        decision.emit(ApprovalLapsed(approval.id, approval.requested_by), stream=approval.stream)
    return True


def held_back(decision: Decision, asked: Fact, amount: int, round: str | None = None) -> bool:
    """Whether `asked` passes `approval_threshold`. If so, the request has been recorded in its place."""
    return passes(amount, controls(decision.books).approval_threshold) and waits(decision, asked, amount, None, round)


def held_for_the_day(decision: Decision, asked: Fact, amount: int, guests: Mapping[str, int] | None = None) -> bool:
    return passes_daily_threshold(decision, amount, guests) and waits(decision, asked, amount, "daily_total")


def count_is_held(decision: Decision, asked: Fact, counted: int, difference: int, again: bool = False) -> bool:
    """The request states what was counted, and not the difference: cashiers read it, and a count may be blind."""
    books, threshold = decision.books, controls(decision.books).count_threshold
    if threshold is None:
        return False
    again = again or books.get(HeldCount, getattr(asked, "day", decision.stream)) is not None
    return (again or abs(difference) > threshold) and waits(decision, asked, counted, "count")


@command(ApprovalRequested, by=CASHIERS | CLIENTS | PROVIDERS)
def ask(decision: Decision, request: ApprovalRequested) -> None:
    """Nobody sends this. It is how an auditor decides the command that was held back."""
    _carry_out(decision, request)


def _asked(decision: Decision, request: ApprovalRequested) -> Fact:
    """The command in a request, if the actor could have given it."""
    kind = EVENT_TYPES.get(request.type)
    if kind not in RULES or kind in (ApprovalRequested, ApprovalGranted):
        raise NOT_A_COMMAND(f"Nobody can ask for approval of {request.type[:80]}.")
    require(decision.actor, RULES[kind].roles, f"ask for or approve {request.type}")
    try:
        asked: Fact = msgspec.convert(request.data, kind)
    except msgspec.ValidationError as error:
        raise NOT_A_COMMAND(f"That is not the `data` of {request.type}: {error}") from None
    return asked


def _carry_out(decision: Decision, request: ApprovalRequested) -> None:
    asked = _asked(decision, request)
    decision.expected = Expected(request.round)
    RULES[type(asked)].decide(decision, asked)


class _Answered(Fact, frozen=True):
    approval: str
    requested_by: str = ""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.remove(Approval, self.approval)


@fact("approval.granted")
class ApprovalGranted(_Answered, frozen=True):
    """The events of the command that waited follow this one."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        super().evolve(books, event)
        note_approval(books, event, self.requested_by)


@fact("approval.lapsed")
class ApprovalLapsed(_Answered, frozen=True):
    """Lapsed requests are cleared away when their room is needed."""


@fact("approval.declined")
class ApprovalDeclined(_Answered, frozen=True):
    pass


@command(ApprovalGranted, by=CASHIERS)
def grant(decision: Decision, granted: ApprovalGranted) -> None:
    approval = find_approval(decision.books, granted.approval)
    if same_person(decision.books, approval.requested_by, decision.actor.id):
        raise OWN_REQUEST("You asked for this, so another member of staff must approve it.")
    asker = decision.books.get(tokens.Token, approval.requested_by)
    if asker is None or asker.revoked:
        raise REQUESTER_REVOKED("The token that asked for this has been revoked. Decline it, and ask anew.")
    if has_lapsed(decision.books, approval, decision.at):
        raise APPROVAL_LAPSED(f"This request lapsed at {lapses(decision.books, approval)}. Ask anew.")
    decision.stream, decision.approved = approval.stream, True
    decision.emit(ApprovalGranted(approval.id, approval.requested_by))
    _carry_out(decision, approval.request)


@command(ApprovalDeclined, by=CASHIERS)
def decline(decision: Decision, declined: ApprovalDeclined) -> None:
    approval = find_approval(decision.books, declined.approval)
    if decision.actor.role not in MANAGERS:
        _asked(decision, approval.request)
    decision.emit(ApprovalDeclined(approval.id, approval.requested_by), stream=approval.stream)
