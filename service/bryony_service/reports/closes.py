"""A gaming day as it is shown: as data, as a row of a spreadsheet, and as a sheet to print and sign."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

import msgspec
import segno
from msgspec import Struct

from bryony_domain.core.books import Books
from bryony_domain.house.currency import COIN, Currency
from bryony_domain.house.day import CashCount, ClosedDay, figures_so_far
from bryony_domain.ledger.figures import ALWAYS_STATED, SUMS, TERMS, Figures
from bryony_service.base.cosignatures import Cosigned
from bryony_service.reports.spreadsheet import write_csv

NUMBERS = ("Rounds settled", "Rounds voided", "Corrections")
"""The lines of a sheet that are not money."""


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
    cosigned: tuple[Cosigned, ...] = ()
    """Each witness's newest note. One that is at least as long as the day's own vouches for the day."""
    unreviewed: int = 0
    """How many of its date's exceptions nobody has reviewed so far. The checkpoint does not cover this."""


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
    # These come last, so that a column keeps its place when a release adds a figure.
    further = Figures.__struct_fields__[len(ALWAYS_STATED) :]
    rows = [
        [
            *(getattr(day, name) for name in about),
            *(getattr(day.figures, name) for name in ALWAYS_STATED),
            *((day.counts[-1].amount, day.counts[-1].difference) if day.counts else (None, None)),
            # As a JSON string, because a line of a checkpoint may begin with a plus sign, like a formula.
            *((day.key, msgspec.json.encode(day.checkpoint).decode()) if isinstance(day, SignedDay) else ()),
            *((day.counts[0].amount, day.counts[0].difference) if day.counts else (None, None)),
            *(getattr(day.figures, name) for name in further),
        ]
        for day in days
    ]
    return write_csv(
        [*about, *ALWAYS_STATED, "counted", "difference", *signed, "first_counted", "first_difference", *further], rows
    )


def as_sheet(day: SignedDay, time_zone: str, money: Currency = COIN) -> str:
    def local(at: str) -> str:
        return f"{datetime.fromisoformat(at).astimezone(ZoneInfo(time_zone)):%Y-%m-%d %H:%M:%S %Z}"

    lines = [
        f"{day.house}: gaming day {day.day}",
        f"Opened {local(day.opened_at)}",
        f"Closed {local(day.closed_at)} by {day.closed_by}" if day.closed_at else f"OPEN until {local(day.cut_off)}",
    ]
    lines += [f"Amounts in {money.name}"] if money.name else []
    counts = [
        entry
        for count in day.counts
        for entry in ((f"Counted {local(count.at)}", count.amount), ("  over or short", count.difference))
    ]
    for heading, entries in (sections(day.figures) | ({"Counts": counts} if counts else {})).items():
        written = ((label, f"{amount:,}" if label in NUMBERS else money.write(amount)) for label, amount in entries)
        lines += ["", heading, *(f"  {label:<36}{amount:>22}" for label, amount in written)]
    witnessed = (line for note in day.cosigned for line in ("Cosigned", note.checkpoint))
    evidence = [*_qr_code(day.checkpoint), "Key", day.key, "", "Checkpoint", day.checkpoint, *witnessed]
    return "\n".join([*lines, "", *evidence])


def _qr_code(text: str) -> Iterator[str]:
    """For dark ink on paper, with two rows of the code to a line."""
    rows = list(segno.make_qr(text, error="m", encoding="utf-8").matrix_iter())
    for upper, lower in zip(rows[::2], rows[1::2], strict=False):
        yield "".join(" ▄▀█"[2 * top + bottom] for top, bottom in zip(upper, lower, strict=True)).rstrip()


def sections(day: Figures) -> dict[str, list[tuple[str, int]]]:
    """Each amount has the sign with which it adds up to its section's closing line."""
    stated: dict[str, int] = msgspec.to_builtins(day)

    def lines(figure: str, label: str, sign: int, with_parts: bool = True) -> Iterator[tuple[str, int]]:
        yield label, sign * getattr(day, figure)
        for part in stated if with_parts else ():
            if part in TERMS and TERMS[part].part_of == figure:
                yield f"  {TERMS[part].label}", stated[part]

    found = {}
    for name, heading in SUMS.items():
        terms = [(figure, getattr(TERMS[figure], name)) for figure in stated if figure in TERMS]
        moved = [
            line
            for figure, sign in terms
            if sign
            for line in lines(figure, TERMS[figure].label, sign, with_parts=name != "liability")
        ]
        if moved or f"opening_{name}" in stated:
            found[heading] = [*lines(f"opening_{name}", "Opening", 1), *moved, *lines(f"closing_{name}", "Closing", 1)]
    return found | {
        "Play": [
            ("Rounds settled", day.rounds),
            ("Rounds voided", day.voids),
            ("  coin refunded", day.refunded),
            ("Corrections", day.corrections),
        ]
    }
