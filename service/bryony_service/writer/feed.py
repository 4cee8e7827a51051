"""Telling open streams how each table stood after each command."""

import asyncio
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.ledger.accounts import purse
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import LastResult, TableResult
from bryony_domain.tables.table import SeatFreed, Table, find_table

Command = list[Event[Fact]]
"""The events of one command."""

BACKLOG = 1_000
"""The snapshots that wait for one reader. One who falls further behind is taken back to the log."""
BACKLOG_STAKES = 100_000
"""The same for all the stakes in them, of which each snapshot has a list of its own."""

EVERY_TABLE = "*"
WHOLE_LOG = "log"
"""Its subscribers get no snapshots. They are woken whenever the log may have grown."""


@dataclass(slots=True, eq=False)
class TableSnapshot:
    """A table at one moment. Its parts are immutable, and shared by all who keep it."""

    table: Table
    round: Round | None
    left: tuple[str, ...] = ()
    """The players who lost their seats in this command, and should still hear of it."""
    result: LastResult | None = None
    balances: dict[str, int | None] = field(default_factory=dict)
    """Its players'. Like `result`, they are only what the books held: a stream must not make the writer fetch a row."""
    stakes: int = field(init=False)

    def __post_init__(self) -> None:
        self.stakes = len(self.round.wagers) if self.round else 0

    @classmethod
    def of(cls, books: Books, table: str, left: tuple[str, ...] = ()) -> "TableSnapshot":
        ended: TableResult | None = books.by_kind[TableResult.kind].get(table)
        snapshot = cls(find_table(books, table), books.rounds.get(table), left, ended.last if ended else None)
        snapshot.balances = {player: books.balances.get(purse(player)) for player in snapshot.players}
        return snapshot

    @property
    def position(self) -> int:
        return max(self.table.position, self.round.position if self.round else 0)

    @property
    def players(self) -> list[str]:
        return [*(sitter.player for sitter in self.table.seats), *self.left]


def snapshots_after(books: Books, command: Command) -> list[TableSnapshot]:
    left: dict[str, tuple[str, ...]] = {}
    for event in command:
        if event.stream.startswith("tbl_"):
            freed = (event.data.player,) if isinstance(event.data, SeatFreed) else ()
            left[event.stream] = left.get(event.stream, ()) + freed
    snapshots = (TableSnapshot.of(books, table, players) for table, players in left.items())
    # A command that leaves a table's view where it was, as a fill of its bank does, would repeat the last message's id.
    moved = (snapshot for snapshot in snapshots if snapshot.position >= command[0].position)
    return [snapshot for snapshot in moved if snapshot.table.has_rounds]


class Subscriber:
    def __init__(self, topic: str) -> None:
        self.topic = topic
        """A table, a player, or `EVERY_TABLE`."""
        self.snapshots: deque[TableSnapshot] = deque()
        self.stakes = 0
        self.interrupted = True
        """Snapshots have been missed, and must be read from the log before any more are taken."""
        self.ended = False
        self.woken = asyncio.Event()

    def offer(self, snapshot: TableSnapshot) -> None:
        if len(self.snapshots) >= BACKLOG or self.stakes > BACKLOG_STAKES:
            self.interrupt()
        elif not self.interrupted:
            self.snapshots.append(snapshot)
            self.stakes += snapshot.stakes
            self.woken.set()

    def take(self) -> TableSnapshot:
        self.stakes -= self.snapshots[0].stakes
        return self.snapshots.popleft()

    def interrupt(self) -> None:
        self.snapshots.clear()
        self.stakes = 0
        self.interrupted = True
        self.woken.set()


class Feed:
    def __init__(self) -> None:
        self.subscribers: dict[str, set[Subscriber]] = {}
        self._ended = False

    def subscribe(self, topic: str) -> Subscriber:
        subscriber = Subscriber(topic)
        subscriber.ended = self._ended
        self.subscribers.setdefault(topic, set()).add(subscriber)
        return subscriber

    def forget(self, subscriber: Subscriber) -> None:
        self.subscribers[subscriber.topic].discard(subscriber)
        if not self.subscribers[subscriber.topic]:
            del self.subscribers[subscriber.topic]

    def snapshots(self, books: Books, command: Command) -> list[TableSnapshot]:
        return snapshots_after(books, command) if self.subscribers else []

    def publish(self, snapshots: Iterable[TableSnapshot]) -> None:
        for subscriber in self.subscribers.get(WHOLE_LOG, ()):
            subscriber.woken.set()
        for snapshot in snapshots:
            for topic in (EVERY_TABLE, snapshot.table.id, *snapshot.players):
                for subscriber in self.subscribers.get(topic, ()):
                    subscriber.offer(snapshot)

    def interrupt(self) -> None:
        for subscribers in self.subscribers.values():
            for subscriber in subscribers:
                subscriber.interrupt()

    def end(self) -> None:
        self._ended = True
        for subscribers in self.subscribers.values():
            for subscriber in subscribers:
                subscriber.ended = True
                subscriber.woken.set()
