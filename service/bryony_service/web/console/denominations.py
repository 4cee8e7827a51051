"""Counting cash note by note and coin by coin."""

from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_service.web.console.amounts import Money
from bryony_service.web.console.forms import Fields

_IN_CENTS = {
    "USD": (10_000, 5_000, 2_000, 1_000, 500, 100, 25, 10, 5, 1),
    "CAD": (10_000, 5_000, 2_000, 1_000, 500, 200, 100, 25, 10, 5),
    "GBP": (5_000, 2_000, 1_000, 500, 200, 100, 50, 20, 10, 5, 2, 1),
}
_MOST = 15


def denominations(money: Money) -> tuple[int, ...]:
    """The greatest first. Most currencies step by 1, 2 and 5."""
    if money.decimals == 2 and money.name in _IN_CENTS:
        return _IN_CENTS[money.name]
    steps = [step * 10**power for power in range(max(money.decimals + 3, 4)) for step in (1, 2, 5)]
    return tuple(reversed(steps))[:_MOST]


def read_count(form: Fields) -> tuple[int, str | None]:
    """The cash that a form adds up to, and a note of how, with whatever the counter wrote."""
    money, total, parts = form.money, 0, []
    for worth in denominations(money):
        if form.text(f"pieces.{worth}"):
            pieces = form.number(f"pieces.{worth}", f"The number of {money.write(worth)}s")
            total += _not_negative(pieces) * worth
            parts.append(f"{pieces:,} × {money.write(worth)}")
    if (rest := form.optional_amount("rest", "The rest")) is None and not parts:
        raise INVALID_REQUEST("Enter what you counted. For no cash at all, enter 0.")
    if rest and parts:
        parts.append(f"and {money.write(rest)}")
    return total + _not_negative(rest or 0), ". ".join(filter(None, [", ".join(parts), form.text("note")])) or None


def _not_negative(count: int) -> int:
    if count < 0:
        raise INVALID_REQUEST("Nothing in a count can be below zero.")
    return count
