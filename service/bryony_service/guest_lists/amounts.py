"""Whole coins, however a spreadsheet has dressed them."""

import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import Literal

from bryony_domain.ledger.accounts import MAX_AMOUNT

DecimalMark = Literal["point", "comma"]

_UNIT = r"(?:[A-Z]{0,3}\$|[€£¥₹₩₪₺₱฿₫₦₴]|(?-i:[A-Z]{3})|EUR|USD|GBP|CHF|RM|Rp|zł|Kč|Ft|kr\.?|coins?|chips?)"
_DRESSING = re.compile(rf"^'?\+? ?{_UNIT}? ?| ?{_UNIT}$|[.,][-–]$", re.IGNORECASE)
_NEGATIVE = re.compile(r"^\D{0,4}[-−–(]\D{0,4}\d|\d ?-$")
_LONGEST = 40


def _number(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group} '’_]\d{{3}})+|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return re.compile(rf"(?P<whole>\d+|{grouped})(?:{decimal}(?P<part>\d*))?(?P<power>[eE]\+?\d\d?)?", re.ASCII)


_NUMBERS: dict[DecimalMark, re.Pattern[str]] = {"point": _number(r"\.", ","), "comma": _number(",", r"\.")}


def _readings(cell: str) -> dict[DecimalMark, Decimal]:
    if len(cell) > _LONGEST:
        return {}
    bare = _DRESSING.sub("", unicodedata.normalize("NFKC", cell))
    return {
        mark: Decimal(f"{re.sub(r'[^0-9]', '', found['whole'])}.{found['part'] or 0}{found['power'] or ''}")
        for mark, number in _NUMBERS.items()
        if (found := number.fullmatch(bare))
    }


def decimal_marks(cells: Iterable[str]) -> set[DecimalMark]:
    """The marks that a column gives away, by amounts such as 1200,00 that can be read only one way."""
    readings = (_readings(cell) for cell in set(cells) if not cell.isdigit())
    return {next(iter(reading)) for reading in readings if len(reading) == 1}


def read_coins(cell: str, mark: DecimalMark | None, places: int = 0) -> int:
    """Raises `ValueError` with the end of a sentence about the cell. With two `places`, 12.50 is 1250."""
    readings = _readings(cell)
    if not readings:
        raise ValueError("is below zero" if _NEGATIVE.search(cell) else "is not a number of coins")
    values = set(readings.values())
    if len(values) > 1 and mark is None:
        low, high = (f"{value.normalize():f}" for value in sorted(values))
        raise ValueError(f"could be {low} or {high}: write it without the mark, or set `decimal` to point or comma")
    value = (readings[mark] if mark in readings else values.pop()).scaleb(places)
    if value > MAX_AMOUNT:
        raise ValueError(f"is more than the {MAX_AMOUNT // 10**places} that one buy-in may be")
    if value != int(value):
        raise ValueError(f"has more than {places} decimals" if places else "is not a whole number of coins")
    return int(value)
