"""Finding the table in a file: its separator, its header and its rows."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from bryony_domain.ledger.refusals import Malformed, Rejection
from bryony_service.base.codes import NO_HEADER, NOT_CSV, TOO_MANY_COLUMNS, TOO_MANY_ROWS
from bryony_service.base.names import fold
from bryony_service.guest_lists import workbooks
from bryony_service.guest_lists.headings import NAME_FIELDS, Certainty, meaning_of
from bryony_service.guest_lists.text import decode

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
MAX_GUESTS = 50_000
# A spreadsheet has 2^20 rows, and sometimes saves them all.
MAX_ROWS = 2**20
MAX_COLUMNS = 1000
MAX_LINE = 100_000

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
_RULED_LINE = re.compile(r"[-=_:+` ]*|```csv")
# Soft hyphens, spaces of no width and marks of direction. The two joiners stay, since Persian names need them.
_INVISIBLE = re.compile("[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069]")


class Row(NamedTuple):
    number: int
    """As a spreadsheet would show it."""
    cells: list[str]

    def cell(self, column: int | None) -> str:
        return self.cells[column] if column is not None and column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Grid(NamedTuple):
    encoding: str
    sheet: str | None
    sheets: list[str]
    separator: str
    header: Row
    """Row 0, with empty cells, if the list has none."""
    rows: list[Row]
    skipped: list[int]


class _Header(NamedTuple):
    """Of two, the greater is the likelier."""

    fields: int
    plain: int
    in_columns: bool
    height: int
    width: int
    separator: str
    row: Row


def read_table(
    file: bytes,
    encoding: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
    headings: Collection[str] = (),
) -> Grid:
    """`headings` are known to be in the header. If no row reads as one, the first of the widest is taken."""
    if workbooks.is_workbook(file):
        sheet, text, sheets = workbooks.read_sheet(file, sheet)
        encoding, separators = "utf-8", workbooks.SEPARATOR
    else:
        text, encoding = decode(file, encoding)
        text, separators = _without_separator_line(text)
        sheet, sheets = None, []
    separator, header = _find_header(text, separators, header_row, {fold(heading) for heading in headings})
    return Grid(encoding, sheet, sheets, separator, header, *_rows_below(header, text, separator))


def _without_separator_line(text: str) -> tuple[str, str]:
    """The text, and the separators that it may have. Excel takes `sep=;` in the first line as an order."""
    found = _SEPARATOR_LINE.match(text)
    return (text[found.end() :], found[1]) if found and found[1] not in '"\r\n ' else (text, SEPARATORS)


def _read_rows(text: str, separator: str) -> Iterator[Row]:
    lines: list[str] = []
    number = 1

    def remembered() -> Iterator[str]:
        for line in io.StringIO(text, newline=None):
            if len(line) > MAX_LINE:
                raise NOT_CSV(f"Row {number} is longer than {MAX_LINE} characters.")
            lines.append(line)
            yield line

    try:
        for cells in csv.reader(remembered(), delimiter=separator, skipinitialspace=True):
            if len(cells) > MAX_COLUMNS and any(cells[MAX_COLUMNS:]):
                raise TOO_MANY_COLUMNS(f"Row {number} has more than {MAX_COLUMNS} columns.", limit=MAX_COLUMNS)
            if len(lines) > 1 or (cells and cells[-1].endswith("\n")):
                # A stray quotation mark swallows the rows below it, so a cell of many lines must be quoted properly.
                next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
            yield Row(number, [_tidy(cell) for cell in cells[:MAX_COLUMNS]])
            lines.clear()
            number += 1
    except csv.Error:
        raise NOT_CSV(f"Row {number} has a quotation mark that is not closed: {lines[0][:60]!r}.") from None


def _tidy(cell: str) -> str:
    cell = (cell if cell.isascii() else _INVISIBLE.sub("", cell)).strip()
    # The way to keep a spreadsheet from eating leading zeros.
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') and cell.count('"') == 2 else cell


def _find_header(text: str, separators: str, number: int | None, named: set[str]) -> tuple[str, Row]:
    tops: dict[str, list[Row]] = {separator: [] for separator in separators}
    unreadable = None
    for separator, top in tops.items():
        try:
            top.extend(islice(_read_rows(text, separator), HEADER_WITHIN))
        except Malformed as error:
            unreadable = unreadable or error
    if number is None and (found := [h for mark, top in tops.items() if (h := _likeliest(top, mark, named))]):
        return max(found).separator, max(found).row
    rows = [(mark, row) for mark, top in tops.items() for row in top if row.filled and number in (None, 0, row.number)]
    if unreadable and (number is None or not rows):
        raise unreadable
    if not rows:
        raise NO_HEADER(f"Row {number} is empty." if number else "The file is empty.")
    separator, widest = max(rows, key=lambda each: (len(each[1].cells), each[1].filled > 1, -each[1].number))
    return separator, Row(0, [""] * len(widest.cells)) if number == 0 else widest


def _likeliest(top: Sequence[Row], separator: str, named: set[str]) -> _Header | None:
    """A lower row displaces a higher only if that may be a title: a guest's own row can say "Guest" and "Ticket" too."""
    best = None
    for above, row in zip([Row(0, []), *top], top, strict=False):
        known = [meaning for cell in row.cells if cell and (meaning := meaning_of(cell)) and meaning.field != "status"]
        fields = {field for _, field in known}
        told = len(named.intersection(map(fold, row.cells))) if named else 0
        plain = told + len({field for certainty, field in known if certainty <= Certainty.EXPORTED})
        if not told and fields.isdisjoint(NAME_FIELDS):
            continue
        within_a_table = above.filled == row.filled > len(known)
        if within_a_table and not plain and fields <= {"name", "ref"}:
            continue
        found = _Header(len(fields) + told, plain, row.filled > 1, -row.number, len(row.cells), separator, row)
        if best is None or plain > best.plain or (row.filled > best.row.filled and found[:2] >= best[:2]):
            best = found
    return best


def _rows_below(header: Row, text: str, separator: str) -> tuple[list[Row], list[int]]:
    rows: list[Row] = []
    skipped: list[int] = []
    for row in _read_rows(text, separator):
        if row.number > MAX_ROWS or len(rows) > MAX_GUESTS + 1:  # One more may be a total.
            raise too_many_rows()
        if row.number <= header.number or not any(row.cells):
            continue
        comment = row.cells[0].startswith("# ") and not any(row.cells[1:])
        if comment or row.cells == header.cells or all(map(_RULED_LINE.fullmatch, row.cells)):
            skipped.append(row.number)
        else:
            rows.append(row)
    return rows, skipped


def too_many_rows() -> Rejection:
    return TOO_MANY_ROWS(f"A list holds at most {MAX_GUESTS} guests, in {MAX_ROWS} rows. Split it.", limit=MAX_GUESTS)
