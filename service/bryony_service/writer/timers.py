"""The deadlines of a house, as this node counts them."""

from collections.abc import Iterator

from bryony_domain.core.books import HOUSE, ROUND, Books
from bryony_domain.core.events import Fact
from bryony_domain.core.times import later
from bryony_domain.tables.round import Round
from bryony_domain.tables.timers import deadline, on_timeout
from bryony_service.base.cut_offs import closing

TIMEOUTS_PER_BATCH = 200
RETRY_SECONDS = 5


class Timers:
    def __init__(self, not_before: str) -> None:
        self.not_before = not_before
        """When service began or resumed. No clock counts from before it, so players get a full period again."""
        self._deadlines: dict[str, str] = {}

    @property
    def earliest(self) -> str | None:
        return min(self._deadlines.values(), default=None)

    def note(self, books: Books, changed: set[tuple[str, str]]) -> None:
        tables = [id for kind, id in changed if kind == ROUND]
        if (HOUSE, HOUSE) in changed:
            self._deadlines.clear()
            tables = list(books.rounds)
            if books.position:
                self._deadlines[HOUSE] = books.house.cut_off
        for table in tables:
            round: Round | None = books.rounds.get(table)
            if round and (due := deadline(round, self.not_before)):
                self._deadlines[table] = due
            else:
                self._deadlines.pop(table, None)

    def note_all(self, books: Books) -> None:
        self.note(books, {(HOUSE, HOUSE)})

    def due(self, books: Books, at: str) -> Iterator[tuple[str, Fact]]:
        """The stream and command of each deadline that has passed. Each is decided before the next is asked for."""
        passed = [stream for stream, due in self._deadlines.items() if due <= at]
        if HOUSE in passed:
            passed.remove(HOUSE)
            yield HOUSE, closing(books.house, at)
        for table in passed[:TIMEOUTS_PER_BATCH]:
            yield table, on_timeout(books.rounds[table])

    def postpone(self, stream: str, at: str) -> None:
        """A timer's command has failed. Trying again at once would only keep the writer busy."""
        self._deadlines[stream] = later(at, RETRY_SECONDS)
