"""The verdict on an export or a receipt, trusting nothing but the house's key."""

import contextlib
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile
from typing import IO, Literal

import msgspec
from msgspec import Struct, field

from bryony_domain import rules
from bryony_domain.audit.checker import Origin
from bryony_domain.audit.corrections import RoundCorrection, corrections_in
from bryony_domain.audit.findings import Checked, Finding, OpenRound, Unsound, earliest
from bryony_domain.audit.lines import UNREADABLE, read_withheld
from bryony_domain.audit.log_reader import LogReader, UnreadableLog
from bryony_domain.audit.merkle import TreeHead
from bryony_domain.audit.receipts import Proven, RoundReplay
from bryony_domain.audit.replay import Replay
from bryony_domain.audit.shares import LateVoid, Voided
from bryony_domain.audit.stretches import adopting
from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.core.quotes import Quoting, misquoted
from bryony_domain.exceptions.finder import Finder
from bryony_domain.exceptions.report import ExceptionRow
from bryony_domain.house.day import DayClosed
from bryony_domain.tables.correction_events import RoundCorrected
from bryony_domain.tables.prisoners import PrisonersReleased
from bryony_domain.tables.round_events import Moved, Result, RoundOpened, RoundVoided
from bryony_domain.tables.table import find_table
from bryony_service.audit import files
from bryony_service.audit.derivation import Asked, Derived, deriving
from bryony_service.audit.files import AuditFile, CannotRun
from bryony_service.audit.kept import read_checkpoint
from bryony_service.audit.openings import Openings
from bryony_service.audit.second_process import Reports, second_process
from bryony_service.audit.stored_books import temporary_books
from bryony_service.audit.witnessing import Trust, WitnessCheck, Witnessed
from bryony_service.base.cosignatures import ED25519
from bryony_service.base.signed_notes import Checkpoint, MalformedNote, NotSigned, VerifierKey

Progress = Callable[[int, int], object]
"""Told how many events have been checked, and of how many."""

_PROGRESS_EVERY = 1024


class Unchecked(Struct):
    """What the rules allow, but only somebody's word or a later export can bear out."""

    live_rounds: list[OpenRound] = []
    recorded_throws: int = 0
    corrections: int = 0
    voids_after_a_draw: int = 0
    """At a recorded table, any after the close of betting: the ball may have landed without being keyed."""


class Verdict(Derived, kw_only=True):
    sound: bool = False
    kind: Literal["export", "receipt"]
    problem: Finding | None = None
    as_signed: bool = False
    """The events are those that the house signed. If so, a problem is the house's, not damage on the way."""
    origin: str | None = None
    size: int | None = None
    root: str | None = None
    extends: int | None = None
    """The size of the earlier checkpoint that the log was held against."""
    first_at: str | None = None
    last_at: str | None = None
    checked: Checked = field(default_factory=Checked)
    days_closed: int = 0
    unchecked: Unchecked = field(default_factory=Unchecked)
    voids_after_close: list[LateVoid] = field(default_factory=list)
    exceptions: list[ExceptionRow] = field(default_factory=list)
    """As the house's own report should give them. They do not change the verdict."""
    witnessed: Witnessed | None = None
    """Null unless witnesses' keys were given."""
    round: str | None = None
    """This and the rest are of a receipt alone."""
    commitment: str | None = None
    player_seeds: tuple[str, ...] | None = None
    results: tuple[Result, ...] | None = None
    corrections: list[RoundCorrection] | None = None
    released: int | None = None
    """The prisoners' coin that a manager sent home."""


