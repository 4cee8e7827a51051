"""Undoing an import: its buy-ins are reversed and its guests erased, by ordinary commands in one commit."""

from collections.abc import Sequence

from msgspec import Struct

from bryony_domain.core.books import BALANCE, Books, Missing
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.approvals import Approval, ApprovalRequested
from bryony_domain.house.cage import BoughtIn
from bryony_domain.house.controls import controls
from bryony_domain.house.guest_records import PlayerErased
from bryony_domain.house.players import Erased, Player, PlayerRegistered, find_player
from bryony_domain.house.reversals import Reversal, Reversed, reversal_of
from bryony_domain.house.tokens import TokenRevoked, unrevoked
from bryony_domain.ledger.accounts import purse
from bryony_domain.ledger.refusals import NotFound
from bryony_service.guest_lists.importing import first_position, for_everyone
from bryony_service.node.house import House
from bryony_service.postgres.database import Connection, allow_long_work
from bryony_service.store import imports, searches
from bryony_service.store.erasure import retain
from bryony_service.store.log import find_events
from bryony_service.store.tree import proven
from bryony_service.writer.orders import Decider

IMPORT_NOT_FOUND = NotFound.declare("import_not_found", "There is no such import.")


class Undone(Struct):
    position: int
    removed: int
    taken_back: int
    """The buy-ins that were reversed, which the cage owes in cash if it took any."""
    kept: list[str]
    """The players whose coin has moved since, who sit at a table, or who are barred or excluded."""
    waiting: list[str]
    """Those whose reversal waits for approval. Undoing again, once it is granted, removes them."""


class Undo:
    """An `Order`'s `before`, `work` and `after`."""

    def __init__(self, house: House, id: str, reason: str) -> None:
        self._house, self._seal, self._id, self._reason = house.name, house.keys.seal, id, reason
        self._retention_days: int | None = None
        self._first = first_position(id)
        self._buy_ins: dict[str, Reversed | None] = {}
        self._movements: dict[str, int] = {}
        self._tokens: list[str] = []

    async def before(self, connection: Connection) -> None:
        await allow_long_work(connection)
        found = await imports.imports_before(connection, self._house, self._first + 1, 1)
        if not found or found[0].first != self._first:
            raise IMPORT_NOT_FOUND(f"There is no import {self._id}.", id=self._id)
        stored = await find_events(connection, self._house, self._first - 1, found[0].last, None)
        events = await proven(connection, self._house, self._seal, stored)
        self._buy_ins = {event.stream: None for event in events if isinstance(event.data, PlayerRegistered)}
        bought = sorted((event for event in events if isinstance(event.data, BoughtIn)), key=_amount)
        # The largest come last, since an order that begins with a request for approval is answered as one.
        for event in bought:
            del self._buy_ins[event.stream]
            self._buy_ins[event.stream] = reversal_of(event)
        self._movements = await imports.movements_after(connection, self._house, list(self._buy_ins), found[0].last)
        self._tokens = await searches.tokens_of_players(connection, self._house, self._buy_ins)

    def work(self, decider: Decider) -> Undone:
        books, guests = decider.books, self._buy_ins
        self._retention_days = controls(books).retention_days
        for kind in (Player.kind, Erased.kind):
            books.need(kind, guests)
        books.need(BALANCE, map(purse, guests))
        books.need(Reversal.kind, [str(reversal.original) for reversal in guests.values() if reversal])
        tokens = unrevoked(books, self._tokens)
        asked = {approval.stream for approval in books.every(Approval)}
        done = Undone(0, 0, 0, [], [])
        for guest, reversal in guests.items():
            if books.get(Erased, guest):
                continue
            was_reversed = reversal is not None and books.get(Reversal, str(reversal.original)) is not None
            if self._movements.get(guest, 0) > was_reversed or _has_a_record(books, guest):
                done.kept.append(guest)
            elif guest in asked:
                done.waiting.append(guest)
            else:
                try:
                    _remove(decider, guest, None if was_reversed else reversal, done)
                except Missing as missing:
                    raise for_everyone(missing, guest, guests) from None
        for token in tokens:
            if token.player and books.get(Erased, token.player):
                decider.decide(token.id, TokenRevoked())
        done.position = decider.position
        return done

    async def after(self, connection: Connection, events: Sequence[Event[Fact]]) -> None:
        removed = [event.stream for event in events if isinstance(event.data, PlayerErased)]
        explained = [event.position for event in events if isinstance(event.data, Reversed | ApprovalRequested)]
        if removed:
            await retain(connection, self._house, removed, events[0].at, self._retention_days)
        await imports.remove_guests(connection, self._house, self._first, removed)
        await imports.write_reasons(connection, self._house, explained, self._reason)


def _amount(event: Event[Fact]) -> int:
    return event.transfers[0].amount


def _has_a_record(books: Books, guest: str) -> bool:
    player = find_player(books, guest)
    return bool(player.tables or player.barred or player.excluded_until)


def _remove(decider: Decider, guest: str, reversal: Reversed | None, done: Undone) -> None:
    if reversal is not None:
        if isinstance(decider.decide(guest, reversal)[0].data, ApprovalRequested):
            done.waiting.append(guest)
            return
        done.taken_back += reversal.amount
    decider.decide(guest, PlayerErased())
    done.removed += 1
