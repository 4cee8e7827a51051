"""One commit: a batch's events, the state they changed and the answers given, written in one statement."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any

import asyncpg
import msgspec

from bryony_domain.audit.merkle import Frontier, leaf_hash
from bryony_domain.core.books import BALANCE, ROUND, Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.rules import encode
from bryony_service.base.answers import Answer
from bryony_service.postgres.database import Connection
from bryony_service.postgres.guarded import GuardedWrite, as_columns
from bryony_service.store.head import Head, sealed
from bryony_service.store.tree import LOWEST_STORED_LEVEL
from bryony_service.writer.cache import Overtaken
from bryony_service.writer.feed import Command
from bryony_service.writer.orders import Order

_LONG = 10_000
"""A commit of more events than this is prepared in a thread, so that other houses need not wait for it."""

Remembered = tuple[bytes, Answer[Any]]
"""A request's fingerprint, and the answer to give again."""

_encode = msgspec.json.Encoder().encode

# Nothing is written unless the head is still the one that the batch was decided at.
COMMIT = GuardedWrite(
    "commit",
    """UPDATE heads SET size = $3, frontier = $4, seal = $5, at = $6, due = $7
       WHERE house = $1 AND seal = $2""",
    """INSERT INTO events (house, at, position, stream, round, actor, type, secret, ends_command, line)
       SELECT $1, $8::timestamptz, new.* FROM guard,
           unnest($?::bigint[], $?::text[], $?::text[], $?::text[], $?::text[], $?::bool[], $?::bool[],
                  $?::bytea[]) new""",
    """INSERT INTO entries (house, player, position, balance)
       SELECT $1, new.* FROM guard, unnest($?::text[], $?::bigint[], $?::bigint[]) new""",
    """INSERT INTO tree (house, level, index, hash)
       SELECT $1, new.* FROM guard, unnest($?::smallint[], $?::bigint[], $?::bytea[]) new""",
    """INSERT INTO balances (house, account, balance)
       SELECT $1, new.* FROM guard, unnest($?::text[], $?::bigint[]) new
       ON CONFLICT (house, account) DO UPDATE SET balance = excluded.balance""",
    """INSERT INTO records (house, kind, id, value)
       SELECT $1, new.* FROM guard, unnest($?::text[], $?::text[], $?::text[]) new
       ON CONFLICT (house, kind, id) DO UPDATE SET value = excluded.value""",
    """INSERT INTO requests (house, at, key, fingerprint, status, answer, player, actor, request)
       SELECT $1, $8::timestamptz, new.* FROM guard,
           unnest($?::bytea[], $?::bytea[], $?::smallint[], $?::bytea[], $?::text[], $?::text[], $?::text[]) new""",
)


class Commit:
    def __init__(self, house: str, head: Head, at: str) -> None:
        self.house = house
        self.head = head
        self.at = at
        self._events: list[tuple[int, str, str | None, str, str, bool, bool, bytes]] = []
        self._entries: list[tuple[str, int, int | None]] = []
        self._requests: list[tuple[Any, ...]] = []

    @property
    def empty(self) -> bool:
        return not self._events and not self._requests

    def add(self, commands: Sequence[Command], books: Books) -> None:
        """Take one order's events, while the books stand just after them."""
        events = [
            (e.position, e.stream, e.round, e.actor, e.type, e.secret, e is command[-1], encode(e))
            for command in commands
            for e in command
        ]
        self._entries += entries([event for command in commands for event in command], books)
        self._events += events

    def remember(self, order: Order, answer: Answer[Any]) -> None:
        refused = (None, None, None) if answer.ok else (order.player, order.actor, order.request)
        self._requests.append((order.key, order.fingerprint, answer.status, answer.body, *refused))

    async def write(
        self, connection: Connection, seal_key: bytes, books: Books, changed: set[tuple[str, str]], due: str | None
    ) -> Head:
        """Gives the new head. Outside a transaction this is the whole commit, in one round trip."""
        prepare = partial(self._prepare, seal_key, books, changed)
        head, columns, removed = await asyncio.to_thread(prepare) if len(self._events) > _LONG else prepare()
        if removed:
            await self._remove(connection, removed)
        try:
            written = await COMMIT.run(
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

    def _prepare(
        self, seal_key: bytes, books: Books, changed: set[tuple[str, str]]
    ) -> tuple[Head, list[Any], list[tuple[str, str]]]:
        """The new head, the columns of all the rows to write, and the records to remove."""
        frontier = Frontier(self.head.size, self.head.frontier)
        subtrees = frontier.extend([leaf_hash(event[-1]) for event in self._events], LOWEST_STORED_LEVEL)
        head = sealed(seal_key, self.house, frontier.size, frontier.packed, books.at)
        balances, records, removed = [], [], []
        for kind, id in changed:
            if kind == BALANCE:
                balances.append((id, books.balances[id]))
            elif kind != ROUND:
                if (record := books.by_kind[kind][id]) is None:
                    removed.append((kind, id))
                else:
                    records.append((kind, id, _encode(record).decode()))
        columns = [
            *as_columns(self._events, 8),
            *as_columns(self._entries, 3),
            *as_columns(subtrees, 3),
            *as_columns(balances, 2),
            *as_columns(records, 3),
            *as_columns(self._requests, 7),
        ]
        return head, columns, removed

    async def _remove(self, connection: Connection, records: list[tuple[str, str]]) -> None:
        if not connection.is_in_transaction():
            raise Overtaken  # Too rare to earn a place in the one statement, so it is done under the lock.
        await connection.execute(
            "DELETE FROM records WHERE house = $1 AND (kind, id) IN (SELECT * FROM unnest($2::text[], $3::text[]))",
            self.house,
            *as_columns(records, 2),
        )


def entries(events: Sequence[Event[Fact]], books: Books) -> list[tuple[str, int, int | None]]:
    """Each player that each event concerns, with their balance if it moved. The books stand just after the last event."""
    found: list[tuple[str, int, int | None]] = []
    since: dict[str, int] = {}  # What later events have added to each purse.
    for event in reversed(events):
        concerned: dict[str, int | None] = dict.fromkeys(_named_in(event))
        for transfer in event.transfers:
            for account, added in ((transfer.source, -transfer.amount), (transfer.to, transfer.amount)):
                if account.startswith("player:"):
                    later = since.get(account, 0)
                    if concerned.get(account[7:]) is None:
                        concerned[account[7:]] = books.balances[account] - later
                    since[account] = later + added
        found += [(player, event.position, balance) for player, balance in concerned.items()]
    return found


def _named_in(event: Event[Fact]) -> list[str]:
    if event.stream.startswith("ply_"):
        return [event.stream]
    if player := getattr(event.data, "player", None):
        return [player]
    return [result.player for result in getattr(event.data, "results", ())]


async def recall(connection: Connection, house: str, keys: list[bytes]) -> dict[bytes, Remembered]:
    if not keys:
        return {}
    rows = await connection.fetch(
        "SELECT key, fingerprint, status, answer FROM requests WHERE house = $1 AND key = ANY($2::bytea[])", house, keys
    )
    return {key: (fingerprint, Answer(status, answer, replayed=True)) for key, fingerprint, status, answer in rows}
