"""Requests for approval as a page tells of them: what each would do now, who may answer it, and which were declined."""

import msgspec
from msgspec import Struct

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.decision import RULES
from bryony_domain.core.events import EVENT_TYPES, Event, Fact
from bryony_domain.core.times import later
from bryony_domain.house.approvals import MAX_WAITING, Approval, ApprovalDeclined, ApprovalRequested
from bryony_domain.house.guests import GuestsToppedUp, top_up_differences
from bryony_domain.house.people import same_person
from bryony_domain.house.roles import AUDITORS, CASHIERS
from bryony_domain.rules import decode
from bryony_domain.tables.correction_events import RoundCorrected
from bryony_service.base import clock
from bryony_service.store.log import find_events
from bryony_service.usecases.approvals import ApprovalEntry, ApprovalsPage, entry_for, list_approvals
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.lookups import get_notes, newest_events

DECLINED_LISTED = 5
DECLINED_SECONDS = 24 * 3600


class Request(Struct):
    approval: ApprovalEntry
    own: bool = False
    answerable: bool = False
    """Whether the caller's role could have asked for the same."""
    overtaken: bool = False
    """It is for a live round, which has ended since."""
    top_up: GuestsToppedUp | None = None
    """What granting it would do now."""
    declined_by: str | None = None
    declined_at: str | None = None
    declined_for: str | None = None


@usecase(by=CASHIERS | AUDITORS)
async def list_requests(call: Call, stream: str | None = None) -> list[Request]:
    """Those that wait, oldest first. For one player, table, till or the house, those declined lately follow."""

    def told(books: Books, asked: ApprovalEntry) -> Request:
        kind, live = EVENT_TYPES[asked.type], books.rounds.get(asked.table or "")
        request = Request(
            asked, same_person(books, asked.requested_by, call.actor.id), call.actor.role in RULES[kind].roles
        )
        request.overtaken = kind is not RoundCorrected and asked.round not in (None, live and live.id)
        if kind is GuestsToppedUp:
            top_up = msgspec.convert(asked.data, GuestsToppedUp)
            gives, takes = top_up_differences(books, top_up, max(books.at, clock.now()))
            guests, given, taken = len(gives) + len(takes), sum(gives.values()), sum(takes.values())
            request.top_up = GuestsToppedUp(top_up.amount, top_up.reset, guests, given, taken)
        return request

    every = (await list_approvals(call, ApprovalsPage(limit=MAX_WAITING))).approvals
    waiting = [asked for asked in every if stream in (None, asked.player or asked.table or asked.till or HOUSE)]
    requests = await call.read(lambda books: [told(books, asked) for asked in waiting], fresh=False)
    answers = await newest_events(call, stream, [ApprovalDeclined.event_type], DECLINED_LISTED) if stream else []
    since = later(clock.now(), -DECLINED_SECONDS)
    return requests + [await _declined(call, answer) for answer in answers if answer.at > since]


async def _declined(call: Call, answer: Event[Fact]) -> Request:
    assert isinstance(answer.data, ApprovalDeclined)
    position = int(answer.data.approval.removeprefix("apr_"))
    asked = decode((await call.house.query(find_events, position - 1, position, 1))[0].line)
    assert isinstance(asked.data, ApprovalRequested)
    approval = Approval(answer.data.approval, position, asked.at, asked.actor, asked.stream, asked.data)
    entry = await call.read(lambda books: entry_for(books, approval), fresh=False)
    why = (await get_notes(call, [answer.position])).get(answer.position)
    return Request(entry, declined_by=answer.actor, declined_at=answer.at, declined_for=why)
