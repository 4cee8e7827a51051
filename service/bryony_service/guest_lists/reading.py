"""A guest list's rows. What can be read in only one way is taken; what is doubtful is refused, with its row and value."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from bryony_domain.ledger.refusals import Rejection
from bryony_service.base.codes import DOUBTFUL_ROWS, NO_GUESTS, TOO_MANY_ROWS
from bryony_service.guest_lists.amounts import DecimalMark, decimal_marks, read_coins
from bryony_service.guest_lists.layout import Layout, Row, find_layout, read_rows, without_separator_line
from bryony_service.guest_lists.text import decode

MAX_GUESTS = 50_000
MAX_FILE_BYTES = 32 * 2**20
# A spreadsheet has 2^20 rows, and sometimes saves them all.
MAX_ROWS = 2**20
MAX_TEXT = 200
DOUBTS_SHOWN = 20

_NOTHING = {"", "-", "–", "—", "null", "\\n"}
_NO_REF = _NOTHING | {"n/a", "none", "nan"}
_TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|summe|gesamt|totaal|totale):?", re.IGNORECASE)
_RULED_LINE = re.compile(r"[-=_:+` ]*|```csv")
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


def read_guest_list(file: bytes, encoding: str | None = None, decimal: DecimalMark | None = None) -> GuestList:
    text, encoding = decode(file, encoding)
    text, separators = without_separator_line(text)
    layout = find_layout(text, separators)
    rows, skipped = _guest_rows(text, layout)
    decimal = decimal or _decimal_mark(rows, layout)

    guests: list[Guest] = []
    doubts: list[str] = []
    first_with: dict[str, int] = {}
    for row in rows:
        try:
            guest = _guest(row, layout, decimal)
            if _is_total(guest, guests):
                skipped.append(row.number)
                continue
            if guest.ref is not None and first_with.setdefault(guest.ref, row.number) != row.number:
                raise ValueError(f"the `ref` {guest.ref!r} is in row {first_with[guest.ref]} too")
            guests.append(guest)
        except ValueError as doubt:
            doubts.append(f"Row {row.number}: {doubt}.")
    if _is_footnote(guests):
        doubts.append(
            f"Row {guests[-1].row}: {guests[-1].name!r} looks like a footnote; remove it, or the gap above it."
        )
    refuse_doubts(doubts)
    if not guests:
        raise NO_GUESTS(f"There are no guests below the header in row {layout.header.number}.")
    used = layout.columns.values()
    ignored = [heading[:MAX_TEXT] for at, heading in enumerate(layout.header.cells) if heading and at not in used]
    return GuestList(guests, encoding, ignored, sorted(skipped))


def refuse_doubts(doubts: Sequence[str]) -> None:
    """Not as a `Refusal`: that would be remembered under its key, names and all, where no erasure reaches."""
    if doubts:
        more = f" And {len(doubts) - DOUBTS_SHOWN} more." if len(doubts) > DOUBTS_SHOWN else ""
        raise DOUBTFUL_ROWS(f"Nobody was imported. {' '.join(doubts[:DOUBTS_SHOWN])}{more}")


def _guest_rows(text: str, layout: Layout) -> tuple[list[Row], list[int]]:
    rows: list[Row] = []
    skipped: list[int] = []
    for row in read_rows(text, layout.separator):
        if row.number > MAX_ROWS or len(rows) > MAX_GUESTS + 1:  # One more may be a total.
            raise _too_many_rows()
        if row.number <= layout.header.number or not any(row.cells):
            continue
        comment = row.cells[0].startswith("# ") and not any(row.cells[1:])
        if comment or row.cells == layout.header.cells or all(map(_RULED_LINE.fullmatch, row.cells)):
            skipped.append(row.number)
        else:
            rows.append(row)
    if len(rows) > MAX_GUESTS and not _TOTAL.fullmatch(_cell(rows[-1], layout, "name")):
        raise _too_many_rows()
    return rows, skipped


def _too_many_rows() -> Rejection:
    return TOO_MANY_ROWS(f"A list holds at most {MAX_GUESTS} guests, in {MAX_ROWS} rows. Split it.")


def _cell(row: Row, layout: Layout, field: str) -> str:
    at = layout.columns.get(field)
    return row.cells[at] if at is not None and at < len(row.cells) else ""


def _decimal_mark(rows: Sequence[Row], layout: Layout) -> DecimalMark | None:
    amounts = [_cell(row, layout, "buy_in") for row in rows]
    marks = decimal_marks(amounts)
    if not marks and layout.separator == "," and not any("." in amount for amount in amounts):
        return "point"  # "1,200" from a program that separates with commas.
    return marks.pop() if len(marks) == 1 else None


def _guest(row: Row, layout: Layout, decimal: DecimalMark | None) -> Guest:
    """Raises `ValueError`, saying what is doubtful."""
    width = len(layout.header.cells)
    if width == 1 and not re.search(r"\d", "".join(row.cells[1:])):
        # A list of names alone has no separator, so nothing quotes "Smith, John".
        row = Row(row.number, [f"{layout.separator} ".join(filter(None, row.cells))])
    if beyond := next(filter(None, row.cells[width:]), None):
        raise ValueError(
            f"{beyond[:60]!r} stands beyond the last heading; a value that holds {layout.separator!r} needs quotation marks"
        )
    parts = [_cell(row, layout, field) for field in ("first", "name", "last")]
    name = _text("name", " ".join(" ".join(parts).split()))
    ref, amount = _cell(row, layout, "ref"), _cell(row, layout, "buy_in")
    if not name:
        raise ValueError(f"there is no `name` beside {next(filter(None, row.cells))[:60]!r}")
    if _ROUNDED_AWAY.fullmatch(ref):
        raise ValueError(f"the `ref` {ref[:60]!r} has lost digits in a spreadsheet; format that column as text")
    try:
        buy_in = 0 if amount.lower() in _NOTHING else read_coins(amount, decimal)
    except ValueError as cause:
        raise ValueError(f"the `buy_in` {amount[:60]!r} {cause}") from None
    return Guest(row.number, name, None if ref.lower() in _NO_REF else _text("ref", ref), buy_in)


def _text(field: str, value: str) -> str:
    if len(value) > MAX_TEXT:
        raise ValueError(f"the `{field}` {value[:60]!r}… is longer than {MAX_TEXT} characters")
    if _UNPRINTABLE.search(value):
        raise ValueError(f"the `{field}` {value!r} holds a control character, or one that was lost in saving")
    if _SPREADSHEET_ERROR.fullmatch(value):
        raise ValueError(f"the `{field}` {value!r} is a spreadsheet's error")
    return value


def _is_total(guest: Guest, above: Sequence[Guest]) -> bool:
    if guest.ref is not None or not _TOTAL.fullmatch(guest.name):
        return False
    if guest.buy_in != (total := sum(other.buy_in for other in above)):
        raise ValueError(f"{guest.name!r} looks like a total, but {guest.buy_in} is not the {total} above it")
    return True


def _is_footnote(guests: Sequence[Guest]) -> bool:
    """A last line that stands apart, with nothing beside it, and reads like no name."""
    if len(guests) < 2:
        return False
    above, last = guests[-2:]
    apart = last.row > above.row + 1 and last.ref is None and not last.buy_in
    return apart and _UNLIKE_A_NAME.search(last.name) is not None


def same_name(one: str, other: str) -> bool:
    def bare(name: str) -> list[str]:
        return sorted(re.findall(r"\w+", unicodedata.normalize("NFKC", name).casefold()))

    return bare(one) == bare(other)
