"""A cashier's till: opening it, moving its cash, counting it and closing it."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct, field

from bryony_domain.core.books import BALANCE, Books
from bryony_domain.core.decision import Actor
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.controls import is_blind
from bryony_domain.house.day import Cash, CashCount
from bryony_domain.house.roles import AUDITORS, CASHIERS, MANAGERS, require
from bryony_domain.house.tills import (
    ClosedTill,
    TenderTotals,
    Till,
    TillClosed,
    TillCounted,
    TillOpened,
    TillRecounted,
    TillSkimmed,
    TillToppedUp,
    find_till,
    is_own,
)
from bryony_domain.ledger.accounts import AmountOrZero, Tender, drawer
from bryony_service.base.answers import Answer
from bryony_service.base.ids import new_id
from bryony_service.node.house import Done
from bryony_service.postgres.database import Connection
from bryony_service.store import searches, texts
from bryony_service.store.texts import noting
from bryony_service.usecases.cage import Noted
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Name, Note, PageQuery, Reason, Strict
from bryony_service.usecases.players import Created
from bryony_service.writer.orders import Decider


class TillRequest(Strict, frozen=True):
    name: Name
    cash: AmountOrZero = field(name="float")
    """The cash that it starts with, from the safe."""


@usecase(by=CASHIERS)
async def open_till(call: Call, body: TillRequest) -> Answer[Created]:
    """Open a till of your own. Your payments then go through it without your naming it."""
    id = new_id("til")

    def work(decider: Decider) -> Created:
        decider.decide(id, TillOpened(body.cash))
        return Created(decider.position, id)

    async def keep_name(connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await texts.write_note(connection, call.house.name, id, None, body.name)

    return await call.submit(work, after=keep_name)


@usecase(by=CASHIERS)
async def top_up_till(call: Call, till: str, body: Noted) -> Answer[Done]:
    """Move cash from the safe to a till."""
    return await call.command(till, TillToppedUp(body.amount), after=noting(call.house.name, body.note))


@usecase(by=CASHIERS)
async def skim_till(call: Call, till: str, body: Noted) -> Answer[Done]:
    """Move cash from a till to the safe."""
    return await call.command(till, TillSkimmed(body.amount), after=noting(call.house.name, body.note))


class CashFound(Strict, frozen=True):
    counted: Cash
    note: Note | None = None


class TillCheck(Struct):
    position: int
    expected: int | None
    """Null for its own cashier, who learns it only by closing the till. So is `difference`."""
    difference: int | None


@usecase(by=CASHIERS)
async def count_till(call: Call, till: str, body: CashFound) -> Answer[TillCheck]:
    """Record a count in mid-shift. It moves no coin."""

    def work(decider: Decider) -> TillCheck:
        decider.decide(till, TillCounted(body.counted))
        found = find_till(decider.books, till)
        if isinstance(found, Till) and is_own(found, call.actor):
            return TillCheck(decider.position, None, None)
        expected = -decider.books.balance(drawer(till))
        return TillCheck(decider.position, expected, body.counted - expected)

    return await call.submit(work, after=noting(call.house.name, body.note))


class TillResult(Struct):
    position: int
    counted: int
    expected: int | None
    """Null for a cashier under `blind_counts`. So are `difference` and `tenders`."""
    difference: int | None
    """Over if positive, short if negative."""
    tenders: dict[Tender, TenderTotals] | None


def _result(decider: Decider, id: str, counted: int, reader: Actor) -> TillResult:
    books = decider.books
    if decider.waits or is_blind(books, reader):
        return TillResult(books.position, counted, None, None, None)
    till = find_till(books, id)
    assert isinstance(till, ClosedTill)
    count = till.closes[-1]
    return TillResult(books.position, count.amount, till.expected, count.difference, till.shift.tenders)


@usecase(by=CASHIERS)
async def close_till(call: Call, till: str, body: CashFound) -> Answer[TillResult]:
    """Count a till and close it. Any difference goes to `over_short`, and its cash to the safe."""

    def work(decider: Decider) -> TillResult:
        decider.decide(till, TillClosed(body.counted))
        return _result(decider, till, body.counted, call.actor)

    return await call.submit(work, after=noting(call.house.name, body.note))


class Recount(Strict, frozen=True):
    counted: Cash
    reason: Reason


@usecase(by=MANAGERS)
async def recount_till(call: Call, till: str, body: Recount) -> Answer[TillResult]:
    """Correct a close that was mistyped. Both counts stay."""

    def work(decider: Decider) -> TillResult:
        decider.decide(till, TillRecounted(body.counted))
        return _result(decider, till, body.counted, call.actor)

    return await call.submit(work, after=noting(call.house.name, body.reason))


class TillCount(Struct):
    position: int
    at: str
    actor: str
    counted: int
    difference: int | None
    note: str | None


class TillEntry(Struct, kw_only=True):
    id: str
    name: str | None
    status: Literal["open", "closed"]
    cashier: str
    cashier_name: str | None
    own: bool
    """Whether it is the caller's."""
    position: int
    """Of its opening."""
    opened_at: str
    day: str | None
    """The gaming day in which it closed."""
    cash: int = field(name="float")
    topped_up: int
    skimmed: int
    expected: int | None
    """Null for its cashier while it is open, or under `blind_counts`. So are `tenders`, and each count's `difference`."""
    tenders: dict[Tender, TenderTotals] | None
    counts: list[TillCount]
    """Those made in mid-shift."""
    closes: list[TillCount]
    """The count that closed it, and then each correction of that."""


