"""Deciding the witness's copy of the log again, part by part. All that this remembers is in the store."""

import sqlite3
from importlib.metadata import version

import structlog
from msgspec import UNSET

from bryony_domain import rules
from bryony_domain.audit.checker import Origin
from bryony_domain.audit.findings import Finding, Unsound, earliest
from bryony_domain.audit.lines import read_withheld
from bryony_domain.audit.merkle import Frontier, TreeHead
from bryony_domain.audit.resumable import ResumableReplay, Saved
from bryony_domain.core.events import Event, Fact
from bryony_domain.core.quotes import Quoting, misquoted
from bryony_domain.core.times import later
from bryony_domain.exceptions.finder import FOLLOWED
from bryony_domain.house.currency import currency
from bryony_domain.tables.draws import share_text
from bryony_domain.tables.pit import TableChanged
from bryony_domain.tables.round_events import RoundOpened, RoundStarted, RoundWitnessed
from bryony_service.audit.stored_books import StoredBooks
from bryony_service.audit.wording import late_void, printable
from bryony_service.base import clock
from bryony_service.base.cosignatures import ED25519
from bryony_service.witness import exceptions
from bryony_service.witness.store import NoticeKind, Store, WitnessNotice, WitnessState

CLOCK_TOLERANCE_SECONDS = 60
RELEASE = version("bryony")

_TABLES = {"openings": "(id TEXT UNIQUE, salt TEXT UNIQUE, commitment TEXT UNIQUE)"} | exceptions.TABLES
_SAVE_EVERY = 20_000
_SEARCHED = frozenset(FOLLOWED)
_PEOPLE_NAMED = 10

log = structlog.get_logger()


class DataLost(Exception):
    """The witness's key has signed something that its folder knows nothing of."""


class Checks:
    """Its methods run within a transaction of the store's. If that is rolled back, this must be made anew."""

    def __init__(self, store: Store, origin: str, saved: Saved) -> None:
        self._store = store
        self._origin = origin
        for table, columns in _TABLES.items():
            store.database.execute(f"CREATE TABLE IF NOT EXISTS {table} {columns}")
        self._books = StoredBooks(store.database)
        self.replay = ResumableReplay(Origin(origin, ED25519), store, self._books, saved)
        self._started: dict[str | None, int] = {}
        self._searched: list[Event[Fact]] = []
        self._news: list[WitnessNotice] = []

    @classmethod
    def resume(cls, store: Store, origin: str, state: WitnessState) -> "Checks":
        """Another release may keep its books otherwise, so after an upgrade the copy is decided again from its start."""
        if state.release == RELEASE:
            return cls(store, origin, state.replay)
        for derived in ("books", *_TABLES):
            store.database.execute(f"DROP TABLE IF EXISTS {derived}")
        checks = cls(store, origin, Saved())
        checks.read_on(state, Frontier(), TreeHead(state.size, state.tree.root()))
        checks._news.clear()
        state.release = RELEASE
        store.keep(state)
        return checks

    def read_on(self, state: WitnessState, after: Frontier, head: TreeHead) -> None:
        """Check the stored lines from `after` through `head`, and bring `state` up to them. Raises `Unsound`."""
        replay, latest = self.replay, later(clock.now(), CLOCK_TOLERANCE_SECONDS)
        found: Finding | None = None
        for count, command in enumerate(replay.read_on(self._store.lines(after.size, head.size), after, head), 1):
            for event in command:
                found = found or self._follow(event)
                if event.type in _SEARCHED:
                    self._searched.append(event)
            if (ahead := command[0].at > latest) and not state.ahead:
                detail = f"The log is dated {command[0].at} here, which was still to come by the witness's clock."
                self._note("ahead_of_clock", command[0].position, detail)
            state.ahead = ahead
            if not count % _SAVE_EVERY:
                self._books.rule_off()
                self._books.save()
                self._note_exceptions()
        if finding := earliest(found, replay.finding):
            raise Unsound(finding.position, finding.code, finding.detail)
        self._note_voids()
        self._note_exceptions()
        self._promise_shares()
        self._books.save()
        state.replay = replay.saved()

    def report(self) -> None:
        """Log the notices of what has just been committed."""
        while self._news:
            notice = self._news.pop(0)
            log.warning("notice", kind=notice.kind, position=notice.position, detail=notice.detail)

    def _follow(self, event: Event[Fact]) -> Finding | None:
        data = event.data
        if isinstance(data, RoundOpened):
            try:
                self._store.database.execute(
                    "INSERT INTO openings VALUES (?, ?, ?)", (event.round, data.salt, data.commitment)
                )
            except sqlite3.IntegrityError:
                return Finding(
                    event.position, "reused_round", "This round has the id, salt or commitment of an earlier one."
                )
        elif isinstance(data, RoundStarted):
            self._started[event.round] = event.position
        elif isinstance(data, RoundWitnessed):
            text = share_text(data.origin, event.round or "", data.digest)
            if not self._store.close_share(event.round, event.position) and ED25519.signed(
                self._store.key, text, data.share
            ):
                raise DataLost(f"The log holds its share for {event.round}")
        elif isinstance(data, TableChanged) and data.witness is not UNSET and data.was["witness"]:
            now = f"draws with {data.witness}" if data.witness else "has no witness"
            self._note(
                "witness_changed",
                event.position,
                f"{data.name} ({event.stream}) lost {data.was['witness']}, and now {now}.",
            )
        elif isinstance(data, Quoting) and self._misquotes(event, data):
            return Finding(
                event.position, "misquoted", "This event restates earlier ones, and they say something else."
            )
        return None

    def _misquotes(self, event: Event[Fact], quoting: Quoting) -> bool:
        def read(line: bytes) -> Event[Fact] | None:
            return None if read_withheld(line) else rules.decode(line)

        start = min(max(min((quote.first for quote in quoting.quotes(event)), default=1), 1), event.position)
        return misquoted([event], self._store.lines(start - 1, event.position), read, start) is not None

    def _note_voids(self) -> None:
        for voided in self.replay.checker.late_voids:
            void = voided.void
            self._store.close_share(void.round, void.position)
            share = self._store.share_of(void.round)
            detail = late_void(voided.with_share(share) if share else void, currency(self._books))
            self._note("void_after_close", void.position, f"Voided after its betting had closed: {detail}.")
        self.replay.checker.late_voids.clear()

    def _note_exceptions(self) -> None:
        events, self._searched = self._searched, []
        for row in exceptions.find_exceptions(self._store.database, events) if events else ():
            people = ", ".join([*row.actors, *row.players][:_PEOPLE_NAMED])
            self._note("exception", row.positions[-1], f"{row.kind}, on {row.day}: {row.detail} ({people})", row.id)

    def _promise_shares(self) -> None:
        """For the rounds whose betting has closed in this part of the log, and that still wait at its end."""
        started, self._started = self._started, {}
        for round in self._books.rounds.values() if started else ():
            if round.awaiting_witness and round.witness == self._store.key and (position := started.get(round.id)):
                digest = self.replay.checker.digests.closed[round.id]
                if not self._store.promise_share(round.id, round.table, position, digest):
                    raise Unsound(position, "reused_round", f"The witness has signed for other bets in {round.id}.")

    def _note(self, kind: NoticeKind, position: int, detail: str, id: str | None = None) -> None:
        notice = WitnessNotice(id or f"{kind}:{position}", kind, position, printable(detail))
        if self._store.note(notice):
            self._news.append(notice)
