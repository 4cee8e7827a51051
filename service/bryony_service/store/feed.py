"""Telling open streams how each table stood after each command."""

import asyncio
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from bryony_domain.books import Books
from bryony_domain.events import Event, Fact
from bryony_domain.tables.round import Round
from bryony_domain.tables.table import SeatFreed, Table, find_table

Command = list[Event[Fact]]
"""The events of one command."""

BACKLOG = 1_000
"""The scenes that wait for one reader. One who falls further behind is taken back to the log."""

EVERY_TABLE = "*"


@dataclass(slots=True, eq=False)
class Scene:
    """A table at one moment. Its parts are immutable, so keeping it costs nothing."""

    table: Table
    round: Round | None
    left: tuple[str, ...] = ()
    """The players who lost their seats in this command, and should still hear of it."""
    shown: dict[str | None, bytes] = field(default_factory=dict)
    """Its view for each viewer, once worked out."""

    @property
    def position(self) -> int:
        return max(self.table.position, self.round.position if self.round else 0)

    @property
    def players(self) -> list[str]:
        return [*(sitter.player for sitter in self.table.seats), *self.left]


def scenes_after(books: Books, command: Command) -> list[Scene]:
    left: dict[str, tuple[str, ...]] = {}
    for event in command:
        if event.stream.startswith("tbl_"):
            freed = (event.data.player,) if isinstance(event.data, SeatFreed) else ()
            left[event.stream] = left.get(event.stream, ()) + freed
    scenes = (Scene(find_table(books, table), books.rounds.get(table), players) for table, players in left.items())
    # A command that leaves a table's view where it was, as a fill of its bank does, would repeat the last message's id.
    return [scene for scene in scenes if scene.position >= command[0].position]


class Watcher:
    def __init__(self, topic: str) -> None:
        self.topic = topic
        """A table, a player, or `EVERY_TABLE`."""
        self.scenes: deque[Scene] = deque()
        self.interrupted = True
        """Scenes have been missed, and must be read from the log before any more are taken."""
        self.ended = False
        self.woken = asyncio.Event()

    def interrupt(self) -> None:
        self.scenes.clear()
        self.interrupted = True
        self.woken.set()


class Feed:
    def __init__(self) -> None:
        self.watchers: dict[str, set[Watcher]] = {}
        self._ended = False

    def watch(self, topic: str) -> Watcher:
        watcher = Watcher(topic)
        watcher.ended = self._ended
        self.watchers.setdefault(topic, set()).add(watcher)
        return watcher

    def forget(self, watcher: Watcher) -> None:
        self.watchers[watcher.topic].discard(watcher)
        if not self.watchers[watcher.topic]:
            del self.watchers[watcher.topic]

    def scenes(self, books: Books, command: Command) -> list[Scene]:
        return scenes_after(books, command) if self.watchers else []

    def publish(self, scenes: Iterable[Scene]) -> None:
        for scene in scenes:
            for topic in (EVERY_TABLE, scene.table.id, *scene.players):
                for watcher in self.watchers.get(topic, ()):
                    if len(watcher.scenes) >= BACKLOG:
                        watcher.interrupt()
                    elif not watcher.interrupted:
                        watcher.scenes.append(scene)
                        watcher.woken.set()

    def interrupt(self) -> None:
        for watchers in self.watchers.values():
            for watcher in watchers:
                watcher.interrupt()

    def end(self) -> None:
        self._ended = True
        for watchers in self.watchers.values():
            for watcher in watchers:
                watcher.ended = True
                watcher.woken.set()
