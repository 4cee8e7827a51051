"""A guest list's rows. What can be read in only one way is taken; what is doubtful is refused, with its row and value."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bryony_service.base.codes import DOUBTFUL_ROWS, NO_GUESTS
from bryony_service.base.names import visible, words_of
from bryony_service.guest_lists.amounts import DecimalMark, decimal_marks, read_coins
from bryony_service.guest_lists.columns import Columns, find_columns, headings_among
from bryony_service.guest_lists.headings import Field
from bryony_service.guest_lists.layout import MAX_GUESTS, Grid, Row, read_table, too_many_rows
from bryony_service.guest_lists.warnings import ListWarning, absent_rows, warnings_about

MAX_FILE_BYTES = 32 * 2**20
MAX_TEXT = 200
DOUBTS_SHOWN = 20

_NAME_PARTS: tuple[Field, ...] = ("name", "first", "infix", "last")
_NOTHING = {"", "-", "–", "—", "null", "\\n"}
_NO_REF = _NOTHING | {"n/a", "none", "nan"}
_HEADS = r"(guests?|players?|attendees?|people|persons?|tickets?|rows?|records?|gäste|personen|invités|gasten)"
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|sum|summe|gesamt|gesamtsumme|insgesamt|totaal|totale|totalt|summa)"
    rf"(?P<more> ({_HEADS}|buy-?ins?|amount|général))?\W*(?P<count>\d+( {_HEADS})?\W*)?"
    rf"|(?P<heads>\d+ {_HEADS}( in total| total)?)",
    re.IGNORECASE,
)
_SPREADSHEET_ERROR = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|#+)")
_ROUNDED_AWAY = re.compile(r"\d([.,]\d+)?E\+\d+")
# A colon, a year, a figure at the start, or six words.
_UNLIKE_A_NAME = re.compile(r":|\d{4}|^\W?\d|(\S+ ){5}")
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffd]")


class Guest(NamedTuple):
    row: int
    name: str
    ref: str | None
    buy_in: int


class GuestList(NamedTuple):
    guests: list[Guest]
    encoding: str
    ignored_columns: list[str]
    skipped_rows: list[int]
    """Those below the header that hold something, but no guest: totals, comments, the header again."""
    warnings: list[ListWarning]
    absent: frozenset[int]
    """The rows of those who are not coming, by the list's own word."""
    table: Grid
    columns: Columns

    def without_the_absent(self) -> "GuestList":
        return self._replace(
            guests=[guest for guest in self.guests if guest.row not in self.absent],
            skipped_rows=sorted({*self.skipped_rows, *self.absent}),
            warnings=[warning for warning in self.warnings if warning.code != "not_attending"],
        )


def read_guest_list(
    file: bytes,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    chosen: Mapping[Field, str] = {},
    places: int = 0,
) -> GuestList:
    """`chosen` gives a field's column: its heading, its number from 1, or `none`."""
    table = read_table(file, encoding, sheet, header_row, headings_among(chosen))
    columns = find_columns(table, chosen)
    guests, totals = _guests(table, columns, decimal or _decimal_mark(table, columns), places)
    if not guests:
        raise NO_GUESTS(f"There are no guests below the header in row {table.header.number}.")
    if len(guests) > MAX_GUESTS:
        raise too_many_rows()
    ignored = [text[:MAX_TEXT] for at, text in enumerate(table.header.cells) if text and at not in columns.values()]
    absent = absent_rows(table)
    names, coins = {guest.row: guest.name for guest in guests}, sum(guest.buy_in for guest in guests)
    warnings = warnings_about(table, columns, names, coins if "buy_in" not in chosen else 0, absent)
    skipped = sorted(table.skipped + totals)
    return GuestList(guests, table.encoding, ignored, skipped, warnings, absent, table, columns)


def _guests(table: Grid, columns: Columns, decimal: DecimalMark | None, places: int) -> tuple[list[Guest], list[int]]:
    """And the rows that are totals."""
    guests: list[Guest] = []
    totals: list[int] = []
    doubts: list[str] = []
    first_with: dict[str, int] = {}
    shifted = _shifted_rows(table)
    in_all = since_total = 0
    for row in table.rows:
        try:
            if row.number in shifted:
                raise ValueError(
                    f"it has a cell too many; a value that holds {table.separator!r} needs quotation marks"
                )
            guest = _guest(row, table, columns, decimal, places)
            if _is_total(guest, len(guests), in_all, since_total):
                totals.append(row.number)
                since_total = 0
                continue
            if guest.ref is not None and first_with.setdefault(visible(guest.ref), row.number) != row.number:
                raise ValueError(f"the `ref` {guest.ref!r} is in row {first_with[visible(guest.ref)]} too")
            guests.append(guest)
            in_all, since_total = in_all + guest.buy_in, since_total + guest.buy_in
        except ValueError as doubt:
            doubts.append(f"Row {row.number}: {doubt}.")
    if _is_footnote(guests):
        doubts.append(
            f"Row {guests[-1].row}: {guests[-1].name!r} looks like a footnote; remove it, or the gap above it."
        )
    refuse_doubts(doubts)
    return guests, totals


