"""One open stream. It holds no database connection, and a slow reader costs the house nothing."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from typing import ClassVar

from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.house.players import find_player
from bryony_domain.ledger.refusals import Rejection
from bryony_domain.tables.table import Table, find_table
from bryony_domain.tables.view import view
from bryony_service.base import clock, metrics
from bryony_service.base.codes import NODE_HAS_TOO_MANY_STREAMS, TOO_MANY_STREAMS
from bryony_service.usecases.call import Call
from bryony_service.web.api.replies import encode
from bryony_service.writer.cache import scratch_books
from bryony_service.writer.feed import EVERY_TABLE, Subscriber, TableSnapshot
from bryony_service.writer.past import snapshots_since, tables_since

MAX_STREAMS = 10_000
STREAMS_PER_TOKEN = 5_000
STREAMS_PER_PLAYER_TOKEN = 100
KEEP_ALIVE_SECONDS = 15
SNAPSHOTS_AT_ONCE = 8


class Stream:
    """`topic` is a table, a player or `EVERY_TABLE`. `viewers` says through whose eyes to show each snapshot."""

    open_now: ClassVar[int] = 0

    def __init__(
        self, call: Call, topic: str, viewers: Callable[[TableSnapshot], Sequence[str | None]], after: int | None
    ) -> None:
        self._call = call
        self._topic = topic
        self._viewers = viewers
        self._after = after

    def _require_room(self) -> None:
        actor = self._call.actor
        most = STREAMS_PER_TOKEN if actor.player is None else STREAMS_PER_PLAYER_TOKEN
        if self._call.house.streams[actor.id] >= most:
            raise TOO_MANY_STREAMS(f"This token may have {most} streams open. /stream follows many tables.")
        if Stream.open_now >= MAX_STREAMS:
            raise NODE_HAS_TOO_MANY_STREAMS(f"This node serves at most {MAX_STREAMS} streams.")

    async def messages(self) -> AsyncGenerator[bytes, None]:
        self._require_room()
        feed, streams, token = self._call.house.writer.feed, self._call.house.streams, self._call.actor.id
        subscriber = feed.subscribe(self._topic)
        Stream.open_now += 1
        streams[token] += 1
        try:
            yield b"retry: 1000\n\n"
            while not subscriber.ended:
                if subscriber.interrupted:
                    snapshots, reset = await self._catch_up(subscriber)
                else:
                    snapshots, reset = await self._wait(subscriber), False
                for start in range(0, len(snapshots), SNAPSHOTS_AT_ONCE):
                    yield await self._show(snapshots[start : start + SNAPSHOTS_AT_ONCE], reset)
                if not snapshots and not subscriber.interrupted:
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

    async def _wait(self, subscriber: Subscriber) -> list[TableSnapshot]:
        if not subscriber.snapshots:
            subscriber.woken.clear()
            alarm = asyncio.get_running_loop().call_later(KEEP_ALIVE_SECONDS, subscriber.woken.set)
            try:
                await subscriber.woken.wait()
            finally:
                alarm.cancel()
        snapshots = [subscriber.snapshots.popleft() for _ in range(min(len(subscriber.snapshots), SNAPSHOTS_AT_ONCE))]
        if snapshots:
            self._after = snapshots[-1].position
        return snapshots

    async def _catch_up(self, subscriber: Subscriber) -> tuple[list[TableSnapshot], bool]:
        """What the reader has missed up to now. From the same moment on, the subscriber is fed.

        If that cannot be told, it is the present instead, with True for a reset.
        """

        def look(books: Books) -> tuple[list[TableSnapshot], int, Books]:
            tables = self._tables(books)
            books.need(Table.kind, tables)
            present = [TableSnapshot(find_table(books, table), books.rounds.get(table)) for table in tables]
            subscriber.interrupted = False
            return sorted(present, key=lambda snapshot: snapshot.position), books.position, scratch_books(books)

        present, size, scratch = await self._call.read(look)
        after, self._after = self._after, size
        if after is None or after > size:
            return present, after is not None
        missed = await self._missed(
            [snapshot.table for snapshot in present if snapshot.position > after], scratch, after, size
        )
        return (present, True) if missed is None else (missed, False)

    async def _missed(self, tables: list[Table], scratch: Books, after: int, size: int) -> list[TableSnapshot] | None:
        house = self._call.house
        if not self._topic.startswith("tbl_") and after < size:
            # A table that the player has left since, or that has closed, has news too.
            async with house.database.reading() as connection:
                gone = await tables_since(connection, house.name, self._call.actor.player, after, size)
            if gone is None:
                return None
            gone -= {table.id for table in tables}
            tables = tables + await self._call.read(lambda books: [find_table(books, id) for id in gone], fresh=False)
        if not tables:
            return []
        async with house.database.reading() as connection:
            return await snapshots_since(connection, house.name, scratch, tables, after, size)

    def _tables(self, books: Books) -> Sequence[str]:
        if self._topic == EVERY_TABLE:
            return list(books.rounds)
        return [self._topic] if self._topic.startswith("tbl_") else find_player(books, self._topic).tables

    async def _show(self, snapshots: Sequence[TableSnapshot], reset: bool) -> bytes:
        not_before = self._call.house.writer.timers.not_before

        def shown(books: Books, snapshot: TableSnapshot, viewer: str | None) -> bytes:
            if viewer not in snapshot.shown:
                seen = view(books, snapshot.table, snapshot.round, viewer, not_before, clock.now())
                snapshot.shown[viewer] = encode(replace(seen, reset=True) if reset else seen)
            return snapshot.shown[viewer]

        def look(books: Books) -> bytes:
            messages = []
            for snapshot in snapshots:
                viewers = self._viewers(snapshot)
                for viewer in viewers:
                    # Only a command's last view passes its position, so a reader cut off among them loses none.
                    id = snapshot.position if viewer == viewers[-1] else snapshot.position - 1
                    messages.append(b"id: %d\ndata: %b\n\n" % (id, shown(books, snapshot, viewer)))
            return b"".join(messages)

        return await self._call.read(look, fresh=False)


metrics.STREAMS.set_function(lambda: Stream.open_now)
