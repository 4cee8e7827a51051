"""What the verifier works out beside its verdict: the revenue, and whatever else the auditor has asked for."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from msgspec import Struct

from bryony_domain.audit.sample import Sample, Sampler
from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.edge.revenue import GameRevenue, RevenueProjection
from bryony_domain.exceptions.report import ExceptionRow
from bryony_domain.house.currency import Currency, currency
from bryony_service.audit import sqlite_file
from bryony_service.audit.against import Against, Comparison
from bryony_service.audit.claims import read_claims
from bryony_service.audit.schedule import Schedule
from bryony_service.base.signed_notes import VerifierKey


class Asked(NamedTuple):
    to: Path | None = None
    against: Sequence[tuple[str, IO[bytes]]] = ()
    """Each file with its name."""
    schedule: IO[bytes] | None = None
    sample: tuple[int, str] | None = None
    """Its size and its seed."""


class Derived(Struct, kw_only=True):
    """It is filled in only for an export that is sound."""

    revenue: GameRevenue | None = None
    currency: str | None = None
    decimals: int | None = None
    against: list[Comparison] = []
    sample: Sample | None = None
    names: dict[str, str] = {}
    """From the schedule."""
    reasons: dict[int, str] = {}
    """From the schedule, for the positions of the exceptions."""

    @property
    def money(self) -> Currency:
        return Currency("", self.currency, self.decimals)

    @property
    def agrees(self) -> bool:
        return not any(comparison.differences for comparison in self.against)


@contextlib.contextmanager
def deriving(asked: Asked, key: VerifierKey) -> Iterator["Derivation"]:
    revenue = RevenueProjection()
    with sqlite_file.writing(asked.to, revenue) if asked.to else contextlib.nullcontext() as file:
        yield Derivation(asked, key, revenue, file)


class Derivation:
    def __init__(
        self, asked: Asked, key: VerifierKey, revenue: RevenueProjection, file: sqlite_file.SqliteFile | None
    ) -> None:
        claims = [(name, read_claims(name, source)) for name, source in asked.against]
        self._revenue = revenue
        self._file = file
        self._against = Against(claims, key, revenue) if claims else None
        self._schedule = Schedule(asked.schedule, key) if asked.schedule else None
        self._sampler = Sampler(*asked.sample) if asked.sample else None
        self.followers: list[Callable[[Event[Fact]], None]] = [
            each.follow for each in (self._against, revenue, file, self._schedule, self._sampler) if each
        ]
        """Each is to be given every event but the moves, in this order."""
        self.followers_of_moves = [each.follow for each in (self._against, file, self._schedule) if each]

    def finish(
        self,
        derived: Derived,
        checkpoint: Sequence[object],
        books: Books,
        lines: Callable[[], Iterable[bytes]],
        exceptions: Sequence[ExceptionRow],
    ) -> None:
        """`checkpoint` is the export's origin, size and root."""
        money = currency(books)
        derived.revenue, derived.currency, derived.decimals = self._revenue.by_game(), money.name, money.decimals
        if self._against:
            derived.against = self._against.finish(books, lines)
        if self._sampler:
            derived.sample = self._sampler.sample()
        if schedule := self._schedule:
            positions = (position for row in exceptions for position in row.positions)
            derived.names = schedule.names
            derived.reasons = {at: schedule.reasons[at] for at in positions if at in schedule.reasons}
        if self._file:
            about = *checkpoint, money.name, money.decimals or 0
            self._file.finish(about, books, lines(), exceptions, schedule, derived.sample)