def verify(
    source: IO[bytes],
    key: str,
    since: str | None = None,
    progress: Progress | None = None,
    trust: Trust | None = None,
    asked: Asked | None = None,
) -> Verdict:
    """Raises `CannotRun` if there is no verdict to give."""
    try:
        trusted = VerifierKey(key)
    except MalformedNote as error:
        raise CannotRun(f"The key cannot be used: {error}.") from None
    witnesses = WitnessCheck(trust or Trust())
    with files.read(source) as file:
        verdict = Verdict(kind="export" if file.heading.receipt is None else "receipt", round=file.heading.receipt)
        try:
            _verify(verdict, file, trusted, since, progress, witnesses, asked or Asked())
        except Unsound as unsound:
            verdict.problem = unsound.finding
    verdict.witnessed = witnesses.report()
    problem = verdict.problem
    if problem is not None and problem.code == "unknown_version" and verdict.as_signed:
        raise CannotRun(f"Position {problem.position} needs a newer Bryony. {problem.detail}")
    verdict.sound = problem is None
    return verdict


def _verify(
    verdict: Verdict,
    file: AuditFile,
    key: VerifierKey,
    since: str | None,
    progress: Progress | None,
    witnesses: WitnessCheck,
    asked: Asked,
) -> None:
    try:
        origin, head = key.checkpoint(file.heading.checkpoint)
    except (MalformedNote, NotSigned) as error:
        raise Unsound(None, "bad_signature", f"The file's checkpoint is worthless: {error}.") from None
    verdict.origin, verdict.size, verdict.root = origin, head.size, b64encode(head.root).decode()
    witnesses.weigh(file.heading.cosigned, key, head)
    if file.heading.receipt is not None:
        if since is not None:
            raise CannotRun("A receipt cannot show that the log extends an earlier checkpoint. Leave out --since.")
        if any(asked):
            raise CannotRun("This is a receipt. --to, --against, --schedule and --sample need an export.")
        _check_receipt(verdict, file.heading.receipt, origin, head, file, witnesses)
        return
    earlier = None if since is None else _earlier(key, since)
    verdict.extends = earlier.head.size if earlier else None
    finder = Finder()
    with (
        second_process(file.path, origin, head.size) as reports,
        temporary_books() as books,
        deriving(asked, key) as derivation,
    ):
        audit = Audit(verdict, file.lines, head, earlier.head if earlier else None, books)
        followers = [*witnesses.followers, finder.follow, *derivation.followers]
        next_progress = 0
        for command in audit.commands(reports, bool(derivation.followers_of_moves)):
            for event in command:
                for follow in derivation.followers_of_moves if type(event.data) is Moved else followers:
                    follow(event)
            if progress and books.position >= next_progress:
                progress(books.position, head.size)
                next_progress = books.position + _PROGRESS_EVERY
        verdict.exceptions = finder.report()
        if since is not None and verdict.problem is None:
            witnesses.weigh_kept(since, key)
        verdict.problem = earliest(verdict.problem, witnesses.finding(through=1))
        verdict.voids_after_close = witnesses.late_voids(audit.late_voids, origin)
        if verdict.problem is None and head.size:
            derivation.finish(verdict, (origin, head.size, verdict.root), books, file.lines, verdict.exceptions)


def _earlier(key: VerifierKey, since: str) -> Checkpoint:
    try:
        return read_checkpoint(key, since, "The earlier checkpoint")
    except NotSigned as error:
        raise Unsound(None, "bad_signature", f"The earlier checkpoint is worthless: {error}.") from None


