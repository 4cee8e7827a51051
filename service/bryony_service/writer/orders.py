"""What is asked of a writer, and the decider at which it is decided."""

from asyncio import Future
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import Struct

from bryony_domain import rules
from bryony_domain.core.books import Books, Record
from bryony_domain.core.decision import Expected
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.approvals import ApprovalRequested
from bryony_domain.tables.draws import Chance
from bryony_domain.tables.round_events import Result, RoundSettled, RoundVoided
from bryony_service.base.answers import Answer
from bryony_service.postgres.database import Connection
from bryony_service.store.outside import RefText
from bryony_service.writer.feed import Command, Feed, TableSnapshot, snapshots_after


class Decider:
    """Where one order's commands are decided. They all stand, or none does."""

    __slots__ = ("_chance", "_feed", "actor", "at", "books", "commands", "events", "refs", "snapshots")

    def __init__(self, books: Books, chance: Chance, actor: str, at: str, feed: Feed) -> None:
        self.books = books
        self.actor = actor
        self.at = at
        self.commands: list[Command] = []
        self.events: list[Event[Fact]] = []
        """Those of all its commands."""
        self.snapshots: list[TableSnapshot] = []
        self.refs: list[RefText] = []
        """Text to keep beside the log. Unlike an order's `after`, it takes no lock and no round trip."""
        self._chance = chance
        self._feed = feed

    @property
    def position(self) -> int:
        return self.books.position

    @property
    def waits(self) -> bool:
        """Whether the command has become a request for approval. The writer then gives the answer."""
        return bool(self.events) and type(self.events[0].data) is ApprovalRequested

    @property
    def results(self) -> tuple[Result, ...] | None:
        """Of the round that the last command ended, if it ended one."""
        for event in self.commands[-1]:
            if isinstance(event.data, (RoundSettled, RoundVoided)):
                return event.data.results
        return None

    def decide(self, stream: str, command: Fact, expected: Expected = rules.ANY_TIME) -> Command:
        events = rules.decide(self.books, self.actor, self.at, stream, command, self._chance, expected)
        self.commands.append(events)
        self.events += events
        if self._feed.subscribers:
            self.snapshots += snapshots_after(self.books, events)
        return events


Before = Callable[[Connection], Awaitable[None]]
After = Callable[[Connection, Sequence[Event[Fact]]], Awaitable[None]]


@dataclass(slots=True, eq=False)
class Order:
    actor: str
    """Its `work` is not done if this token has been revoked."""
    work: Callable[[Decider], Struct]
    """Decides at the decider and gives the answer, which must hold no names.

    It starts again whenever the books lack something, so it must have no other effect, and should `need` many things at once.
    """
    status: int = 200
    key: bytes | None = None
    """Under which the answer is remembered."""
    fingerprint: bytes = b""
    request: str = ""
    """The method and path, which are kept with a refusal."""
    player: str | None = None
    """Whose refusal it would be."""
    before: Before | None = None
    """Reads what the books do not hold, under the head's lock, and may refuse.

    Such an order is committed alone, and its `work` is done in a thread, so that other houses need not wait for it.
    """
    after: After | None = None
    """Writes what stays out of the log, in the same commit, if the order is accepted."""
    creates: tuple[type[Record], str] | None = None
    """A record that is nearly always new. It is not looked for: its insert makes sure, as a key's does."""
    followers: int = 0
    """How many of the next orders were submitted with it. They go into the same commit."""
    atomic: bool = False
    """Whether it and its followers all stand, or none does."""
    answered: Future[Answer[Any]] = field(default_factory=Future)


def refusing(error: Exception) -> Callable[[Decider], Struct]:
    """Work that only raises this."""

    def work(_: Decider) -> Struct:
        raise error

    return work
