"""Deciding one command again, and holding the log to the result."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from bryony_domain import rules
from bryony_domain.audit.findings import Checked, Unsound
from bryony_domain.audit.lines import read_event, require_same
from bryony_domain.audit.logged_chance import LineAt, LoggedChance
from bryony_domain.audit.shares import Digests, Voided
from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.ledger.refusals import Rejection
from bryony_domain.tables.draws import NO_SIGNATURES, Signatures
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import Moved, RoundSettled, RoundVoided, Thrown

_TIME = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{6}Z")
_ENDS = {RoundSettled, RoundVoided}


class Origin(NamedTuple):
    """The name of a log, which its witnesses' shares must be for, and the check of their signatures."""

    name: str = ""
    signatures: Signatures = NO_SIGNATURES


class CommandChecker:
    """What checking a whole log and checking one round's receipt have in common."""

    def __init__(self, books: Books, line_at: LineAt, origin: Origin) -> None:
        self.books = books
        self.chance = LoggedChance(books, line_at, origin.signatures)
        self.digests = Digests(origin.name)
        self.late_voids: list[Voided] = []
        self.checked = Checked()
        self.recorded_throws = 0

    def require_time(self, event: Event[Fact]) -> None:
        if not _is_time(event.at):
            raise Unsound(event.position, "wrong_time", f"{event.at[:40]!r} is not a time as the log writes them.")
        if event.at < self.books.at:
            raise Unsound(event.position, "wrong_time", f"Time goes back here, from {self.books.at} to {event.at}.")

    def decide(
        self, first: Event[Fact], otherwise: Callable[[Event[Fact]], list[Event[Fact]]] | None = None
    ) -> list[Event[Fact]]:
        """The events that are due by the rules, or `otherwise`, if `first` may begin a command now."""
        books, chance = self.books, self.chance
        if first.at != books.at or not first.at:
            self.require_time(first)
        chance.wanted.clear()
        chance.shown.clear()
        try:
            if otherwise:
                due = otherwise(first)
            else:
                due = rules.decide(books, first.actor, first.at, first.stream, first.data, chance)
        except Rejection as refusal:
            code = "unknown_version" if refusal.code == "unknown_version" else "refused"
            detail = (
                f"The rules refuse this {first.type} by {first.actor[:80]} ({refusal.code}): {refusal.detail[:400]}"
            )
            raise Unsound(first.position, code, detail) from None
        except Exception as error:  # A forger is not held to what the service would have let through to the rules.
            detail = f"The rules can make no sense of this {first.type} ({type(error).__name__})."
            raise Unsound(first.position, "refused", detail) from error
        if not due:
            raise Unsound(first.position, "refused", f"The rules would have recorded nothing for this {first.type}.")
        self.checked.commands += 1
        self.recorded_throws += type(first.data) is Thrown
        return due

    def confirm(self, due: Event[Fact], line: bytes | None) -> None:
        position = due.position
        if line is None:
            raise Unsound(position, "unfinished", f"The log ends within a command: the rules call for {due.type} here.")
        if position in self.chance.wanted and read_event(line, position).type == due.type:
            raise Unsound(position, "wrong_chance", f"This {due.type} does not hold {self.chance.wanted[position]}.")
        if line != rules.encode(due):
            require_same(line, due)
            self.checked.respelled += 1
        self.digests.follow(due, line)
        if position in self.chance.shown:
            self._check_draws(due, *self.chance.shown[position])
        self.checked.events += 1

    def assume(self, event: Event[Fact], line: bytes) -> None:
        """Stand as if this event had been decided and confirmed, but for the counts."""
        open_move = type(event.data) is Moved and event.data.blind is None  # Most events are, and promise nothing.
        if not open_move and (round := self.books.rounds.get(event.stream)) and round.id == event.round:
            self.chance.assume(event, round)
            if type(event.data) in _ENDS:
                self._end(event, round)
        self.digests.follow(event, line)
        self.books.evolve(event)

    def _check_draws(self, end: Event[Fact], round: Round, seed: str) -> None:
        promise = self.chance.promises[round.id]
        if finding := promise.broken(seed, end.position):
            raise Unsound(finding.position, finding.code, finding.detail)
        self._end(end, round)
        self.checked.rounds += 1
        self.checked.draws += len(promise.draws)

    def _end(self, end: Event[Fact], round: Round) -> None:
        if isinstance(end.data, RoundVoided) and round.phase == "playing":
            self.late_voids.append(Voided.of(end, round, self.digests.closed.get(round.id)))
        self.chance.promises.pop(round.id, None)
        self.digests.forget(round.id)


def _is_time(text: str) -> bool:
    try:
        return bool(_TIME.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False