class Tills(Struct):
    tills: list[TillEntry]


class TillQuery(PageQuery, frozen=True):
    status: Literal["open", "closed"] = "open"


@usecase(by=CASHIERS | AUDITORS)
async def list_tills(call: Call, query: TillQuery) -> Tills:
    """The open tills, or the closed ones, the newest first. A cashier sees only their own."""
    cashier = None if call.actor.role in AUDITORS else call.actor.person
    kind = Till.kind if query.status == "open" else ClosedTill.kind
    ids = await call.house.query(searches.till_ids, kind, query.after, query.limit, cashier)
    return Tills(await _entries(call, ids))


@usecase(by=CASHIERS | AUDITORS)
async def get_till(call: Call, till: str) -> TillEntry:
    """One till, with its totals by tender and its counts."""
    (entry,) = await _entries(call, [till])
    return entry


async def _entries(call: Call, ids: list[str]) -> list[TillEntry]:
    def look(books: Books) -> list[TillEntry]:
        for kind in (Till.kind, ClosedTill.kind):
            books.need(kind, ids)
        books.need(BALANCE, map(drawer, ids))
        return [_entry(books, find_till(books, id), call.actor) for id in ids]

    entries = await call.read(look)
    counts = [count for entry in entries for count in (*entry.counts, *entry.closes)]
    subjects = [*ids, *(entry.cashier for entry in entries), *(str(count.position) for count in counts)]
    notes = await call.house.query(texts.notes, subjects)
    for entry in entries:
        entry.name, entry.cashier_name = notes.get(entry.id), notes.get(entry.cashier)
    for count in counts:
        count.note = notes.get(str(count.position))
    return entries


def _entry(books: Books, till: Till | ClosedTill, reader: Actor) -> TillEntry:
    shift, closed = (till.shift, till) if isinstance(till, ClosedTill) else (till, None)
    if not is_own(shift, reader):
        require(reader, AUDITORS, "see another cashier's till")
    blind = (closed is None and is_own(shift, reader)) or is_blind(books, reader)

    def shown(counts: Sequence[CashCount]) -> list[TillCount]:
        return [TillCount(c.position, c.at, c.actor, c.amount, None if blind else c.difference, None) for c in counts]

    return TillEntry(
        id=shift.id,
        name=None,
        status="closed" if closed else "open",
        cashier=shift.cashier,
        cashier_name=None,
        own=is_own(shift, reader),
        position=shift.position,
        opened_at=shift.opened_at,
        day=closed.day if closed else None,
        cash=shift.float,
        topped_up=shift.topped_up,
        skimmed=shift.skimmed,
        expected=None if blind else closed.expected if closed else -books.balance(drawer(shift.id)),
        tenders=None if blind else shift.tenders,
        counts=shown(shift.counts),
        closes=shown(closed.closes if closed else ()),
    )
