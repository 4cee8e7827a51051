"""One open stream. It holds no database connection, and a slow reader costs the house nothing."""

import asyncio
from collections import OrderedDict
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import aclosing
from functools import partial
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
from bryony_service.writer.past import snapshots_since, tables_since, to_replay

MAX_STREAMS = 10_000
STREAMS_PER_TOKEN = 5_000
STREAMS_PER_PLAYER_TOKEN = 100
KEEP_ALIVE_SECONDS = 15
SNAPSHOTS_AT_ONCE = 8
STAKES_AT_ONCE = 500
VIEWS_KEPT_BYTES = 4 << 20


class _Views(OrderedDict[tuple[TableSnapshot, str | None], bytes]):
    """The latest views, by snapshot and viewer, so that a table's spectators share one."""

    size = 0

    def keep(self, key: tuple[TableSnapshot, str | None], view: bytes) -> bytes:
        self[key] = view
        self.size += len(view)
        while self.size > VIEWS_KEPT_BYTES:
            self.size -= len(self.popitem(last=False)[1])
        return view


_views = _Views()


def _enough(snapshots: Sequence[TableSnapshot]) -> bool:
    """For one write, which is what a reader who has stopped reading holds."""
    return len(snapshots) >= SNAPSHOTS_AT_ONCE or sum(snapshot.stakes for snapshot in snapshots) >= STAKES_AT_ONCE


async def _each(snapshots: Sequence[TableSnapshot]) -> AsyncGenerator[TableSnapshot, None]:
    for snapshot in snapshots:
        yield snapshot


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
        while subscriber.snapshots and not subscriber.ended:
            snapshots: list[TableSnapshot] = []
            while subscriber.snapshots and not _enough(snapshots):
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
            present = [TableSnapshot(find_table(books, table), books.rounds.get(table)) for table in tables]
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
                    async with aclosing(snapshots_since(house.database, house.name, scratch, *missed, after)) as past:
                        while messages := await call.in_turn(self._show_next, past):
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
            async with house.database.reading() as connection:
                gone = await tables_since(connection, house.name, self._call.actor.player, after, size)
            if gone is None:
                return None
            gone -= {table.id for table in tables}
            tables = tables + await self._call.read(lambda books: [find_table(books, id) for id in gone], fresh=False)
        tables = [table for table in tables if table.has_rounds]
        async with house.database.reading() as connection:
            positions = await to_replay(connection, house.name, tables, after, size)
        return None if positions is None else (tables, positions)

    async def _show_next(self, source: AsyncIterator[TableSnapshot], reset: bool = False) -> bytes:
        """Empty once the source is."""
        snapshots: list[TableSnapshot] = []
        while not _enough(snapshots) and (snapshot := await anext(source, None)):
            if self._viewers(snapshot):
                snapshots.append(snapshot)
        return await self._show(snapshots, reset) if snapshots else b""

    def _tables(self, books: Books) -> Sequence[str]:
        if self._topic == EVERY_TABLE:
            return list(books.rounds)
        return [self._topic] if self._topic.startswith("tbl_") else find_player(books, self._topic).tables

    async def _show(self, snapshots: Sequence[TableSnapshot], reset: bool = False) -> bytes:
        not_before = self._call.house.writer.timers.not_before

        def shown(books: Books, snapshot: TableSnapshot, viewer: str | None) -> bytes:
            if (known := _views.get((snapshot, viewer))) is not None:
                return known
            seen = view(books, snapshot.table, snapshot.round, viewer, not_before, clock.now())
            return _views.keep((snapshot, viewer), encode(replace(seen, reset=True) if reset else seen))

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
