"""CSV that is safe to open in a spreadsheet: text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

# Where a cell could begin and a formula with it. A spreadsheet set to another separator splits cells that we quoted.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"'\ufeff\u200b]*[=+\-@＝＋－＠])|^(?=[\t\r\n])")
# 10/37 would be read as a date.
_FRACTION = re.compile(r"\d+/\d+")


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    return csv_file(csv_lines([columns]) + csv_lines(rows))


def csv_file(lines: str) -> bytes:
    """Excel misreads UTF-8 that has no byte-order mark, so one is put wherever it makes a difference."""
    return lines.encode("utf-8" if lines.isascii() else "utf-8-sig")


def csv_lines(rows: Iterable[Sequence[object]]) -> str:
    lines = io.StringIO()
    csv.writer(lines).writerows([_cell(value) for value in row] for row in rows)
    return lines.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None or isinstance(value, int | float):
        return value
    text = " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    return "'" + text if _FRACTION.fullmatch(text) else _FORMULA.sub(r"\1'", text)
