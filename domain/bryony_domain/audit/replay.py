"""A whole log played again: every command is decided anew, from nothing but the events before it."""

from collections.abc import Iterator

from msgspec import Struct

from bryony_domain import rules
from bryony_domain.audit.checker import CommandChecker, Origin
from bryony_domain.audit.findings import Finding, OpenRound, Unsound, earliest
from bryony_domain.audit.lines import UNREADABLE, Withheld, out_of_sequence, read_event, read_withheld, require_same
from bryony_domain.audit.log_reader import LogReader
from bryony_domain.core.books import Books, Mark
from bryony_domain.core.decision import RULES
from bryony_domain.core.events import Event, Fact
from bryony_domain.house import tokens
from bryony_domain.house.founding import HouseOpened
from bryony_domain.house.roles import PLAYERS, require, require_own
from bryony_domain.ledger.refusals import Rejection
from bryony_domain.tables.round import LiveRound, Round
from bryony_domain.tables.round_events import Drawn, Moved, RoundSettled, RoundVoided


class WithheldRound(Struct):
    """A round whose state is unknown from its first withheld event on."""

    table: str
    first: int
    withheld: int = 0


def is_play(fact: Fact) -> bool:
    """A move, a draw, or something that a game tells, which nobody can ask for and which leaves the books alone."""
    return isinstance(fact, Moved | Drawn) or (type(fact) not in RULES and type(fact).evolve is Fact.evolve)


def _require_secret(due: Event[Fact], withheld: Withheld) -> None:
    if not due.secret:
        detail = f"The rules call for {due.type} here, which holds no secret and may not be withheld."
        raise Unsound(due.position, "wrongly_withheld", detail)
    if withheld.round != due.round:
        raise Unsound(due.position, "wrongly_withheld", f"The secret that is due here is of {due.round}.")


