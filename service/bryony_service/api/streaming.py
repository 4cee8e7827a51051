"""One open stream. It holds no database connection, and a slow reader costs the house nothing."""

import asyncio
from collections.abc import AsyncGenerator, Callable, Sequence
from typing import ClassVar

from msgspec.structs import replace

from bryony_domain.books import Books
from bryony_domain.house.players import find_player
from bryony_domain.refusals import Rejection
from bryony_domain.tables.table import Table, find_table
from bryony_domain.tables.view import TableView, view
from bryony_service import clock, metrics
from bryony_service.answers import TooMany, Unavailable
from bryony_service.api.call import Call
from bryony_service.api.replies import EVENT_STREAM, Flow, encode
from bryony_service.store.cache import scratch_books
from bryony_service.store.feed import EVERY_TABLE, Scene, Watcher
from bryony_service.store.past import scenes_since, tables_since

MAX_STREAMS = 10_000
STREAMS_PER_TOKEN = 5_000
STREAMS_PER_PLAYER_TOKEN = 100
KEEP_ALIVE_SECONDS = 15
SCENES_AT_ONCE = 8


class Stream:
    """`topic` is a table, a player or `EVERY_TABLE`. `viewers` says through whose eyes to show each scene."""

    open_now: ClassVar[int] = 0

    def __init__(
        self, call: Call, topic: str, viewers: Callable[[Scene], Sequence[str | None]], after: int | None
    ) -> None:
        self._call = call
        self._topic = topic
        self._viewers = viewers
        self._after = after

    def flow(self) -> Flow[TableView]:
        return Flow(EVENT_STREAM, self._messages(), [(b"x-accel-buffering", b"no")])

    def _require_room(self) -> None:
        actor = self._call.actor
        most = STREAMS_PER_TOKEN if actor.player is None else STREAMS_PER_PLAYER_TOKEN
        if self._call.house.streams[actor.id] >= most:
            raise TooMany("too_many_streams", f"This token may have {most} streams open. /stream follows many tables.")
        if Stream.open_now >= MAX_STREAMS:
            raise Unavailable("too_many_streams", f"This node serves at most {MAX_STREAMS} streams.")

    async def _messages(self) -> AsyncGenerator[bytes, None]:
        self._require_room()
        feed, streams, token = self._call.house.writer.feed, self._call.house.streams, self._call.actor.id
        watcher = feed.watch(self._topic)
        Stream.open_now += 1
        streams[token] += 1
        try:
            yield b"retry: 1000\n\n"
            while not watcher.ended:
                if watcher.interrupted:
                    scenes, reset = await self._catch_up(watcher)
                else:
                    scenes, reset = await self._wait(watcher), False
                for start in range(0, len(scenes), SCENES_AT_ONCE):
                    yield await self._show(scenes[start : start + SCENES_AT_ONCE], reset)
                if not scenes and not watcher.interrupted:
                    await self._call.check_again()
                    yield b": waiting\n\n"
        except Rejection:
            return  # The token is revoked, or the house out of reach. Connecting again will say which.
        finally:
            Stream.open_now -= 1
            streams[token] -= 1
            if not streams[token]:
                del streams[token]
            feed.forget(watcher)

    async def _wait(self, watcher: Watcher) -> list[Scene]:
        if not watcher.scenes:
            watcher.woken.clear()
            alarm = asyncio.get_running_loop().call_later(KEEP_ALIVE_SECONDS, watcher.woken.set)
            try:
                await watcher.woken.wait()
            finally:
                alarm.cancel()
        scenes = [watcher.scenes.popleft() for _ in range(min(len(watcher.scenes), SCENES_AT_ONCE))]
        if scenes:
            self._after = scenes[-1].position
        return scenes

    async def _catch_up(self, watcher: Watcher) -> tuple[list[Scene], bool]:
        """What the reader has missed up to now. From the same moment on, the watcher is fed.

        If that cannot be told, it is the present instead, with True for a reset.
        """

        def look(books: Books) -> tuple[list[Scene], int, Books]:
            tables = self._tables(books)
            books.need(Table.kind, tables)
            present = [Scene(find_table(books, table), books.rounds.get(table)) for table in tables]
            watcher.interrupted = False
            return sorted(present, key=lambda scene: scene.position), books.position, scratch_books(books)

        present, size, scratch = await self._call.read(look)
        after, self._after = self._after, size
        if after is None or after > size:
            return present, after is not None
        missed = await self._missed([scene.table for scene in present if scene.position > after], scratch, after, size)
        return (present, True) if missed is None else (missed, False)

    async def _missed(self, tables: list[Table], scratch: Books, after: int, size: int) -> list[Scene] | None:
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
            return await scenes_since(connection, house.name, scratch, tables, after, size)

    def _tables(self, books: Books) -> Sequence[str]:
        if self._topic == EVERY_TABLE:
            return list(books.rounds)
        return [self._topic] if self._topic.startswith("tbl_") else find_player(books, self._topic).tables

    async def _show(self, scenes: Sequence[Scene], reset: bool) -> bytes:
        not_before = self._call.house.writer.timers.not_before

        def shown(books: Books, scene: Scene, viewer: str | None) -> bytes:
            if viewer not in scene.shown:
                seen = view(books, scene.table, scene.round, viewer, not_before, clock.now())
                scene.shown[viewer] = encode(replace(seen, reset=True) if reset else seen)
            return scene.shown[viewer]

        def look(books: Books) -> bytes:
            messages = []
            for scene in scenes:
                viewers = self._viewers(scene)
                for viewer in viewers:
                    # Only a command's last view passes its position, so a reader cut off among them loses none.
                    id = scene.position if viewer == viewers[-1] else scene.position - 1
                    messages.append(b"id: %d\ndata: %b\n\n" % (id, shown(books, scene, viewer)))
            return b"".join(messages)

        return await self._call.read(look, fresh=False)


metrics.STREAMS.set_function(lambda: Stream.open_now)
