"""One commit: a batch's events, the state they changed and the answers given, written in one statement."""

import asyncio
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import Any

import asyncpg

from bryony_domain.audit.merkle import Frontier, leaf_hash
from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.rules import encode
from bryony_service.base.answers import Answer
from bryony_service.postgres.database import Connection
from bryony_service.postgres.guarded import GuardedWrite, as_columns
from bryony_service.store.answers import to_store
from bryony_service.store.head import Head, sealed
from bryony_service.store.outside import RefText
from bryony_service.store.rows import Row, remove_records, sealed_rows
from bryony_service.store.seals import answer_seal
from bryony_service.store.tree import LOWEST_STORED_LEVEL
from bryony_service.writer.cache import Cache, Overtaken
from bryony_service.writer.feed import Command
from bryony_service.writer.orders import Order

LONG_COMMIT = 10_000
"""A commit of more events than this is prepared in a thread, so that other houses need not wait for it."""

_EventRow = tuple[int, str | None, str, bytes, str, str, bool, bool]

# Nothing is written unless the head is still the one that the batch was decided at.
# Arrays that are unnested among the columns go in step, and are not first copied as they would be after FROM.
_COMMIT = (
    """UPDATE heads SET size = $3, frontier = $4, seal = $5, at = $6, due = $7
       WHERE house = $1 AND seal = $2""",
    """INSERT INTO events (house, at, position, round, type, line, stream, actor, secret, ends_command)
       SELECT $1, $8::timestamptz, unnest($?::bigint[]), unnest($?::text[]), unnest($?::text[]),
              unnest($?::bytea[]), unnest($?::text[]), unnest($?::text[]), unnest($?::bool[]),
              unnest($?::bool[]) FROM guard""",
    """INSERT INTO entries (house, player, position, balance)
       SELECT $1, unnest($?::text[]), unnest($?::bigint[]), unnest($?::bigint[]) FROM guard""",
    """INSERT INTO tree (house, level, index, hash)
       SELECT $1, unnest($?::smallint[]), unnest($?::bigint[]), unnest($?::bytea[]) FROM guard""",
    """INSERT INTO balances (house, account, balance, seal)
       SELECT $1, unnest($?::text[]), unnest($?::bigint[]), unnest($?::bigint[]) FROM guard
       ON CONFLICT (house, account) DO UPDATE SET balance = excluded.balance, seal = excluded.seal""",
    """INSERT INTO records (house, kind, id, value, seal)
       SELECT $1, unnest($?::text[]), unnest($?::text[]), unnest($?::text[]), unnest($?::bigint[])
              FROM guard
       ON CONFLICT (house, kind, id) DO UPDATE SET value = excluded.value, seal = excluded.seal""",
    """INSERT INTO requests (house, at, key, fingerprint, status, answer, player, actor, request, seal)
       SELECT $1, $8::timestamptz, unnest($?::bytea[]), unnest($?::bytea[]), unnest($?::smallint[]),
              unnest($?::bytea[]), unnest($?::text[]), unnest($?::text[]), unnest($?::text[]),
              unnest($?::bigint[]) FROM guard""",
)
COMMIT = GuardedWrite("commit", *_COMMIT)

# A statement of its own, so that other commits pay nothing for it.
COMMIT_WITH_REFS = GuardedWrite(
    "commit_with_refs",
    *_COMMIT,
    """INSERT INTO records (house, kind, id, value, seal)
       SELECT $1, unnest($?::text[]), unnest($?::text[]), unnest($?::text[]), unnest($?::bigint[])
              FROM guard""",
    """INSERT INTO outside_refs (house, position, "table", hash, ref, round)
       SELECT $1, unnest($?::bigint[]), unnest($?::text[]), unnest($?::text[]), unnest($?::text[]),
              unnest($?::text[]) FROM guard""",
)