class Audit:
    """The replay of a log, with the checks that need more than its bounded memory. It fills in the verdict."""

    def __init__(
        self,
        verdict: Verdict,
        lines: Callable[[], Iterable[bytes]],
        head: TreeHead,
        since: TreeHead | None = None,
        books: Books | None = None,
    ) -> None:
        self._verdict = verdict
        self._lines = lines
        self._replay = Replay(LogReader(lines(), head, since), Origin(verdict.origin or "", ED25519), books)
        self.late_voids: list[Voided] = self._replay.checker.late_voids
        self.books, self.reader = self._replay.books, self._replay.reader

    def commands(self, reports: Reports | None = None, with_moves: bool = True) -> Iterator[list[Event[Fact]]]:
        """Where it adopts a report, it may leave out the moves, and the books run ahead of the events."""
        verdict, replay = self._verdict, self._replay
        quoting: list[Event[Fact]] = []
        with contextlib.closing(Openings()) as openings:
            for command in adopting(replay, reports.next, with_moves) if reports else replay.commands():
                for event in command:
                    if type(data := event.data) is Moved:  # Most events are, and this is the quickest test.
                        continue
                    if isinstance(data, RoundOpened):
                        openings.add(event.position, event.round, data.salt, data.commitment)
                    elif isinstance(data, DayClosed):
                        verdict.days_closed += 1
                    elif isinstance(data, Quoting):
                        quoting.append(event)
                        verdict.unchecked.corrections += isinstance(data, RoundCorrected)
                    elif isinstance(data, RoundVoided) and (data.draws or self._ends_a_real_throw(event)):
                        verdict.unchecked.voids_after_a_draw += 1
                verdict.first_at = verdict.first_at or command[0].at
                yield command
            verdict.problem = earliest(openings.first_repeat(), self._misquoted(quoting), replay.finding)
        verdict.as_signed, verdict.checked = replay.as_signed, replay.checker.checked
        if verdict.problem is None:
            verdict.last_at = replay.books.at or None
            verdict.unchecked.live_rounds = replay.open_rounds()
            verdict.unchecked.recorded_throws = replay.checker.recorded_throws

    def _ends_a_real_throw(self, void: Event[Fact]) -> bool:
        since = takewhile(lambda late: late.void.position >= void.position, reversed(self.late_voids))
        after_close = any(late.void.position == void.position for late in since)
        return after_close and find_table(self.books, void.stream).chance == "recorded"

    def _misquoted(self, quoting: list[Event[Fact]]) -> Finding | None:
        """The rules took what reversals and corrections restate on trust, so read the log again for the originals."""
        position = misquoted(quoting, self._lines(), _unless_withheld) if quoting else None
        if position is None:
            return None
        return Finding(position, "misquoted", "This event restates earlier ones, and they say something else.")


def _unless_withheld(line: bytes) -> Event[Fact] | None:
    return None if read_withheld(line) else rules.decode(line)


def _check_receipt(
    verdict: Verdict, round: str, origin: str, head: TreeHead, file: AuditFile, witnesses: WitnessCheck
) -> None:
    replay = RoundReplay(round, Origin(origin, ED25519))
    verdict.problem = replay.check(_proven(file), head)
    verdict.as_signed, verdict.checked = replay.as_signed, replay.checker.checked
    verdict.unchecked.recorded_throws = replay.checker.recorded_throws
    if verdict.problem is None:
        assert replay.played is not None
        verdict.commitment, verdict.player_seeds = replay.played.commitment, replay.played.seeds
        verdict.results, verdict.last_at = replay.results, replay.books.at
        events = replay.events()
        verdict.corrections = corrections_in(events)
        for each in verdict.corrections:
            each.by, each.reason = file.heading.remarks.get(each.position, (None, None))
        releases = (event for event in events if isinstance(event.data, PrisonersReleased))
        verdict.released = sum(transfer.amount for event in releases for transfer in event.transfers)
        for follow in witnesses.followers:
            for event in events:
                follow(event)
        verdict.problem = witnesses.finding(through=events[-1].position)
        verdict.voids_after_close = witnesses.late_voids(replay.checker.late_voids, origin)


def _proven(file: AuditFile) -> Iterator[Proven]:
    decoder = msgspec.json.Decoder(Proven)
    try:
        for number, line in enumerate(file.lines(), 2):
            try:
                if line.strip():
                    yield decoder.decode(line)
            except UNREADABLE as error:
                detail = f"Line {number} of the receipt is not an event with its proof: {str(error)[:300]}."
                raise Unsound(None, "unreadable", detail) from None
    except UnreadableLog as damage:
        raise Unsound(None, "damaged", str(damage)) from None
