"""A gaming day as it is shown: as data, as a row of a spreadsheet, and as a sheet to print and sign."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

import msgspec
from msgspec import Struct

from bryony_domain.core.books import Books
from bryony_domain.house.day import CashCount, ClosedDay, Figures, figures_so_far
from bryony_service.reports.spreadsheet import write_csv


class GamingDay(Struct, frozen=True):
    day: str
    opened_at: str
    cut_off: str
    closed_at: str | None
    """Null while the day is open."""
    closed_by: str | None
    """A token's id, or `timer`."""
    first_position: int
    position: int
    """Its last event: the close, or the newest while it is open."""
    figures: Figures
    counts: tuple[CashCount, ...]
    """The counts of the cash, the newest last."""


class SignedDay(GamingDay, frozen=True):
    house: str
    key: str
    checkpoint: str
    """Of the log up to `position`."""


def closed_day(day: ClosedDay) -> GamingDay:
    return GamingDay(
        day.id,
        day.opened_at,
        day.cut_off,
        day.closed_at,
        day.closed_by,
        day.first_position,
        day.last_position,
        day.figures,
        day.counts,
    )


def open_day(books: Books) -> GamingDay:
    house, figures = books.house, figures_so_far(books)
    return GamingDay(
        house.day, house.day_opened_at, house.cut_off, None, None, house.day_first_position, books.position, figures, ()
    )


def as_csv(days: Sequence[GamingDay]) -> bytes:
    about = [name for name in GamingDay.__struct_fields__ if name not in ("figures", "counts")]
    signed = ["key", "checkpoint"] if days and isinstance(days[0], SignedDay) else []
    rows = [
        [
            *(getattr(day, name) for name in about),
            *msgspec.structs.astuple(day.figures),
            *((day.counts[-1].amount, day.counts[-1].difference) if day.counts else (None, None)),
            # As a JSON string, because a line of a checkpoint may begin with a plus sign, like a formula.
            *((day.key, msgspec.json.encode(day.checkpoint).decode()) if isinstance(day, SignedDay) else ()),
        ]
        for day in days
    ]
    return write_csv([*about, *Figures.__struct_fields__, "counted", "difference", *signed], rows)


def as_sheet(day: SignedDay, time_zone: str) -> str:
    def local(at: str) -> str:
        return f"{datetime.fromisoformat(at).astimezone(ZoneInfo(time_zone)):%Y-%m-%d %H:%M:%S %Z}"

    lines = [
        f"{day.house}: gaming day {day.day}",
        f"Opened {local(day.opened_at)}",
        f"Closed {local(day.closed_at)} by {day.closed_by}" if day.closed_at else f"OPEN until {local(day.cut_off)}",
    ]
    counts = [
        entry
        for count in day.counts
        for entry in ((f"Counted {local(count.at)}", count.amount), ("  over or short", count.difference))
    ]
    for heading, entries in (sections(day.figures) | ({"Counts": counts} if counts else {})).items():
        lines += ["", heading, *(f"  {label:<36}{amount:>22,}" for label, amount in entries)]
    return "\n".join([*lines, "", "Key", day.key, "", "Checkpoint", day.checkpoint])


def sections(day: Figures) -> dict[str, list[tuple[str, int]]]:
    """Each amount has the sign with which it adds up to its section's closing line."""
    return {
        "Owed to players": [
            ("Opening", day.opening_liability),
            ("Buy-ins", day.buy_ins),
            ("Cash-outs", -day.cash_outs),
            ("Gifts and top-ups", day.gifts),
            ("Taken back by resets", -day.taken_back),
            ("Won from the house", -day.win),
            ("Covered in corrections", day.covered),
            ("Reversals", day.reversals),
            ("Closing", day.closing_liability),
            ("  of which in play", day.in_play),
        ],
        "Cash": [
            ("Opening", day.opening_cash),
            ("Deposits in the vault", day.deposits),
            ("Buy-ins", day.buy_ins),
            ("Cash-outs", -day.cash_outs),
            ("Reversals", day.cash_reversals),
            ("Closing", day.closing_cash),
        ],
        "Tables": [
            ("Opening", day.opening_banks),
            ("Fills", day.fills),
            ("Credits", -day.credits),
            ("Win", day.win),
            ("  of which rake", day.rake),
            ("  of which by corrections", day.corrected_win),
            ("Closing", day.closing_banks),
        ],
        "Play": [
            ("Rounds settled", day.rounds),
            ("Rounds voided", day.voids),
            ("  coin refunded", day.refunded),
            ("Corrections", day.corrections),
        ],
    }
