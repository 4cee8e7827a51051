"""Requests that wait for a second member of staff."""

from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.approvals import Approval, ApprovalDeclined, ApprovalGranted, Cause, has_lapsed, lapses
from bryony_domain.house.cage import CashedOut
from bryony_domain.house.controls import is_blind
from bryony_domain.house.players import find_player
from bryony_domain.house.recorded_wins import unconfirmed
from bryony_domain.house.roles import AUDITORS, CASHIERS
from bryony_domain.house.vault import SafeCounted
from bryony_service.base import clock
from bryony_service.base.answers import Answer
from bryony_service.node.house import Done
from bryony_service.postgres.database import Connection, allow_long_work
from bryony_service.store import texts
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import APPROVAL_ID, Explained, PageQuery
from bryony_service.writer.orders import Decider


class ApprovalEntry(Struct):
    id: str
    position: int
    at: str
    requested_by: str
    requester_name: str | None
    type: str
    """With `data`, the event that it asks for."""
    data: dict[str, Any]
    amount: int
    player: str | None
    table: str | None
    round: str | None
    reason: str | None
    cause: Cause | None
    """The control that makes it wait, if not `approval_threshold`."""
    lapses: str | None
    unconfirmed_wins: dict[str, int]
    """What the guest has won from each person's recorded throws. Granting their cash-out confirms it all."""
    till: str | None


class Approvals(Struct):
    approvals: list[ApprovalEntry]


class ApprovalsPage(PageQuery, frozen=True, kw_only=True):
    after: Annotated[str, Meta(pattern=APPROVAL_ID)] | None = None


@usecase(by=CASHIERS | AUDITORS)
async def list_approvals(call: Call, query: ApprovalsPage) -> Approvals:
    """The requests that are waiting and have not lapsed, oldest first."""
    after = int(query.after.removeprefix("apr_")) if query.after else 0

    def look(books: Books) -> list[ApprovalEntry]:
        at = max(clock.now(), books.at)
        later = (approval for approval in books.every(Approval) if approval.position > after)
        live = (approval for approval in later if not has_lapsed(books, approval, at))
        if is_blind(books, call.actor):  # A count of the safe states its difference, and only a manager can answer it.
            live = (approval for approval in live if approval.request.type != SafeCounted.event_type)
        return [entry_for(books, each) for each in sorted(live, key=lambda approval: approval.position)[: query.limit]]

    waiting = await call.read(look)
    subjects = [subject for approval in waiting for subject in (str(approval.position), approval.requested_by)]
    notes = await call.house.query(texts.notes, subjects)
    for entry in waiting:
        entry.requester_name, entry.reason = notes.get(entry.requested_by), notes.get(str(entry.position))
    return Approvals(waiting)


def entry_for(books: Books, approval: Approval) -> ApprovalEntry:
    pays_out = approval.request.type == CashedOut.event_type
    return ApprovalEntry(
        id=approval.id,
        position=approval.position,
        at=approval.at,
        requested_by=approval.requested_by,
        requester_name=None,
        type=approval.request.type,
        data=approval.request.data,
        amount=approval.request.amount,
        player=_if_prefixed(approval.stream, "ply_"),
        table=_if_prefixed(approval.stream, "tbl_"),
        till=_if_prefixed(approval.stream, "til_"),
        round=approval.request.round,
        reason=None,
        cause=approval.request.cause,
        lapses=lapses(books, approval),
        unconfirmed_wins=unconfirmed(books, find_player(books, approval.stream)) if pays_out else {},
    )


def _if_prefixed(stream: str, prefix: str) -> str | None:
    return stream if stream.startswith(prefix) else None


@usecase(by=CASHIERS)
async def grant_approval(call: Call, approval: str, body: Explained) -> Answer[Done]:
    """Approve another's request, and carry it out. If the rules refuse it now, it goes on waiting."""

    async def keep_reasons(connection: Connection, events: Sequence[Event[Fact]]) -> None:
        granted, carried_out, *_ = events
        await _keep_reason(connection, call.house.name, granted, body.reason)
        # The requester's reason belongs with what they asked for, on a statement and among the significant events.
        asked_at = approval.removeprefix("apr_")
        asked = await texts.notes(connection, call.house.name, [asked_at, texts.slip_of(asked_at)])
        player = _if_prefixed(carried_out.stream, "ply_")
        if keep := texts.noting(call.house.name, asked.get(asked_at), player, asked.get(texts.slip_of(asked_at))):
            await keep(connection, [carried_out])

    def work(decider: Decider) -> Done:
        decider.decide(HOUSE, ApprovalGranted(approval))
        return Done(decider.position)

    # What waits may be a top-up of every guest.
    return await call.submit(work, before=allow_long_work, after=keep_reasons)


@usecase(by=CASHIERS)
async def decline_approval(call: Call, approval: str, body: Explained) -> Answer[Done]:
    """Turn a request down, or take back your own."""

    async def keep_reason(connection: Connection, events: Sequence[Event[Fact]]) -> None:
        await _keep_reason(connection, call.house.name, events[0], body.reason)

    return await call.command(HOUSE, ApprovalDeclined(approval), after=keep_reason)


async def _keep_reason(connection: Connection, house: str, event: Event[Fact], reason: str | None) -> None:
    if reason:
        await texts.write_note(connection, house, str(event.position), _if_prefixed(event.stream, "ply_"), reason)
