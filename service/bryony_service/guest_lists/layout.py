"""Finding the table in a text: its separator, its header, and which column holds what."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from bryony_domain.ledger.refusals import Malformed
from bryony_service.base.codes import DOUBTFUL_HEADER, NO_HEADER, NOT_CSV, TOO_MANY_COLUMNS

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
MAX_COLUMNS = 1000
MAX_LINE = 100_000

# Headings, without case, accents, spaces or punctuation. A vague one counts only where no plain one is found.
_PLAIN = {
    "name": "name names fullname guestname playername displayname membername customername nom nombre nome naam navn namn",
    "first": "firstname givenname forename vorname prenom voornaam",
    "last": "lastname surname familyname nachname apellido apellidos cognome achternaam",
    "ref": "ref refs reference references refno refnr refnumber referenceno referencenumber refid referenceid guestref "
    "playerref externalid externalref referenz referencia riferimento",
    "buy_in": "buyin buyins buyinamount initialbuyin startingbuyin",
}
_VAGUE = {
    "name": "guest guests player players member attendee gast",
    "ref": "id guestid playerid memberid customerid memberno membernumber ticket ticketno ticketnumber",
    "buy_in": "amount coins chips startingchips startingcoins balance startingbalance openingbalance betrag montant importe",
}
_HEADINGS = {
    heading: (field, headings is _PLAIN)
    for headings in (_PLAIN, _VAGUE)
    for field, spellings in headings.items()
    for heading in spellings.split()
}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)
_ASIDE = re.compile(r"[(\[].*?[)\]]")
_INVISIBLE = re.compile("[\u200b\u2060]")


class Row(NamedTuple):
    number: int
    """As a spreadsheet would show it."""
    cells: list[str]


class Layout(NamedTuple):
    separator: str
    header: Row
    columns: dict[str, int]
    """By field: `name`, `first`, `last`, `ref` and `buy_in`."""


def without_separator_line(text: str) -> tuple[str, str]:
    """The text, and the separators that it may have. Excel takes `sep=;` in the first line as an order."""
    found = _SEPARATOR_LINE.match(text)
    return (text[found.end() :], found[1]) if found and found[1] not in '"\r\n ' else (text, SEPARATORS)


def read_rows(text: str, separator: str) -> Iterator[Row]:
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
                raise TOO_MANY_COLUMNS(f"Row {number} has more than {MAX_COLUMNS} columns.")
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


def find_layout(text: str, separators: str) -> Layout:
    """The header is the first of the rows near the top that name the most fields."""
    best: tuple[tuple[int, ...], str, Row] | None = None
    unreadable = None
    for separator in separators:
        try:
            for row in islice(read_rows(text, separator), HEADER_WITHIN):
                known = list(filter(None, map(_field, row.cells)))
                fields, plain = {field for field, _ in known}, {field for field, is_plain in known if is_plain}
                rank = (len(fields), len(plain), -row.number, len(row.cells))
                if fields & {"name", "first", "last"} and (best is None or rank > best[0]):
                    best = rank, separator, row
        except Malformed as error:
            unreadable = unreadable or error
    if best is None:
        first = text.lstrip()[:80].splitlines()
        raise unreadable or NO_HEADER(
            f"None of the first {HEADER_WITHIN} rows has the heading `name`; `ref` and `buy_in` may stand beside it. "
            + (f"The file begins {first[0]!r}." if first else "The file is empty."),
        )
    _, separator, header = best
    return Layout(separator, header, _columns(header))


def _field(heading: str) -> tuple[str, bool] | None:
    """The field that a heading stands for, and whether it does so plainly."""
    letters = unicodedata.normalize("NFKD", _ASIDE.sub("", heading[:100])).casefold()
    return _HEADINGS.get("".join(filter(str.isalnum, letters)))


def _columns(header: Row) -> dict[str, int]:
    found = [(known, column) for column, heading in enumerate(header.cells) if (known := _field(heading))]
    plain = {field for (field, is_plain), _ in found if is_plain}
    if plain >= {"first", "last"}:
        plain.add("name")
    columns: dict[str, int] = {}
    for (field, is_plain), column in found:
        if (is_plain or field not in plain) and columns.setdefault(field, column) != column:
            one, other = header.cells[columns[field]], header.cells[column]
            raise DOUBTFUL_HEADER(
                f"In row {header.number}, both {one[:60]!r} and {other[:60]!r} could be `{field}`. Rename one.",
            )
    if columns.keys() >= {"name", "first", "last"}:
        del columns["first"], columns["last"]
    return columns
