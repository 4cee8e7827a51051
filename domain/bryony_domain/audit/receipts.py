"""One ended round, checked without the rest of the log."""

from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from bryony_domain.audit.checker import CommandChecker, Origin
from bryony_domain.audit.findings import Finding, Unsound, earliest
from bryony_domain.audit.lines import read_event
from bryony_domain.audit.merkle import HASH_BYTES, TreeHead, leaf_hash
from bryony_domain.audit.proofs import is_included
from bryony_domain.core.books import HOUSE, Books
from bryony_domain.core.decision import RULES, Decision, Expected
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.founding import HouseOpened
from bryony_domain.house.players import Player
from bryony_domain.house.roles import TIMER, Actor
from bryony_domain.house.upgrades import require_released
from bryony_domain.ledger import accounts
from bryony_domain.ledger.codes import NOT_A_COMMAND
from bryony_domain.ledger.refusals import Rejection
from bryony_domain.tables.clocks import ClockStarted, ClockStopped
from bryony_domain.tables.correction_events import PrisonersFreed, RoundCorrected, RoundResettled, restate
from bryony_domain.tables.corrections import free_prisoners, play_again, without_prisoners
from bryony_domain.tables.round import Round
from bryony_domain.tables.round_events import Moved, Result, RoundOpened, RoundSettled, RoundStarted, RoundVoided
from bryony_domain.tables.settlement import refund
from bryony_domain.tables.table import Sitter, Table

# Somebody who never enters, so that a table which deals by itself waits for the event that says it dealt.
_BYSTANDER = Sitter(0, "")

_PLENTY = accounts.MAX_BALANCE // 2  # It leaves room for winnings.

_CORRECTING = RoundCorrected, RoundResettled


class Proven(Struct, frozen=True, forbid_unknown_fields=True):
    """One line of a receipt."""

    position: int
    event: str
    """The event's line, to the byte."""
    proof: list[Annotated[bytes, Meta(min_length=HASH_BYTES, max_length=HASH_BYTES)]]


