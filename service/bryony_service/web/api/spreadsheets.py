"""Answers as CSV."""

from collections.abc import Iterable, Sequence
from datetime import date
from fractions import Fraction
from typing import Any

import msgspec

from bryony_domain.audit.statements import Movement, itemise
from bryony_service.base.pacing import paced
from bryony_service.reports.spreadsheet import csv_file, csv_lines, write_csv
from bryony_service.usecases.significant_events import SignificantEvent
from bryony_service.usecases.statements import Statement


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


def of_statement(statement: Statement) -> bytes:
    # As a JSON string, because a line of the note may begin with a plus sign, which a spreadsheet must be kept from.
    checkpoint = msgspec.json.encode(statement.checkpoint).decode()
    closing = "Carried forward: more movements follow" if statement.more else "Closing balance"
    rows = [
        {"cause": "Opening balance", "balance": statement.opening_balance},
        *(
            msgspec.structs.asdict(line) | {"items": "; ".join(map(itemise, line.items))}
            for line in statement.movements
        ),
        {"cause": closing, "balance": statement.closing_balance, "key": statement.key, "checkpoint": checkpoint},
    ]
    columns = (*Movement.__struct_fields__, "key", "checkpoint")
    return write_csv(columns, ([row.get(column) for column in columns] for row in rows))


def of_significant_events(events: Iterable[SignificantEvent]) -> bytes:
    return of_structs(SignificantEvent, events)


def of_structs(kind: type[msgspec.Struct], rows: Iterable[msgspec.Struct]) -> bytes:
    return write_csv(kind.__struct_fields__, ([*map(_cell, msgspec.structs.astuple(row))] for row in rows))


def _cell(value: Any) -> Any:
    return value if value is None or isinstance(value, str | int | date) else msgspec.json.encode(value).decode()
