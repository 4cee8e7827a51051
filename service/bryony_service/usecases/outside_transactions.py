"""The list that an outside game's own is reconciled with."""

from collections.abc import AsyncGenerator
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import astuple, replace

from bryony_domain.core.books import Books
from bryony_domain.core.events import Event
from bryony_domain.house.approvals import Approval
from bryony_domain.house.roles import AUDITORS, PROVIDERS
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.rules import decode
from bryony_domain.tables.outside import outside_table, require_provider
from bryony_domain.tables.wallet import Debited, PaidOut, PayoutHeld, PayoutKind, Ref, RolledBack, ref_id
from bryony_service.reports.spreadsheet import csv_lines
from bryony_service.store import outside
from bryony_service.store.outside import RefText, hashed
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Format, Id, Limit, Name
from bryony_service.usecases.trails import LogPage

MAX_REFS_OF_A_ROUND = 10_000

_PAGE, _CSV_PAGE = 100, 1_000

Type = Literal["debit", "payout", "held_payout", "rollback"]
Status = Literal["stands", "rolled_back", "waiting", "approved", "declined"]

_TYPES: dict[type, Type] = {Debited: "debit", PaidOut: "payout", PayoutHeld: "held_payout", RolledBack: "rollback"}


class OutsideQuery(LogPage, frozen=True):
    limit: Limit | None = None  # type: ignore[assignment]
    """By default 100, but for CSV, which then has all that match."""
    ref: Name | None = None
    round: Name | None = None
    player: Id | None = None
    unsettled: bool = False
    """Only the debits that stand with no payout: none that names them, and none of their player's `round`."""
    format: Format = "json"


class OutsideTransaction(Struct):
    position: int
    at: str
    type: Type
    """A `held_payout` was made to wait for a manager. If it is approved, a `payout` follows."""
    ref: str | None
    """Null once its player is erased, as are `round` and `debit`."""
    round: str | None
    debit: str | None
    player: str
    kind: PayoutKind | None
    amount: int
    """For a rollback, that of what it undid."""
    net: int
    """What it added to the player's balance."""
    unrecovered: int
    status: Status


class OutsideTransactions(Struct):
    transactions: list[OutsideTransaction]


@usecase(by=AUDITORS | PROVIDERS)
async def list_outside_transactions(call: Call, table: str, query: OutsideQuery) -> OutsideTransactions:
    """An outside game's debits, payouts and rollbacks. With `order=newest`, `after` goes on to older ones."""
    return OutsideTransactions(await _page(call, table, query))


@usecase(by=AUDITORS | PROVIDERS)
async def export_outside_transactions(call: Call, table: str, query: OutsideQuery) -> AsyncGenerator[bytes, None]:
    """The same, as CSV. It is sent as it is read, so it may be of any length."""

    async def pages() -> AsyncGenerator[bytes, None]:
        # With a byte-order mark for Excel, since a later page may not be ASCII.
        heading = "\ufeff" + csv_lines([OutsideTransaction.__struct_fields__])
        asked = replace(query, limit=query.limit or _CSV_PAGE)
        while True:
            page = await _page(call, table, asked)
            yield (heading + csv_lines(map(astuple, page))).encode()
            if query.limit or len(page) < _CSV_PAGE:
                return
            heading, asked = "", replace(asked, after=page[-1].position)

    return pages()


async def _page(call: Call, table: str, query: OutsideQuery) -> list[OutsideTransaction]:
    def size_if_allowed(books: Books) -> int:
        if call.actor.role in PROVIDERS:
            require_provider(books, call.actor, table)
        outside_table(books, table)
        return books.position

    house, size = call.house, await call.read(size_if_allowed)
    among = await _positions(call, table, query)
    async with house.database.reading() as connection:
        lines = await outside.transaction_lines(
            connection,
            house.name,
            table,
            await query.span(connection, house.name, size),
            query.limit or _PAGE,
            among=among,
            player=query.player,
            unsettled=query.unsettled,
            newest=query.order == "newest",
        )
    events: list[Event[Any]] = [decode(line) for line in lines]
    named = [hash for event in events for hash in (event.data.ref, getattr(event.data, "debit", None)) if hash]
    refs = await _refs(call, table, named)
    held = any(isinstance(event.data, PayoutHeld) for event in events)
    waiting = await call.read(lambda books: set(books.ids(Approval.kind)), fresh=False) if held else set()
    found = await house.query(outside.texts_at, table, [ref.first for ref in refs.values()])
    texts = {text.hash: text for text in found.values()}
    return [_entry(event, refs[event.data.ref], texts, waiting) for event in events]


async def _refs(call: Call, table: str, hashes: list[str]) -> dict[str, Ref]:
    def look(books: Books) -> dict[str, Ref]:
        books.need(Ref.kind, [ref_id(table, hash) for hash in hashes])
        return {hash: ref for hash in hashes if (ref := books.get(Ref, ref_id(table, hash)))}

    return await call.read(look, fresh=False)


async def _positions(call: Call, table: str, query: OutsideQuery) -> list[int] | None:
    """Those of the query's `ref` and `round`, if it names either."""
    house = call.house
    hashes = None if query.ref is None else [hashed(house.keys.request, query.ref)]
    if query.round is not None:
        found = await house.query(outside.refs_of_round, table, query.round, MAX_REFS_OF_A_ROUND + 1)
        if len(found) > MAX_REFS_OF_A_ROUND:
            detail = f"That `round` has over {MAX_REFS_OF_A_ROUND} refs. Ask by `from` and `to` instead."
            raise INVALID_REQUEST(detail, field="round", limit=MAX_REFS_OF_A_ROUND)
        hashes = [hash for hash in found if hashes is None or hash in hashes]
    if hashes is None:
        return None
    refs = (await _refs(call, table, hashes)).values()
    return [held for ref in refs for held in ref.holds] + [
        it.position for ref in refs for it in (ref.done, ref.undone) if it
    ]


def _entry(event: Event[Any], ref: Ref, texts: dict[str, RefText], waiting: set[str]) -> OutsideTransaction:
    data = event.data
    own, debit, kind = texts.get(data.ref), texts.get(getattr(data, "debit", "")), getattr(data, "kind", None)
    return OutsideTransaction(
        position=event.position,
        at=event.at,
        type=_TYPES[type(data)],
        ref=own.ref if own else None,
        round=own.round if own else None,
        debit=debit.ref if debit else None,
        player=data.player,
        kind=None if kind == "debit" else kind,
        amount=data.amount,
        net=sum(each.amount if each.to.startswith("player:") else -each.amount for each in event.transfers),
        unrecovered=getattr(data, "unrecovered", 0),
        status=_status(data, ref, waiting),
    )


def _status(data: object, ref: Ref, waiting: set[str]) -> Status:
    if not isinstance(data, PayoutHeld):
        return "rolled_back" if ref.undone and not isinstance(data, RolledBack) else "stands"
    if data.approval in waiting:
        return "waiting"
    if data.approval == ref.approval and (ref.done or ref.undone):
        return "approved" if ref.done else "rolled_back"
    return "declined"
