"""Holding the house's closes and reports against what its log gives."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from fractions import Fraction
from typing import Any

import msgspec
from msgspec import Struct

from bryony_domain.audit.lines import leaf_of
from bryony_domain.audit.merkle import Frontier, TreeHead
from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.edge.figures import total
from bryony_domain.edge.revenue import RevenueProjection, TableDay
from bryony_domain.house.currency import COIN, Currency, CurrencySet, currency
from bryony_domain.house.day import ClosedDay
from bryony_domain.tables.counted import CountedKind
from bryony_service.audit.claims import COUNTED, DIFFERENCE, Claim, Close, RevenueReport, Sheet, StatedRevenue
from bryony_service.audit.files import CannotRun
from bryony_service.audit.kept import read_checkpoint
from bryony_service.base.signed_notes import NotSigned, VerifierKey
from bryony_service.reports.closes import NUMBERS, closed_day, sections

_HOLD_WITHIN = 0.000_051
"""A hold may have been rounded to four places."""


class Mismatch(Struct, frozen=True):
    of: str
    """The day, or the table and its days."""
    figure: str
    stated: Any
    derived: Any


class Comparison(Struct):
    file: str
    figures: int = 0
    """How many were compared."""
    differences: list[Mismatch] = []
    later_counts: list[str] = []
    """The days whose cash was counted, or counted again, beyond what the file shows."""
    outdated: bool = False
    """A report is true of its own position, but later events have changed the days that it covers."""

    def compare(self, of: str, figure: str, stated: Any, derived: Any) -> None:
        self.figures += 1
        if stated != derived:
            self.differences.append(Mismatch(of, figure, stated, derived))


class Against:
    def __init__(
        self, files: Sequence[tuple[str, Sequence[Claim]]], key: VerifierKey, revenue: RevenueProjection
    ) -> None:
        self._revenue = revenue
        reports = (claim for _, claims in files for claim in claims if isinstance(claim, RevenueReport))
        self._awaited = sorted({report.position for report in reports}, reverse=True)
        self._revenue_at: dict[int, list[TableDay]] = {}
        self._files = [(Comparison(name), claims) for name, claims in files]
        self._decimals_from = 0
        self._heads = {
            claim.checkpoint: _head(key, claim.checkpoint, name)
            for name, claims in files
            for claim in claims
            if not isinstance(claim, RevenueReport) and claim.checkpoint
        }

    def follow(self, event: Event[Fact]) -> None:
        """Before `revenue` does."""
        while self._awaited and self._awaited[-1] < event.position:
            self._revenue_at[self._awaited.pop()] = self._revenue.table_days()
        if isinstance(event.data, CurrencySet) and event.data.decimals and not self._decimals_from:
            self._decimals_from = event.position

    def finish(self, books: Books, lines: Callable[[], Iterable[bytes]]) -> list[Comparison]:
        roots = _roots(lines(), {head.size for head in self._heads.values()})
        for found, claims in self._files:
            for claim in claims:
                if isinstance(claim, RevenueReport):
                    self._compare_report(found, claim, books)
                    continue
                head = self._heads.get(claim.checkpoint or "")
                if (day := books.get(ClosedDay, claim.day)) is None:
                    _require_within(found.file, claim, head, books)
                    found.compare(claim.day, "day", claim.day, None)
                    continue
                if isinstance(claim, Close):
                    _compare_close(found, claim, day)
                else:
                    _compare_sheet(found, claim, day, self._money_of(claim, day, books))
                if head is not None:
                    found.compare(day.id, "checkpoint's size", head.size, day.last_position)
                    found.compare(day.id, "checkpoint's root", head.root, roots.get(head.size))
        return [found for found, _ in self._files]

    def _compare_report(self, found: Comparison, report: RevenueReport, books: Books) -> None:
        if report.position > books.position:
            raise CannotRun(f"The export ends before position {report.position} of {found.file}. Take a later export.")
        latest, now = Comparison(found.file), self._revenue.table_days()
        _compare_revenue(found, report, self._revenue_at.get(report.position, now))
        _compare_revenue(latest, report, now)
        found.outdated |= bool(latest.differences) and not found.differences

    def _money_of(self, sheet: Sheet, day: ClosedDay, books: Books) -> Currency:
        """A sheet may have been printed before the house had decimals."""
        in_units = day.last_position < self._decimals_from and not any("." in amount for *_, amount in sheet.lines)
        return COIN if in_units else currency(books)


def _head(key: VerifierKey, note: str, file: str) -> TreeHead:
    try:
        return read_checkpoint(key, note, f"The checkpoint in {file}").head
    except NotSigned as error:
        raise CannotRun(f"{file} is of another house: {error}.") from None


def _require_within(file: str, claim: Close | Sheet, head: TreeHead | None, books: Books) -> None:
    if head.size > books.position if head else claim.day >= books.house.day:
        raise CannotRun(f"The export ends before the close of {claim.day}, which {file} shows. Take a later export.")


def _roots(lines: Iterable[bytes], sizes: set[int]) -> dict[int, bytes]:
    tree, roots = Frontier(), {}
    for _, line in zip(range(max(sizes, default=0)), lines, strict=False):
        tree.extend((leaf_of(line),))
        if tree.size in sizes:
            roots[tree.size] = tree.root()
    return roots


def _compare_close(found: Comparison, close: Close, day: ClosedDay) -> None:
    derived = msgspec.structs.asdict(closed_day(day)) | msgspec.structs.asdict(day.figures)
    for figure, stated in close.fields.items():
        found.compare(day.id, figure, stated, derived[figure])
    for number, count in enumerate(close.counts):
        logged = day.counts[number] if number < len(day.counts) else None
        for name, stated in count.items():
            found.compare(day.id, f"count {number + 1}, {name}", stated, getattr(logged, name, None))
    shown = len(close.counts)
    if close.last_count:
        counts: Sequence[tuple[int | None, int | None]]
        counts = [(count.amount, count.difference) for count in day.counts] or [(None, None)]
        shown = max((n for n, count in enumerate(counts, 1) if count == close.last_count), default=len(counts))
        for name, stated, true in zip(("counted", "difference"), close.last_count, counts[shown - 1], strict=True):
            found.compare(day.id, name, stated, true)
    if shown < len(day.counts):
        found.later_counts.append(day.id)


def _compare_sheet(found: Comparison, sheet: Sheet, day: ClosedDay, money: Currency) -> None:
    def written(label: str, amount: int) -> str:
        return (COIN if label in NUMBERS else money).write(amount, grouped=False)

    derived = {
        (heading, label.strip()): amount for heading, lines in sections(day.figures).items() for label, amount in lines
    }
    counts: dict[str, Iterator[int]] = {
        COUNTED: iter([count.amount for count in day.counts]),
        DIFFERENCE: iter([count.difference for count in day.counts]),
    }
    for heading, label, stated in sheet.lines:
        amount = next(counts[label], None) if heading == "Counts" else derived.get((heading, label), 0)
        true = None if amount is None else written(label, amount)
        found.compare(day.id, f"{heading}: {label}", stated.removeprefix("+"), true)
    shown = {(heading, label) for heading, label, _ in sheet.lines}
    for (heading, label), amount in derived.items():
        if amount and (heading, label) not in shown:
            found.compare(day.id, f"{heading}: {label}", None, written(label, amount))
    if next(counts[COUNTED], None) is not None:
        found.later_counts.append(day.id)


def _compare_revenue(found: Comparison, report: RevenueReport, derived: Sequence[TableDay]) -> None:
    dates = [it.day[:10] for it in derived]
    stated: defaultdict[tuple[date, date], list[StatedRevenue]] = defaultdict(list)
    for row in (*report.rows, *report.totals):
        stated[row.first_day, row.last_day].append(row)
    days = [row.first_day for row in report.rows if row.period == "day"]
    first = report.first_day or min(days, default=date.max)
    last = report.last_day or max((end for _, end in stated), default=date.min)
    for day in map(date.fromisoformat, dates):
        if first <= day <= last:
            stated.setdefault((day, day), [])
    # A report of one table has no totals. Any other must leave no table out.
    named = {row.table for row in report.rows}
    only = named if len(named) == 1 and not report.totals else None
    for (start, end), rows in sorted(stated.items()):
        within = derived[bisect_left(dates, str(start)) : bisect_right(dates, str(end))]
        span = str(start) if start == end else f"{start} to {end}"
        tables: defaultdict[str, list[TableDay]] = defaultdict(list)
        for it in within:
            tables[it.table].append(it)
        for row in rows:
            own = within if row.table is None else tables.get(row.table, [])
            _compare_row(found, f"{row.table or 'all tables'}, {span}", row, own)
        for table in sorted(tables.keys() - {row.table for row in rows}):
            if only and table not in only:
                continue
            for figure, amount in _sums(tables[table]).items():
                if amount:
                    found.compare(f"{table}, {span}", figure, None, amount)


def _sums(days: Sequence[TableDay]) -> dict[str, int]:
    whole = total(it.sum for it in days).tally
    return {"win": whole.house_win, "drop": sum(it.drop for it in days), "turnover": whole.turnover}


def _compare_row(found: Comparison, of: str, row: StatedRevenue, days: Sequence[TableDay]) -> None:
    for figure, amount in _sums(days).items():
        found.compare(of, figure, getattr(row, figure), amount)
    whole, counted = total(it.sum for it in days), _sums([it for it in days if it.game == CountedKind.id])
    expected = Fraction(whole.tally.expected, whole.scale)
    found.compare(of, "expected_win", str(Fraction(row.expected_win)), str(expected))
    hold = counted["win"] / counted["drop"] if counted["drop"] > 0 else None
    is_near = hold is not None and row.hold is not None and abs(hold - row.hold) < _HOLD_WITHIN
    found.compare(of, "hold", row.hold, row.hold if is_near else hold)
    if row.table and days:
        found.compare(of, "game", row.game, days[0].game)
