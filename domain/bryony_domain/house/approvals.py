"""A second pair of eyes: above the house's threshold, a command waits until another member of staff approves it."""

from typing import Any

import msgspec
from msgspec.structs import replace

from bryony_domain.core.books import HOUSE, Books, Record, record
from bryony_domain.core.decision import RULES, Decision, Expected, command
from bryony_domain.core.events import EVENT_TYPES, Event, Fact, fact
from bryony_domain.house import tokens
from bryony_domain.house.controls import change_controls, controls
from bryony_domain.house.roles import CASHIERS, MANAGERS, OPERATOR, OWNERS, TIMER, require
from bryony_domain.ledger.accounts import AmountOrZero
from bryony_domain.ledger.codes import NOT_A_COMMAND
from bryony_domain.ledger.refusals import NotFound, Refusal

APPROVAL_NOT_FOUND = NotFound.declare("approval_not_found", "There is no such approval.")
OWN_REQUEST = Refusal.declare("own_request", "Someone else must approve it.")
REQUESTER_REVOKED = Refusal.declare("requester_revoked", "The token that asked has been revoked.")
TOO_MANY_APPROVALS = Refusal.declare("too_many_approvals", "Too many requests wait for approval.")

MAX_WAITING = 1000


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

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Approval(approval_id(event.position), event.position, event.at, event.actor, event.stream, self))


@record("approval")
class Approval(Record, frozen=True):
    """A request that nobody has answered yet."""

    position: int
    at: str
    requested_by: str
    stream: str
    request: ApprovalRequested


def approval_id(position: int) -> str:
    return f"apr_{position}"


def find_approval(books: Books, id: str) -> Approval:
    approval = books.get(Approval, id)
    if approval is None:
        raise APPROVAL_NOT_FOUND(f"No request {id} is waiting. It may have been answered already.")
    return approval


def held_back(decision: Decision, asked: Fact, amount: int, round: str | None = None) -> bool:
    """Whether `asked` must wait for approval. If so, the request has been recorded in its place."""
    if decision.approved or decision.actor.id in (OPERATOR, TIMER):
        return False
    threshold = controls(decision.books).approval_threshold
    if threshold is None or amount <= threshold:
        return False
    if len(decision.books.every(Approval)) >= MAX_WAITING:
        raise TOO_MANY_APPROVALS(f"{MAX_WAITING} requests are waiting; approve or decline some first.")
    decision.emit(ApprovalRequested(asked.event_type, msgspec.to_builtins(asked), amount, round))
    return True


@command(ApprovalRequested, by=CASHIERS)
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


@fact("approval.declined")
class ApprovalDeclined(_Answered, frozen=True):
    pass


@command(ApprovalGranted, by=CASHIERS)
def grant(decision: Decision, granted: ApprovalGranted) -> None:
    approval = find_approval(decision.books, granted.approval)
    if approval.requested_by == decision.actor.id:
        raise OWN_REQUEST("You asked for this, so another member of staff must approve it.")
    asker = decision.books.get(tokens.Token, approval.requested_by)
    if asker is None or asker.revoked:
        raise REQUESTER_REVOKED("The token that asked for this has been revoked. Decline it, and ask anew.")
    decision.stream, decision.approved = approval.stream, True
    decision.emit(ApprovalGranted(approval.id, approval.requested_by))
    _carry_out(decision, approval.request)


@command(ApprovalDeclined, by=CASHIERS)
def decline(decision: Decision, declined: ApprovalDeclined) -> None:
    approval = find_approval(decision.books, declined.approval)
    if decision.actor.role not in MANAGERS:
        _asked(decision, approval.request)
    decision.emit(ApprovalDeclined(approval.id, approval.requested_by), stream=approval.stream)