def refuse_doubts(doubts: Sequence[str]) -> None:
    """Not as a `Refusal`: that would be remembered under its key, names and all, where no erasure reaches."""
    if doubts:
        more = f" And {len(doubts) - DOUBTS_SHOWN} more." if len(doubts) > DOUBTS_SHOWN else ""
        raise DOUBTFUL_ROWS(f"Nobody was imported. {' '.join(doubts[:DOUBTS_SHOWN])}{more}")


def _shifted_rows(table: Grid) -> set[int]:
    """A stray separator pushes a row's cells to the right. Where the last column is mostly empty, only that shows it."""
    width = len(table.header.cells)
    last_cells = [row.cells[-1] for row in table.rows if len(row.cells) == width]
    if width == 1 or not last_cells or 2 * last_cells.count("") < len(last_cells):
        return set()
    longer = (row for row in table.rows if len(row.cells) > width)
    return {row.number for row in longer if row.cells[width - 1] and not any(row.cells[width:])}


def _decimal_mark(table: Grid, columns: Columns) -> DecimalMark | None:
    amounts = [row.cell(columns.get("buy_in")) for row in table.rows]
    marks = decimal_marks(amounts)
    if not marks and table.separator == "," and not any("." in amount for amount in amounts):
        return "point"  # "1,200" from a program that separates with commas.
    return marks.pop() if len(marks) == 1 else None


def _guest(row: Row, table: Grid, columns: Columns, decimal: DecimalMark | None, places: int) -> Guest:
    """Raises `ValueError`, saying what is doubtful."""
    width = len(table.header.cells)
    if width == 1 and not re.search(r"\d", "".join(row.cells[1:])):
        # A list of names alone has no separator, so nothing quotes "Smith, John".
        row = Row(row.number, [f"{table.separator} ".join(filter(None, row.cells))])
    if beyond := next(filter(None, row.cells[width:]), None):
        raise ValueError(
            f"{beyond[:60]!r} stands beyond the last heading; a value that holds {table.separator!r} needs quotation marks"
        )
    name, ref, amount = _name(row, columns), row.cell(columns.get("ref")), row.cell(columns.get("buy_in"))
    if not name:
        name, ref = next(filter(None, row.cells)), ""
        if not _TOTAL.fullmatch(name):
            raise ValueError(f"there is no `name` beside {name[:60]!r}")
    if _ROUNDED_AWAY.fullmatch(ref):
        raise ValueError(f"the `ref` {ref[:60]!r} has lost digits in a spreadsheet; format that column as text")
    try:
        buy_in = 0 if amount.lower() in _NOTHING else read_coins(amount, decimal, places)
    except ValueError as cause:
        raise ValueError(f"the `buy_in` {amount[:60]!r} {cause}") from None
    return Guest(row.number, name, None if ref.lower() in _NO_REF else _text("ref", ref), buy_in)


def _name(row: Row, columns: Columns) -> str:
    whole, first, infix, last = (row.cell(columns.get(field)) for field in _NAME_PARTS)
    if whole and (first or last):
        # Beside "Surname", "Name" is the rest of the name, unless it holds the surname already.
        has_it = set(words_of(first or last)) < set(words_of(whole))
        if has_it or columns.keys() >= {"first", "last"}:
            first = infix = last = ""
    parts = (first, infix, whole) if first and whole else (first, whole, infix, last)
    return _text("name", " ".join(" ".join(parts).split()))


def _text(field: str, value: str) -> str:
    if len(value) > MAX_TEXT:
        raise ValueError(f"the `{field}` {value[:60]!r}… is longer than {MAX_TEXT} characters")
    if _UNPRINTABLE.search(value):
        raise ValueError(f"the `{field}` {value!r} holds a control character, or one that was lost in saving")
    if _SPREADSHEET_ERROR.fullmatch(value):
        raise ValueError(f"the `{field}` {value!r} is a spreadsheet's error")
    return value


def _is_total(guest: Guest, heads: int, in_all: int, since_total: int) -> bool:
    found = _TOTAL.fullmatch(guest.name)
    if not found or guest.ref not in (None, str(heads)):
        return False
    only_counts = not guest.buy_in and any(found.group("more", "count", "heads"))
    if guest.buy_in not in (in_all, since_total) and not only_counts:
        raise ValueError(f"{guest.name!r} looks like a total, but {guest.buy_in} is not the {in_all} above it")
    return True


def _is_footnote(guests: Sequence[Guest]) -> bool:
    """A last line that stands apart, with nothing beside it, and reads like no name."""
    if len(guests) < 2:
        return False
    above, last = guests[-2:]
    apart = last.row > above.row + 1 and last.ref is None and not last.buy_in
    return apart and _UNLIKE_A_NAME.search(last.name) is not None