class RoundReplay:
    """Decides a round's commands again. The house around it is made up: every purse is full, every role allowed."""

    def __init__(self, round: str, origin: Origin) -> None:
        self.round = round
        self.books = Books()
        self._day = ""
        self._lines: dict[int, bytes] = {}
        self.checker = CommandChecker(self.books, self._lines.get, origin)
        self.as_signed = False
        self.played: Round | None = None
        """As it stood before its last command."""
        self.results: tuple[Result, ...] = ()
        """As the last correction in the receipt left them."""

    def check(self, receipt: Iterable[Proven], head: TreeHead) -> Finding | None:
        try:
            self._admit(receipt, head)
            self._play(self.events())
        except Unsound as unsound:
            disproved = (self.checker.chance.disproved_by(*numbered) for numbered in self._lines.items())
            return earliest(*disproved, unsound.finding)
        return None

    def check_so_far(self, lines: Mapping[int, bytes]) -> None:
        """The lines of a round that is still live, which are known to be the log's. Raises `Unsound`."""
        self._lines.update(lines)
        self._decide_all(self.events())

    def _admit(self, receipt: Iterable[Proven], head: TreeHead) -> None:
        last = 0
        for proven in receipt:
            position, line = proven.position, proven.event.encode()
            if not is_included(leaf_hash(line), position, head.size, proven.proof, head.root):
                raise Unsound(position, "not_included", "This event's proof does not lead to the checkpoint's root.")
            if position <= last:
                raise Unsound(position, "out_of_sequence", f"The receipt has this event after number {last}.")
            self._lines[position] = line
            last = position
        self.as_signed = True

    def events(self) -> list[Event[Fact]]:
        events = [read_event(line, position) for position, line in self._lines.items()]
        for event in events:
            if event.round != self.round:
                raise Unsound(event.position, "wrong_event", f"This event is not of {self.round[:80]}.")
        if not events or not isinstance(events[0].data, RoundOpened):
            raise Unsound(None, "cut_short", "The receipt lacks the event that opened its round.")
        return events

    def _play(self, events: list[Event[Fact]]) -> None:
        corrections = list(takewhile(lambda event: isinstance(event.data, _CORRECTING), reversed(events)))[::-1]
        events = events[: len(events) - len(corrections)]
        if not isinstance(end := events[-1].data, RoundSettled | RoundVoided):
            raise Unsound(None, "cut_short", "The receipt lacks the event that ended its round.")
        self._day = end.day if isinstance(end, RoundSettled) else ""
        self._decide_all(events)
        self.results = end.results
        self._correct(events, corrections)

    def _decide_all(self, events: list[Event[Fact]]) -> None:
        checked = self.checker.checked
        while checked.events < len(events):
            first = events[checked.events]
            for due in self.checker.decide(first, self._decide):
                self.checker.confirm(due, self._lines.get(due.position))
                if isinstance(due.data, RoundSettled | RoundVoided) and due.position != events[-1].position:
                    raise Unsound(events[checked.events].position, "wrong_event", "The round has ended by now.")

    def _correct(self, events: list[Event[Fact]], corrections: list[Event[Fact]]) -> None:
        """Each set of new results must follow from the true throw, or from striking out the round's prisoners."""
        due = self.results
        for event in corrections:
            try:
                if isinstance(data := event.data, RoundCorrected):
                    if data.played != restate(events):
                        raise Unsound(event.position, "misquoted", "This restates its round wrongly.")
                    _, due = play_again(data.played, data.faces)
                elif isinstance(data, RoundResettled):
                    self.results = data.results
                    if self.results not in (due, without_prisoners(due)):
                        raise Unsound(event.position, "wrong_event", "These results do not follow from the throw.")
            except Rejection as refusal:
                raise Unsound(event.position, "refused", f"The rules refuse this: {refusal.detail}") from None
            self.checker.checked.events += 1

    def _decide(self, first: Event[Fact]) -> list[Event[Fact]]:
        books, command = self.books, first.data
        books.position = first.position - 1
        self.played = books.rounds.get(first.stream)
        role = TIMER if first.actor == TIMER else "client" if isinstance(command, Moved) else "manager"
        decision = Decision(books, Actor(first.actor, role), first.at, first.stream, self.checker.chance, Expected())
        if isinstance(command, RoundOpened):
            self._open(decision, first, command)
        elif isinstance(command, RoundVoided):
            self._seat(first.stream, command)
            refund(decision, books.rounds[first.stream], RoundVoided(command.cause))
        elif isinstance(command, ClockStopped | ClockStarted):
            decision.emit(command, round=self.round)
        elif isinstance(command, PrisonersFreed):
            free_prisoners(decision, books.rounds[first.stream])
        elif type(command) in RULES:
            self._seat(first.stream, command)
            RULES[type(command)].decide(decision, command)
        else:
            raise NOT_A_COMMAND("Nothing before it leads to it.")
        return [event for event in decision.events if event.round == self.round]

    def _open(self, decision: Decision, first: Event[Fact], opened: RoundOpened) -> None:
        if self.books.rounds:
            raise NOT_A_COMMAND("The round is open already.")
        founding = HouseOpened("", opened.rules, day=self._day, draws=opened.draws, games={opened.game: opened.version})
        require_released(founding.versions)
        founding.evolve(self.books, replace(first, stream=HOUSE, data=founding))
        self.books.put(Table(first.stream, opened.game, "", opened.chance, opened.options, first.position))
        self.books.balances[accounts.bank(first.stream)] = _PLENTY
        self.books.balances[accounts.stakes(first.stream)] = sum(prisoner.amount for prisoner in opened.prisoners)
        decision.emit(opened, round=self.round)

    def _seat(self, table: str, command: Fact) -> None:
        """Sitting down belongs to no round, so take the word of the round's events for who sat where."""
        books = self.books
        seated = ({command.seat: command.player} if isinstance(command, Moved) else {}) | books.rounds[table].players
        sitters = (_BYSTANDER, *(Sitter(seat, player) for seat, player in sorted(seated.items())))
        books.update(Table, table, lambda record: replace(record, seats=sitters))
        house = _house_seats(command)
        for sitter in sitters:
            books.put(Player(sitter.player, sitter.seat in house))
            books.balances[accounts.purse(sitter.player)] = _PLENTY


def _house_seats(command: Fact) -> tuple[int, ...]:
    if isinstance(command, RoundVoided):
        return tuple(result.seat for result in command.results if result.house)
    return command.house if isinstance(command, RoundStarted) else ()
