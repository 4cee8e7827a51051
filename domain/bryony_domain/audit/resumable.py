"""A replay that follows a growing log: it can be saved and resumed, and returns to a round whose secrets it was denied."""

from collections.abc import Iterator, Mapping
from typing import Protocol

from msgspec import Struct

from bryony_domain import rules
from bryony_domain.audit.checker import Origin
from bryony_domain.audit.findings import Unsound
from bryony_domain.audit.lines import read_event, read_withheld
from bryony_domain.audit.log_reader import LogReader
from bryony_domain.audit.merkle import Frontier, TreeHead
from bryony_domain.audit.receipts import RoundReplay
from bryony_domain.audit.replay import Replay, WithheldRound, is_play
from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.roles import PLAYERS
from bryony_domain.house.tokens import Token, TokenRevoked, has_expired
from bryony_domain.tables.round import LiveRound
from bryony_domain.tables.round_events import Moved, RoundFact, RoundOpened


class LogCopy(Protocol):
    """The lines that have been read so far, withheld or not."""

    def line(self, position: int) -> bytes | None: ...

    def round_lines(self, round: str, through: int) -> Mapping[int, bytes]:
        """By position, in order."""


class Saved(Struct):
    """All that a replay remembers apart from its books. A live round is replayed from its own lines."""

    position: int = 0
    at: str = ""
    withheld: dict[str, WithheldRound] = {}
    revoked: dict[str, int] = {}
    """Where each token was revoked, since the first event that is still withheld. It may have made a secret move."""


class ResumableReplay(Replay):
    """`books` hold the records and balances as they were when `saved` was."""

    def __init__(self, origin: Origin, log: LogCopy, books: Books, saved: Saved) -> None:
        super().__init__(LogReader((), TreeHead(0, b"")), origin, books)
        self._origin = origin
        self._log = log
        self._revoked = dict(saved.revoked)
        books.position, books.at = saved.position, saved.at
        self.withheld_rounds.update(saved.withheld.items())
        for live in books.every(LiveRound):
            self._reopen(log.round_lines(live.round, books.position))

    def saved(self) -> Saved:
        withheld = {round: hidden for round, hidden in self.withheld_rounds.items() if round}
        oldest = min((hidden.first for hidden in withheld.values()), default=self.books.position)
        self._revoked = {token: position for token, position in self._revoked.items() if position > oldest}
        return Saved(self.books.position, self.books.at, withheld, self._revoked)

    def read_on(self, lines: Iterator[bytes], after: Frontier, head: TreeHead) -> Iterator[list[Event[Fact]]]:
        """As `commands`, for the lines that follow those checked so far, whose tree is `after`."""
        self.reader = LogReader(lines, head, after=after)
        for command in self.commands():
            if self.withheld_rounds:
                self._revoked.update(
                    (event.stream, event.position) for event in command if isinstance(event.data, TokenRevoked)
                )
            yield command

    def return_to(self, round: str, shown: set[int]) -> None:
        """Check the play of a round whose lines at `shown` were withheld, and are now in the copy. Raises `Unsound`.

        It must come before the event that ends the round, which can then be decided like any other.
        """
        lines = self._log.round_lines(round, self.books.position)
        RoundReplay(round, self._origin).check_so_far(lines)
        # That knew nothing of the house around the round. For events that were seen at the time, the replay did.
        for position in sorted(shown):
            event = rules.decode(lines[position])
            if not event.secret:
                raise Unsound(position, "wrongly_withheld", f"This {event.type} was withheld, and holds no secret.")
            if not self._time_near(position, -1) <= event.at <= (self._time_near(position, +1) or event.at):
                raise Unsound(position, "wrong_time", f"The time here, {event.at}, is out of order.")
            self._require_actor(event)
        del self.withheld_rounds[round]
        self.checker.chance.promises.pop(round, None)  # Part of it rests on the cards that were made up meanwhile.
        self._reopen(lines)
        # What comes next must not be dated before a secret that came last.
        self.books.at = self._time_near(self.books.position + 1, -1)

    def _time_near(self, position: int, step: int) -> str:
        """Of the nearest event in one direction that has been checked and is not withheld, if there is one."""
        while 0 < (position := position + step) <= self.books.position and (line := self._log.line(position)):
            if not read_withheld(line):
                return read_event(line, position).at
        return ""

    def _require_actor(self, event: Event[Fact]) -> None:
        moved = event.data
        # An automatic move follows from a deadline, or from a command that is checked in its own right.
        if not isinstance(moved, Moved) or moved.automatic:
            return
        token = self.books.get(Token, event.actor)
        if (
            token is None
            or (token.revoked and self._revoked.get(token.id, 0) < event.position)
            or has_expired(token, event.at)
            or token.role not in PLAYERS
            or token.player not in (None, moved.player)
        ):
            raise Unsound(event.position, "refused", f"{event.actor[:80]} could not move for {moved.player} here.")

    def _reopen(self, lines: Mapping[int, bytes]) -> None:
        """Put a live round back as it stands after these lines, which have been checked, with all that it has promised."""
        chance, digests = self.checker.chance, self.checker.digests
        hidden = False
        for line in lines.values():
            if read_withheld(line):
                hidden = True
                continue
            event = rules.decode(line)
            data = event.data
            if isinstance(data, RoundOpened):
                round = data.begin(event)
            elif hidden and is_play(data):
                continue
            else:
                chance.assume(event, round)
                if isinstance(data, RoundFact):
                    round = data.after(round, event)
            digests.follow(event, line)
        self.books.rounds[round.table] = round