class Commit:
    def __init__(self, house: str, head: Head, at: str) -> None:
        self.house = house
        self.head = head
        self.at = at
        self._events: list[_EventRow] = []
        self._latest: list[_EventRow] = []
        """Those of the order that was added last."""
        self._entries: list[tuple[str, int, int | None]] = []
        self._requests: list[tuple[Order, Answer[Any], list[_EventRow]]] = []
        self.refs: list[RefText] = []
        self.new: set[Row] = set()
        """Records that were presumed not to exist. If one does, nothing is written."""
        self.live_sums: dict[str, int] = {}
        """For the cache to take, once this is committed."""

    @property
    def empty(self) -> bool:
        return not self._events and not self._requests

    def mark(self) -> list[int]:
        return [len(rows) for rows in self._rows]

    def undo(self, mark: list[int]) -> None:
        for rows, length in zip(self._rows, mark, strict=True):
            del rows[length:]

    @property
    def _rows(self) -> list[list[Any]]:
        return [self._events, self._entries, self._requests, self.refs]

    def add(self, commands: Sequence[Command], books: Books) -> None:
        """Take one order's events, while the books stand just after them."""
        events = [
            (e.position, e.round, e.type, encode(e), e.stream, e.actor, e.secret, e is command[-1])
            for command in commands
            for e in command
        ]
        self._entries += entries([event for command in commands for event in command], books)
        self._events += events
        self._latest = events

    def remember(self, order: Order, answer: Answer[Any]) -> None:
        """If the order was accepted, it is the one that was added last."""
        self._requests.append((order, answer, self._latest))

    async def write(self, connection: Connection, cache: Cache, changed: set[Row], due: str | None) -> Head:
        """Gives the new head. Outside a transaction this is the whole commit, in one round trip."""
        prepare = partial(self._prepare, cache, changed)
        head, columns, removed = await asyncio.to_thread(prepare) if len(self._events) > LONG_COMMIT else prepare()
        if removed:
            if not connection.is_in_transaction():
                raise Overtaken  # Too rare to earn a place in the one statement, so it is done under the lock.
            await remove_records(connection, self.house, removed)
        try:
            written = await (COMMIT_WITH_REFS if self.new or self.refs else COMMIT).run(
                connection,
                self.house,
                self.head.seal,
                *head,
                due,
                datetime.fromisoformat(self.at),
                *columns,
            )
        except asyncpg.UniqueViolationError as error:
            if connection.is_in_transaction():
                raise
            raise Overtaken from error
        if not written:
            raise Overtaken
        return head

    def _prepare(self, cache: Cache, changed: set[Row]) -> tuple[Head, list[Any], list[Row]]:
        """The new head, the columns of all the rows to write, and the records to remove."""
        key, books = cache.seal_key, cache.books
        leaves = [(event[0], event[4], event[1], leaf_hash(event[3])) for event in self._events]
        frontier = Frontier(self.head.size, self.head.frontier)
        subtrees = frontier.extend([leaf[-1] for leaf in leaves], LOWEST_STORED_LEVEL)
        self.live_sums = cache.live.sums_after(books, leaves)
        head = sealed(key, self.house, frontier.size, frontier.packed, books.at, cache.live.digest(self.live_sums))
        balances, records, removed = sealed_rows(key, books, changed - self.new)
        columns = [
            *as_columns(self._events, 8),
            *as_columns(self._entries, 3),
            *as_columns(subtrees, 3),
            *as_columns(balances, 3),
            *as_columns(records, 4),
            *as_columns([_request_row(key, *request) for request in self._requests], 8),
        ]
        if self.new or self.refs:
            _, new, not_created = sealed_rows(key, books, self.new)
            assert not not_created, "an order that is accepted makes the record that it `creates`"
            columns += [*as_columns(new, 4), *as_columns(self.refs, 5)]
        return head, columns, removed


def _request_row(seal_key: bytes, order: Order, answer: Answer[Any], events: list[_EventRow]) -> tuple[Any, ...]:
    key, fingerprint, status, body = order.key, order.fingerprint, answer.status, answer.body
    assert key is not None
    seal = answer_seal(seal_key, key, fingerprint, status, body)
    if answer.ok:
        return key, fingerprint, status, to_store(body, events), None, None, None, seal
    return key, fingerprint, status, body, order.player, order.actor, order.request, seal


def entries(events: Sequence[Event[Fact]], books: Books) -> list[tuple[str, int, int | None]]:
    """Each player that each event concerns, with their balance if it moved. The books stand just after the last event."""
    if len(events) == 1 and (player := _sole_payer(events[0])):
        return [(player, events[0].position, books.balances[events[0].transfers[0].source])]
    found: list[tuple[str, int, int | None]] = []
    earlier: dict[str, int] = {}  # Each purse that later events moved, as it stood before them.
    for event in reversed(events):
        gains: dict[str, int] = {}
        for transfer in event.transfers:
            if transfer.source.startswith("player:"):
                gains[transfer.source] = gains.get(transfer.source, 0) - transfer.amount
            if transfer.to.startswith("player:"):
                gains[transfer.to] = gains.get(transfer.to, 0) + transfer.amount
        for purse, gain in gains.items():
            balance = earlier[purse] if purse in earlier else books.balances[purse]
            found.append((purse[7:], event.position, balance))
            earlier[purse] = balance - gain
        for player in _named_in(event):
            if f"player:{player}" not in gains:
                found.append((player, event.position, None))
    return found


def _sole_payer(event: Event[Fact]) -> str | None:
    """The player, if it is a stake or the like that concerns nobody else. Most events are."""
    player: str | None = getattr(event.data, "player", None)
    if player and len(event.transfers) == 1 and event.stream[:4] != "ply_":
        (transfer,) = event.transfers
        if transfer.source == "player:" + player and transfer.to[:7] != "player:":
            return player
    return None


def _named_in(event: Event[Fact]) -> Iterable[str]:
    if event.stream.startswith("ply_"):
        return [event.stream]
    if player := getattr(event.data, "player", None):
        return [player]
    return {result.player for result in getattr(event.data, "results", ())}
