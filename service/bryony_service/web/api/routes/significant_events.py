"""The one list of who changed what, from what, and why."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from bryony_domain.audit.significant import CHANGES, STAFF_VOIDS
from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.roles import AUDITORS
from bryony_domain.house.tokens import Token
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.rules import decode
from bryony_service.postgres.database import Connection
from bryony_service.reports.spreadsheet import write_csv
from bryony_service.store import texts
from bryony_service.store.log import BLOCK, IN_BLOCKS
from bryony_service.web.api.call import Call
from bryony_service.web.api.fields import Format, Id
from bryony_service.web.api.operations import route
from bryony_service.web.api.replies import CSV, Document, attachment
from bryony_service.web.api.routes.trails import LogPage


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
    """The player, table or token that it happened to, or `house`."""
    subject_name: str | None
    """Of a token."""
    player: str | None
    round: str | None
    was: Any
    now: Any
    reason: str | None


class SignificantEvents(Struct):
    events: list[SignificantEvent]


@route("GET", "/significant-events", by=AUDITORS, media_types=(CSV,))
async def list_significant_events(call: Call, query: SignificantQuery) -> SignificantEvents | Document:
    """Who changed what, from what, and why. With `order=newest`, `after` goes on to older events."""
    if query.type is not None and query.type not in CHANGES:
        raise INVALID_REQUEST(f"`type` must be one of: {', '.join(CHANGES)}.")
    house, size = call.house.name, await call.log_size()
    async with call.house.database.reading() as connection:
        events = await _find(connection, house, size, query)
        tokens = {id for event in events for id in (event.actor, event.stream) if id.startswith("tok_")}
        notes = await texts.notes(connection, house, [*tokens, *(str(event.position) for event in events)])

    def look(books: Books) -> list[SignificantEvent]:
        books.need(Token.kind, tokens)
        return [_entry(books, event, notes) for event in events]

    entries = await call.read(look, fresh=False)
    if query.format == "json":
        return SignificantEvents(entries)
    rows = ([_cell(value) for value in msgspec.structs.astuple(entry)] for entry in entries)
    return Document(CSV, write_csv(SignificantEvent.__struct_fields__, rows), [attachment("significant-events.csv")])


async def _find(connection: Connection, house: str, size: int, query: SignificantQuery) -> Sequence[Event[Fact]]:
    after, through = await query.span(connection, house, size)
    order = f"{BLOCK} DESC, position DESC" if query.order == "newest" else f"{BLOCK}, position"
    # A page of each type from the index of types, so that the bets between them are never read.
    rows = await connection.fetch(
        f"""SELECT line FROM unnest($4::text[]) AS wanted (type), LATERAL (
                SELECT position, line FROM events
                WHERE house = $1 AND type = wanted.type AND position > $2 AND position <= $3 AND {IN_BLOCKS}
                  AND ($5::text IS NULL OR actor = $5) AND ($6::text IS NULL OR stream = $6)
                  AND ($7::text IS NULL OR EXISTS (
                      SELECT FROM entries WHERE house = $1 AND player = $7 AND position = events.position))
                  AND CASE WHEN type = 'round.voided'
                           THEN convert_from(line, 'UTF8')::json -> 'data' ->> 'cause' = ANY($8) ELSE true END
                ORDER BY {order} LIMIT $9) AS page
            ORDER BY {order} LIMIT $9""",
        house,
        after,
        through,
        [query.type] if query.type else list(CHANGES),
        query.actor,
        query.table,
        query.player,
        STAFF_VOIDS,
        query.limit,
    )
    return [decode(line) for (line,) in rows]


def _entry(books: Books, event: Event[Fact], notes: dict[str, str]) -> SignificantEvent:
    what, was, now = CHANGES[event.type](event)
    actor, token = (books.get(Token, id) if id.startswith("tok_") else None for id in (event.actor, event.stream))
    return SignificantEvent(
        position=event.position,
        at=event.at,
        type=event.type,
        what=what,
        actor=event.actor,
        role=actor.role if actor else event.actor,
        actor_name=notes.get(event.actor),
        subject=event.stream,
        subject_name=notes.get(event.stream),
        player=event.stream if event.stream.startswith("ply_") else token.player if token else None,
        round=event.round,
        was=was,
        now=now,
        reason=notes.get(str(event.position)),
    )


def _cell(value: Any) -> Any:
    return value if value is None or isinstance(value, str | int) else msgspec.json.encode(value).decode()
