"""Guests in numbers: a whole list of them, and a top-up for them all."""

import asyncio
from typing import Annotated

from msgspec import Meta, Struct

from bryony_domain.core.books import HOUSE
from bryony_domain.core.times import stamp
from bryony_domain.house.currency import Decimals
from bryony_domain.house.guests import GuestsToppedUp
from bryony_domain.house.roles import AUDITORS, CASHIERS, MANAGERS
from bryony_domain.ledger.accounts import MAX_BALANCE, AmountOrZero
from bryony_service.base.answers import Answer
from bryony_service.guest_lists.amounts import DecimalMark
from bryony_service.guest_lists.headings import Field
from bryony_service.guest_lists.importing import Import, Imported, first_position, import_id
from bryony_service.guest_lists.layout import HEADER_WITHIN
from bryony_service.guest_lists.reading import GuestList, read_guest_list
from bryony_service.guest_lists.undoing import Undo, Undone
from bryony_service.postgres.database import allow_long_work
from bryony_service.store.imports import imports_before
from bryony_service.store.texts import noting
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Name, Note, PageQuery, Reason, Strict
from bryony_service.writer.orders import Decider


class ImportQuery(Strict, frozen=True):
    dry_run: bool = False
    encoding: Annotated[str, Meta(max_length=40)] | None = None
    decimal: DecimalMark | None = None
    places: Decimals = 0
    """For amounts in the house's currency instead of its smallest unit: with 2, 12.50 is 1250."""
    sheet: Name | None = None
    header_row: Annotated[int, Meta(ge=0, le=HEADER_WITHIN)] | None = None
    """The row of the headings, or 0 for a list that has none."""
    name_column: Name | None = None
    """Like the other columns: its heading, its number from 1, or `none`."""
    first_name_column: Name | None = None
    last_name_column: Name | None = None
    ref_column: Name | None = None
    buy_in_column: Name | None = None
    skip_seen: bool = False
    """Take a row for a player whom the house has if the name is the same, and no `ref` tells the two apart."""
    skip_absent: bool = False
    """Leave out those whom the list shows as declined, cancelled or waiting for a place."""

    def chosen(self) -> dict[Field, str]:
        columns: dict[Field, str | None] = {
            "name": self.name_column,
            "first": self.first_name_column,
            "last": self.last_name_column,
            "ref": self.ref_column,
            "buy_in": self.buy_in_column,
        }
        return {field: column for field, column in columns.items() if column}

    def read(self, file: bytes) -> GuestList:
        found = read_guest_list(
            file, self.encoding, self.decimal, self.sheet, self.header_row, self.chosen(), self.places
        )
        return found.without_the_absent() if self.skip_absent else found


@usecase(by=CASHIERS)
async def import_players(call: Call, query: ImportQuery, body: bytes) -> Answer[Imported]:
    """Register a list of guests and buy them in, all or nothing.

    The body is a CSV, .xlsx or .ods file of `name`, and perhaps `ref` and `buy_in`. A row whose `ref` is known changes
    nothing. A `dry_run` answers 200 with each row as it was read, and leaves its Idempotency-Key unused.
    """
    return await import_list(call, query, await asyncio.to_thread(query.read, body))


@usecase(by=CASHIERS)
async def import_list(call: Call, query: ImportQuery, guest_list: GuestList) -> Answer[Imported]:
    """For a caller that has read the file itself, to show more of it than the answer does."""
    guests = Import(call.house, guest_list, query.skip_seen)
    if query.dry_run:
        async with call.house.database.reading() as connection:
            await guests.look_up(connection)
        return Answer(200, b"").saying(guests.in_full(await call.read(guests.rehearse)))
    answer = await call.submit(guests.work, before=guests.before, after=guests.after)
    return answer.saying(guests.in_full(answer.read(Imported)))


class ImportEntry(Struct):
    id: str
    at: str
    actor: str
    guests: int
    bought_in: int
    removed: int
    """How many of its guests an undoing has taken out again."""


class Imports(Struct):
    imports: list[ImportEntry]


@usecase(by=CASHIERS | AUDITORS)
async def list_imports(call: Call, query: PageQuery) -> Imports:
    """The lists that have been imported, the newest first."""
    before = first_position(query.after) if query.after else MAX_BALANCE
    found = await call.house.query(imports_before, before, query.limit)
    return Imports(
        [ImportEntry(import_id(it.first), stamp(it.at), it.actor, it.guests, it.bought_in, it.removed) for it in found]
    )


class UndoRequest(Strict, frozen=True):
    reason: Reason


@usecase(by=MANAGERS)
async def undo_import(call: Call, id: str, body: UndoRequest) -> Answer[Undone]:
    """Reverse an import's buy-ins and erase its guests, but for those whose coin has moved since."""
    undo = Undo(call.house, id, body.reason)
    return await call.submit(undo.work, before=undo.before, after=undo.after)


class TopUp(Strict, frozen=True):
    amount: AmountOrZero
    reset: bool = False
    note: Note | None = None


class TopUpResult(Struct):
    position: int
    guests: int = 0
    """How many were changed."""
    given: int = 0
    taken_back: int = 0


@usecase(by=MANAGERS)
async def top_up_guests(call: Call, body: TopUp) -> Answer[TopUpResult]:
    """Bring every guest up to `amount`, from the vault. With `reset`, those who have more give the rest back."""

    def work(decider: Decider) -> TopUpResult:
        done = decider.decide(HOUSE, GuestsToppedUp(body.amount, body.reset))[0].data
        if not isinstance(done, GuestsToppedUp):
            return TopUpResult(decider.position)  # It waits for approval, and the writer answers so.
        return TopUpResult(decider.position, done.guests, done.given, done.taken_back)

    return await call.submit(work, before=allow_long_work, after=noting(call.house.name, body.note))
