"""The one list of who changed what, from what, and why."""

from typing import Annotated, Any

from msgspec import Meta, Struct

from bryony_domain.audit.significant import CHANGES
from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.roles import AUDITORS
from bryony_domain.house.tokens import Member, Token
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.rules import decode
from bryony_service.store import searches, texts
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Format, Id
from bryony_service.usecases.trails import LogPage


class SignificantQuery(LogPage, frozen=True):
    type: Annotated[str, Meta(extra_json_schema={"enum": list(CHANGES)})] | None = None
    actor: Id | None = None
    player: Id | None = None
    table: Id | None = None
    format: Format = "json"


class SignificantEvent(Struct):
    position: int
    at: str
    type: str
    what: str
    actor: str
    role: str
    actor_name: str | None
    subject: str
    """The player, table, token or member of staff that it happened to, or `house`."""
    subject_name: str | None
    """Of a token or a member of staff."""
    player: str | None
    round: str | None
    was: Any
    now: Any
    reason: str | None


class SignificantEvents(Struct):
    events: list[SignificantEvent]


@usecase(by=AUDITORS)
async def list_significant_events(call: Call, query: SignificantQuery) -> SignificantEvents:
    """Who changed what, from what, and why. With `order=newest`, `after` goes on to older events."""
    if query.type is not None and query.type not in CHANGES:
        raise INVALID_REQUEST(f"`type` must be one of: {', '.join(CHANGES)}.", field="type")
    house, size = call.house.name, await call.log_size()
    async with call.house.database.reading() as connection:
        lines = await searches.significant_lines(
            connection,
            house,
            await query.span(connection, house, size),
            [query.type] if query.type else CHANGES,
            query.limit,
            actor=query.actor,
            table=query.table,
            player=query.player,
            newest=query.order == "newest",
        )
        events = [decode(line) for line in lines]
        tokens = {id for event in events for id in (event.actor, event.stream) if id.startswith("tok_")}
        staff = {id for event in events for id in (event.actor, event.stream) if id.startswith("stf_")}
        notes = await texts.notes(connection, house, [*tokens, *staff, *(str(event.position) for event in events)])

    def look(books: Books) -> list[SignificantEvent]:
        books.need(Token.kind, tokens)
        books.need(Member.kind, staff)
        return [_entry(books, event, notes) for event in events]

    return SignificantEvents(await call.read(look, fresh=False))


def _entry(books: Books, event: Event[Fact], notes: dict[str, str]) -> SignificantEvent:
    what, was, now = CHANGES[event.type](event)
    actor, token = (books.get(Token, id) if id.startswith("tok_") else None for id in (event.actor, event.stream))
    member = books.get(Member, event.actor) if event.actor.startswith("stf_") else None
    return SignificantEvent(
        position=event.position,
        at=event.at,
        type=event.type,
        what=what,
        actor=event.actor,
        role=actor.role if actor else member.role if member else event.actor,
        actor_name=notes.get(event.actor),
        subject=event.stream,
        subject_name=notes.get(event.stream),
        player=event.stream if event.stream.startswith("ply_") else token.player if token else None,
        round=event.round,
        was=was,
        now=now,
        reason=notes.get(str(event.position)),
    )
