"""What a cashier should look at in a list that could be read: it may not mean what it says."""

import re
from collections.abc import Collection, Mapping
from typing import Literal

from msgspec import Struct

from bryony_service.base.names import fold
from bryony_service.guest_lists.columns import Columns
from bryony_service.guest_lists.headings import Certainty, meaning_of
from bryony_service.guest_lists.layout import Grid
from bryony_service.guest_lists.text import is_unicode

NAMES_SHOWN = 20

_NOT_COMING = re.compile(
    r"(no|not (attending|going|coming)|declined|cancell?ed|refunded|void(ed)?|deleted|rejected|denied|expired"
    r"|transferred|wait(ing)?[ _-]?list(ed)?|regrets|sorry|cant|nein|abgesagt|storniert|non|annulee?|nee)(\b|_)"
)


class ListWarning(Struct, frozen=True, omit_defaults=True):
    code: Literal[
        "not_unicode", "amount_as_buy_in", "blank_buy_in", "not_attending", "other_sheets", "seen_before", "namesake"
    ]
    detail: str
    rows: list[int] = []


def absent_rows(table: Grid) -> frozenset[int]:
    meanings = map(meaning_of, table.header.cells)
    statuses = [at for at, meaning in enumerate(meanings) if meaning and meaning.field == "status"]
    return frozenset(row.number for at in statuses for row in table.rows if _NOT_COMING.match(fold(row.cell(at))))


def about_guests(names: Mapping[int, str], rows: Collection[int]) -> str:
    shown = ", ".join(names[row] for row in sorted(rows)[:NAMES_SHOWN])
    return shown + (f" and {len(rows) - NAMES_SHOWN} more" if len(rows) > NAMES_SHOWN else "")


def warnings_about(
    table: Grid, columns: Columns, names: Mapping[int, str], assumed_coins: int, absent: Collection[int]
) -> list[ListWarning]:
    """`names` are by row. `assumed_coins` is what the buy-ins come to, if nobody chose their column."""
    warnings = []
    if not is_unicode(table.encoding):
        accented = [row for row, name in names.items() if not name.isascii()]
        check = f"Check these names: {about_guests(names, accented)}." if accented else "No name has an accent."
        detail = f"This file is not Unicode, and was read as {table.encoding}. {check}"
        warnings.append(ListWarning("not_unicode", f"{detail} If that is wrong, give another `encoding`.", accented))
    heading = table.header.cell(columns.get("buy_in"))
    if assumed_coins and (meaning := meaning_of(heading)) and meaning.certainty != Certainty.PLAIN:
        detail = (
            f"The column {heading[:60]!r} was read as the buy-in. If it is a ticket's price, choose no buy-in column."
        )
        warnings.append(ListWarning("amount_as_buy_in", detail))
    # calamine gives an error, and a formula that was never calculated, as an empty cell.
    guests = [row for row in table.rows if row.number in names] if table.sheets and "buy_in" in columns else []
    if rows := [row.number for row in guests if not row.cell(columns["buy_in"])]:
        detail = "These get no buy-in, because their cell is empty, or holds an error or a formula with no result"
        warnings.append(ListWarning("blank_buy_in", f"{detail}: {about_guests(names, rows)}.", rows))
    if rows := sorted(names.keys() & absent):
        detail = f"By the list, these have declined, cancelled or have no place: {about_guests(names, rows)}."
        warnings.append(ListWarning("not_attending", detail, rows))
    if len(table.sheets) > 1:
        warnings.append(ListWarning("other_sheets", f"Of {len(table.sheets)} sheets, only {table.sheet!r} was read."))
    return warnings
