"""The list of all that can be reversed: what a till or a card terminal is checked against."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from bryony_domain.core.books import Books
from bryony_domain.core.events import EVENT_TYPES, Event, Fact
from bryony_domain.house.reversals import Reversal, reversal_of
from bryony_domain.house.roles import AUDITORS
from bryony_domain.house.tills import ClosedTill, find_till
from bryony_domain.ledger.accounts import Tender
from bryony_domain.ledger.chart import MOVEMENTS, reversible_types
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.rules import decode
from bryony_service.store import searches, texts
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Format, Id
from bryony_service.usecases.trails import LogPage


class CageQuery(LogPage, frozen=True):
    type: Annotated[str, Meta(extra_json_schema={"enum": reversible_types()})] | None = None
    till: Id | None = None
    table: Id | None = None
    tender: Tender | None = None
    format: Format = "json"


class CageTransaction(Struct):
    position: int
    at: str
    type: str
    what: str
    actor: str
    player: str | None
    table: str | None
    till: str | None
    tender: Tender | None
    amount: int
    details: dict[str, Any]
    """The rest of the event's `data`."""
    slip: str | None
    note: str | None
    reversed_by: int | None
    """The position of its reversal."""


class CageTransactions(Struct):
    transactions: list[CageTransaction]


@usecase(by=AUDITORS)
async def list_cage_transactions(call: Call, query: CageQuery) -> CageTransactions:
    """Payments, counts and ratings, with their slips and notes. With `order=newest`, `after` goes on to older ones."""
    if query.type not in (None, *reversible_types()):
        raise INVALID_REQUEST(f"`type` must be one of: {', '.join(reversible_types())}.", field="type")
    types = [query.type] if query.type else reversible_types()
    if query.tender:
        types = [name for name in types if "tender" in EVENT_TYPES[name].__struct_fields__]
    house, size, till = call.house.name, await call.log_size(), query.till
    first, last = await call.read(lambda books: _shift(books, till)) if till else (0, size)
    async with call.house.database.reading() as connection:
        after, through = await query.span(connection, house, size)
        lines = await searches.significant_lines(
            connection,
            house,
            (max(after, first), min(through, last)),
            types,
            query.limit,
            table=query.table,
            till=till,
            tender=query.tender,
            newest=query.order == "newest",
        )
        events = [decode(line) for line in lines]
        positions = [str(event.position) for event in events]
        notes = await texts.notes(connection, house, [*positions, *map(texts.slip_of, positions)])

    def look(books: Books) -> CageTransactions:
        books.need(Reversal.kind, positions)
        return CageTransactions([_entry(event, notes, books.get(Reversal, str(event.position))) for event in events])

    return await call.read(look, fresh=False)


def _shift(books: Books, id: str) -> tuple[int, int]:
    till = find_till(books, id)
    if isinstance(till, ClosedTill):
        return till.shift.position, till.closes[0].position
    return till.position, books.position


def _entry(event: Event[Fact], notes: dict[str, str], reversal: Reversal | None) -> CageTransaction:
    restated, data, position = reversal_of(event), msgspec.structs.asdict(event.data), str(event.position)
    subject = {event.stream.partition("_")[0]: event.stream}
    return CageTransaction(
        position=event.position,
        at=event.at,
        type=event.type,
        what=MOVEMENTS[event.type].label,
        actor=event.actor,
        player=subject.get("ply", data.get("player")),
        table=subject.get("tbl"),
        till=subject.get("til", restated.till),
        tender=data.get("tender"),
        amount=restated.amount,
        details=restated.details,
        slip=notes.get(texts.slip_of(position)),
        note=notes.get(position),
        reversed_by=reversal.position if reversal else None,
    )
