"""One open stream. It holds no database connection, and a slow reader costs the house nothing."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import aclosing
from functools import partial
from typing import ClassVar

from bryony_domain.core.books import BALANCE, Books
from bryony_domain.house.players import find_player
from bryony_domain.ledger.accounts import purse
from bryony_domain.ledger.refusals import Rejection
from bryony_domain.tables.round_events import TableResult
from bryony_domain.tables.table import Table, find_table
from bryony_service.base import metrics
from bryony_service.base.codes import NODE_HAS_TOO_MANY_STREAMS, TOO_MANY_STREAMS
from bryony_service.node.shares import Bucket
from bryony_service.store.log import balances_at
from bryony_service.usecases.call import Call
from bryony_service.usecases.players import SEE_BALANCES
from bryony_service.web.api.messages import Messages
from bryony_service.writer.cache import scratch_books
from bryony_service.writer.feed import EVERY_TABLE, Subscriber, TableSnapshot
from bryony_service.writer.past import result_before, snapshots_since, tables_since, to_replay

MAX_STREAMS = 10_000
STREAMS_PER_TOKEN = 5_000
STREAMS_PER_PLAYER_TOKEN = 100
KEEP_ALIVE_SECONDS = 15
SNAPSHOTS_AT_ONCE = 8
STAKES_AT_ONCE = 500
COMPACT_SNAPSHOTS_AT_ONCE = 32
COMPACT_WRITES_A_SECOND = 1_000
COMPACT_BURST = 500

_compact_writes = Bucket(COMPACT_WRITES_A_SECOND, COMPACT_BURST)
"""A write costs far more than a message does. So on a busy node, compact streams wait their turn and send several at once."""


async def _each(snapshots: Sequence[TableSnapshot]) -> AsyncGenerator[TableSnapshot, None]:
    for snapshot in snapshots:
        yield snapshot


class Stream:
    """`topic` is a table, a player or `EVERY_TABLE`. `viewers` says through whose eyes to show each snapshot."""

    open_now: ClassVar[int] = 0

    def __init__(
        self,
        call: Call,
        topic: str,
        viewers: Callable[[TableSnapshot], Sequence[str | None]],
        after: int | None,
        compact: bool,
    ) -> None:
        self._call = call
        self._topic = topic
        self._viewers = viewers
        self._after = after
        self._compact = compact

    def _require_room(self) -> None:
        actor = self._call.actor
        most = STREAMS_PER_TOKEN if actor.player is None else STREAMS_PER_PLAYER_TOKEN
        if self._call.house.streams[actor.id] >= most:
            raise TOO_MANY_STREAMS(f"This token may have {most} streams open. /stream follows many tables.", limit=most)
        if Stream.open_now >= MAX_STREAMS:
            raise NODE_HAS_TOO_MANY_STREAMS(f"This node serves at most {MAX_STREAMS} streams.", limit=MAX_STREAMS)

    async def messages(self) -> AsyncGenerator[bytes, None]:
        self._require_room()
        feed, streams, token = self._call.house.writer.feed, self._call.house.streams, self._call.actor.id
        subscriber = feed.subscribe(self._topic)
        Stream.open_now += 1
        streams[token] += 1
        try:
            yield b"retry: 1000\n\n"
            while not subscriber.ended:
                sent = False
                async with aclosing(
                    self._catch_up(subscriber) if subscriber.interrupted else self._live(subscriber)
                ) as run:
                    async for messages in run:
                        sent = True
                        yield messages
                if not sent and not subscriber.interrupted:
                    await self._call.check_again()
                    yield b": waiting\n\n"
        except Rejection:
            return  # The token is revoked, or the house out of reach. Connecting again will say which.
        finally:
            Stream.open_now -= 1
            streams[token] -= 1
            if not streams[token]:
                del streams[token]
            feed.forget(subscriber)

    async def _live(self, subscriber: Subscriber) -> AsyncGenerator[bytes, None]:
        if not subscriber.snapshots:
            subscriber.woken.clear()
            alarm = asyncio.get_running_loop().call_later(KEEP_ALIVE_SECONDS, subscriber.woken.set)
            try:
                await subscriber.woken.wait()
            finally:
                alarm.cancel()
        if self._compact and subscriber.snapshots:
            _compact_writes.take(1)
            await asyncio.sleep(_compact_writes.wait)
        if subscriber.snapshots and not subscriber.ended:
            snapshots: list[TableSnapshot] = []
            while subscriber.snapshots and not self._enough(snapshots):
                snapshots.append(subscriber.take())
            self._after = snapshots[-1].position
            yield await self._call.in_turn(self._show, snapshots, direct=True)

    async def _catch_up(self, subscriber: Subscriber) -> AsyncGenerator[bytes, None]:
        """What the reader has missed up to now. From the same moment on, the subscriber is fed.

        If that cannot be told, it is the present instead, marked as a reset.
        """

        def look(books: Books) -> tuple[list[TableSnapshot], int, Books]:
            tables = self._tables(books)
            books.need(Table.kind, tables)
            books.need(TableResult.kind, tables)
            present = [TableSnapshot.of(books, table) for table in tables]
            books.need(BALANCE, [purse(viewer) for each in present for viewer in self._viewers(each) if viewer])
            subscriber.interrupted = False
            return sorted(present, key=lambda snapshot: snapshot.position), books.position, scratch_books(books)

        call, house = self._call, self._call.house
        present, size, scratch = await call.in_turn(call.read, look, direct=True)
        after, self._after = self._after, size
        if after == size:
            return
        if after is not None and after < size:
            changed = [snapshot.table for snapshot in present if snapshot.position > after]
            if not changed and self._topic.startswith("tbl_"):
                return
            async with call.share.long_replies:
                if (missed := await call.in_turn(self._missed, changed, after, size)) is not None:
                    await call.in_turn(self._recall_results, scratch, missed[1])
                    async with aclosing(snapshots_since(house.database, house.name, scratch, *missed, after)) as past:
                        while messages := await call.in_turn(partial(self._show_next, past=True), past):
                            yield messages
                    return
        async with aclosing(_each(present)) as rest:
            while messages := await call.in_turn(partial(self._show_next, reset=after is not None), rest, direct=True):
                yield messages

    async def _missed(
        self, tables: list[Table], after: int, size: int
    ) -> tuple[list[Table], dict[str, list[int]]] | None:
        house = self._call.house
        if not self._topic.startswith("tbl_"):
            # A table that the player has left since, or that has closed, has news too.
            gone = await house.query(tables_since, self._call.actor.player, after, size)
            if gone is None:
                return None
            gone -= {table.id for table in tables}
            tables = tables + await self._call.read(lambda books: [find_table(books, id) for id in gone], fresh=False)
        tables = [table for table in tables if table.has_rounds]
        positions = await house.query(to_replay, tables, after, size)
        return None if positions is None else (tables, positions)

    async def _recall_results(self, scratch: Books, positions: dict[str, list[int]]) -> None:
        """Give a replay each table's last result, as it was where the replay begins."""

        def look(books: Books) -> list[TableResult]:
            books.need(TableResult.kind, positions)
            return [result for table in positions if (result := books.get(TableResult, table))]

        house = self._call.house
        for present in await self._call.read(look, fresh=False):
            then: TableResult | None = present
            if present.last.position > (first := positions[present.id][0]):
                then = await house.query(result_before, present.id, first)
            if then:
                scratch.put(then)

    async def _recall_balances(self, snapshots: Sequence[TableSnapshot]) -> None:
        asked = [(snapshot, viewer) for snapshot in snapshots for viewer in self._viewers(snapshot) if viewer]
        if asked:
            found = await self._call.house.query(balances_at, [(who, at.position) for at, who in asked])
            for snapshot, viewer in asked:
                snapshot.balances[viewer] = found[viewer, snapshot.position]

    async def _show_next(self, source: AsyncIterator[TableSnapshot], reset: bool = False, past: bool = False) -> bytes:
        """Empty once the source is."""
        snapshots: list[TableSnapshot] = []
        while not self._enough(snapshots) and (snapshot := await anext(source, None)):
            if self._viewers(snapshot):
                snapshots.append(snapshot)
        if past:
            await self._recall_balances(snapshots)
        return await self._show(snapshots, reset) if snapshots else b""

    def _tables(self, books: Books) -> Sequence[str]:
        if self._topic == EVERY_TABLE:
            return list(books.rounds)
        return [self._topic] if self._topic.startswith("tbl_") else find_player(books, self._topic).tables

    def _enough(self, snapshots: Sequence[TableSnapshot]) -> bool:
        """For one write, which is what a reader who has stopped reading holds."""
        most = COMPACT_SNAPSHOTS_AT_ONCE if self._compact else SNAPSHOTS_AT_ONCE
        return len(snapshots) >= most or sum([snapshot.stakes for snapshot in snapshots]) >= STAKES_AT_ONCE

    async def _show(self, snapshots: Sequence[TableSnapshot], reset: bool = False) -> bytes:
        call = self._call

        def look(books: Books) -> bytes:
            messages = Messages(books, call.house.writer.timers.not_before, call.actor.role in SEE_BALANCES, reset)
            show = messages.compact if self._compact else messages.full
            return b"".join([show(snapshot, self._viewers(snapshot)) for snapshot in snapshots])

        return await call.read(look, fresh=False)


metrics.STREAMS.set_function(lambda: Stream.open_now)
