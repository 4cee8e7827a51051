"""CSV that is safe to open in a spreadsheet: text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from bryony_service.base.pacing import paced

# Where a cell could begin and a formula with it. A spreadsheet set to another separator splits cells that we quoted.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"'\ufeff\u200b]*[=+\-@＝＋－＠])|^(?=[\t\r\n])")
# 10/37 would be read as a date.
_FRACTION = re.compile(r"\d+/\d+")


def write_csv(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    return csv_file(csv_lines([columns]) + csv_lines(rows))


async def of_report(columns: Sequence[str], rows: Iterable[Any]) -> bytes:
    """A spreadsheet cannot add up fractions, so it gets them as decimals, and exactly in columns of their own."""
    # A row without a variance has its expected win as a decimal already.
    fractions = ("expected_win", "variance") if "variance" in columns else ()

    def cells(row: Any) -> list[object]:
        values = {column: getattr(row, column) for column in columns}
        decimals = {column: float(Fraction(values[column])) for column in fractions}
        return [*(values | decimals).values(), *(values[column] for column in fractions)]

    lines = [csv_lines([[*columns, *(f"exact_{column}" for column in fractions)]])]
    lines += [csv_lines([cells(row)]) async for row in paced(rows)]
    return csv_file("".join(lines))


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