class Replay:
    def __init__(self, reader: LogReader, origin: Origin, books: Books | None = None) -> None:
        self.books = books or Books()
        self.checker = CommandChecker(self.books, lambda position: self.reader.line(position), origin)
        self.finding: Finding | None = None
        """The first bad position, once `commands` has been read to its end."""
        self.as_signed = False
        """Whether the lines are exactly those that the checkpoint signs, so that any fault in them is the house's."""
        self.reader = reader
        self.trusted_through = 0
        """Up to here, events are applied to the books without being decided again, and are given in runs of any length."""
        self.withheld_rounds: dict[str | None, WithheldRound] = {}

    def commands(self) -> Iterator[list[Event[Fact]]]:
        """Check the log, giving the events of each command that is decided again, while the books stand just after it."""
        books, reader, broken = self.books, self.reader, None
        try:
            while (line := reader.line(books.position + 1)) is not None:
                if books.position < self.trusted_through:
                    events = self._take_on_trust()
                else:
                    events = self._check(line, books.position + 1)
                if events:
                    yield events
                books.rule_off()
                reader.checked = books.position
        except Unsound as unsound:
            broken = unsound.finding
        # A false draw comes to light only with its seed, so what follows a fault may yet show an earlier one.
        for position, line in self.reader.rest():
            broken = earliest(self.checker.chance.disproved_by(position, line), broken, self._ended_by(line))
        altered = self.reader.against_checkpoint()
        self.as_signed = altered is None
        if altered and broken and broken.code == "unknown_version":  # Damage, and no sign of a later release.
            broken = Finding(broken.position, "unreadable", broken.detail)
        self.finding = earliest(altered, broken, self.reader.against_earlier_checkpoint())
        assert self.finding or self.books.position == self.reader.head.size, "a sound log has been read to its end"

    def open_rounds(self) -> list[OpenRound]:
        opened = {live.round: live.first for live in self.books.every(LiveRound)}
        return [
            OpenRound(
                round=round.id,
                table=round.table,
                game=round.game.id,
                opened=opened[round.id],
                at_stake=round.staked,
                draws=round.draws if round.chance == "seeded" else 0,
                withheld=hidden.withheld if (hidden := self.withheld_rounds.get(round.id)) else 0,
            )
            for round in self.books.rounds.values()
            if round.live
        ]

    def _take_on_trust(self) -> list[Event[Fact]]:
        events, first = [], self.books.position + 1
        for position, line in enumerate(self.reader.run(first, self.trusted_through), first):
            events += self._check(line, position)
        return events

    def _check(self, line: bytes, position: int) -> list[Event[Fact]]:
        try:
            first = read_event(line, position)
        except Unsound:
            if (withheld := read_withheld(line)) is None:
                raise
            self._pass_withheld(withheld, position)
            return []
        if position == 1 and not isinstance(first.data, HouseOpened):
            raise Unsound(1, "wrong_event", f"A log begins with {HouseOpened.event_type}, not {first.type}.")
        if self.withheld_rounds and (hidden := self.withheld_rounds.get(first.round)) and is_play(first.data):
            self._pass_unchecked_play(first, line, self.books.rounds[hidden.table])
            return []
        if position <= self.trusted_through:
            self.checker.assume(first, line)
            return [first]
        return self._decide_again(first, line)

    def _decide_again(self, first: Event[Fact], line: bytes | None) -> list[Event[Fact]]:
        before = self.books.mark()
        due = self.checker.decide(first)
        for event in due:
            if event.position != first.position:
                line = self.reader.line(event.position)
            if self.withheld_rounds and (finding := self._ends_withheld_round(event)):
                raise Unsound(finding.position, finding.code, finding.detail)
            try:
                self.checker.confirm(event, line)
            except Unsound:
                if (withheld := read_withheld(line or b"")) is None:
                    raise
                _require_secret(event, withheld)
                return self._stop_at_withheld(due[: event.position - first.position], before)
        return due

    # Rounds with secrets that are still in play

    def _stop_at_withheld(self, seen: list[Event[Fact]], before: Mark) -> list[Event[Fact]]:
        """The rest of the decision rested on made-up cards or dice, so take it back."""
        self.books.undo(before)
        for event in seen:
            self.books.evolve(event)
        return seen

    def _pass_withheld(self, withheld: Withheld, position: int) -> None:
        if withheld.position != position:
            raise out_of_sequence(withheld.position, position)
        hidden = self.withheld_rounds.get(withheld.round)
        if hidden is None:
            round = next((round for round in self.books.rounds.values() if round.id == withheld.round), None)
            if round is None or round.phase != "playing" or round.awaiting_witness:
                raise Unsound(position, "wrongly_withheld", "This event is withheld, but its round is not in play.")
            if not round.game.has_secrets:
                raise Unsound(position, "wrongly_withheld", f"This is withheld, but {round.game.name} has no secrets.")
            hidden = self.withheld_rounds[round.id] = WithheldRound(round.table, position)
        hidden.withheld += 1
        self.books.position = position

    def _pass_unchecked_play(self, event: Event[Fact], line: bytes, round: Round) -> None:
        """Whether a move was legal depends on the secrets. Who made it, and that no coin moved, do not."""
        self.checker.require_time(event)
        require_same(line, event)
        if event.transfers or event.stream != round.table:
            detail = f"Until it ends, {round.id} moves no coin and stays at {round.table}."
            raise Unsound(event.position, "wrong_event", detail)
        try:
            actor = tokens.actor(self.books, event.actor, event.at)
            if isinstance(moved := event.data, Moved):
                if round.players.get(moved.seat) != moved.player:
                    raise Rejection("not_seated", "That player does not play this round from that seat.")
                if not moved.automatic:
                    require(actor, PLAYERS, "move for a player at a seeded table")
                    require_own(actor, moved.player)
        except Rejection as refusal:
            detail = f"The rules refuse this {event.type} by {event.actor[:80]} ({refusal.code}): {refusal.detail}"
            raise Unsound(event.position, "refused", detail) from None
        self.books.position, self.books.at = event.position, event.at

    def _ends_withheld_round(self, event: Event[Fact]) -> Finding | None:
        hidden = self.withheld_rounds.get(event.round)
        if hidden is None or not isinstance(event.data, RoundSettled | RoundVoided):
            return None
        detail = f"This event is withheld, but its round ends at {event.position} and so has no secrets left."
        return Finding(hidden.first, "wrongly_withheld", detail)

    def _ended_by(self, line: bytes) -> Finding | None:
        try:
            return self._ends_withheld_round(rules.decode(line)) if self.withheld_rounds else None
        except UNREADABLE:
            return None
