"""The running totals of the open gaming day."""

from collections.abc import Mapping
from typing import Any

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.events import Event
from bryony_domain.ledger.chart import MOVEMENTS
from bryony_domain.ledger.figures import ALWAYS_STATED

OPEN = "open"


@record("day_totals")
class DayTotals(Record, frozen=True):
    sums: dict[str, int]
    """By the names of the day's figures."""


_NO_TOTALS = DayTotals(OPEN, {})


def count(books: Books, event: Event[Any], **stated: int) -> None:
    """Add a movement to the figures that the chart names for it. `stated` gives those that its transfers do not show."""
    add_to_totals(books, MOVEMENTS[event.type].count(event.transfers) | stated if event.transfers or stated else {})


def add_to_totals(books: Books, amounts: Mapping[str, int]) -> None:
    def added(totals: DayTotals) -> DayTotals:
        sums = dict(totals.sums)
        for name, more in amounts.items():
            # `bryony check` holds this record to the log, so a new figure must not appear in an old house's.
            if more or name in ALWAYS_STATED:
                sums[name] = sums.get(name, 0) + more
        return DayTotals(OPEN, sums)

    books.update(DayTotals, OPEN, added, _NO_TOTALS)
