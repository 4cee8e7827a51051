"""The figures that follow a verdict, in plain words and columns."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby

from bryony_domain.edge.revenue import GameRow
from bryony_domain.house.currency import Currency
from bryony_service.audit.derivation import Derived

_DIFFERENCES_NAMED = 20


def differences(derived: Derived) -> Iterator[str]:
    for found in derived.against:
        for it in found.differences[:_DIFFERENCES_NAMED]:
            stated, true = map(_stated, (it.stated, it.derived))
            yield f"DOES NOT AGREE: for {it.of}, {found.file} has {it.figure} {stated}, and the log gives {true}."
        if (more := len(found.differences) - _DIFFERENCES_NAMED) > 0:
            yield f"      and {more:,} more, which --json lists"


def _stated(value: object) -> str:
    return "none" if value is None else b64encode(value).decode() if isinstance(value, bytes) else str(value)[:80]


def agreements(derived: Derived) -> Iterator[str]:
    for found in derived.against:
        if not found.differences:
            yield f"{found.file} agrees with the log in all of its {found.figures:,} figures."
        if found.outdated:
            yield f"{found.file} was true when it was made, but later events have changed the days that it covers."
        if found.later_counts:
            yield f"{found.file} does not show the latest count of the cash for {', '.join(found.later_counts)}."


def revenue(derived: Derived) -> Iterator[str]:
    if derived.revenue is None or not derived.revenue.days:
        return
    money = derived.money
    days = {month: list(rows) for month, rows in groupby(derived.revenue.days, lambda row: row.period[:7])}
    table = [("Period", "Game", "Win", "Expected", "Luck", "Declared")]
    for month in sorted({*days, *(row.period for row in derived.revenue.months)}):
        games = [row for row in derived.revenue.months if row.period == month]
        table += [_cells(row.period, row.game, [row], money) for row in (*days.get(month, ()), *games)]
        table.append(_cells(month, "all games", games, money))
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    yield ""
    yield f"The house's win{f', in {money.name}' if money.name else ''}. Luck leaves out what is only declared."
    for row in table:
        yield "  " + "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, "<<>>>>", widths, strict=True))


def _cells(period: str, game: str, rows: Sequence[GameRow], money: Currency) -> tuple[str, str, str, str, str, str]:
    def estimate(amount: Fraction | float) -> str:
        return money.write(round(amount)) if money.decimals else f"{float(amount):z,.1f}"

    win, declared = sum(row.win for row in rows), sum(row.declared_win for row in rows)
    expected, luck = sum(Fraction(row.expected_win) for row in rows), sum(row.luck for row in rows)
    return period, game, money.write(win), estimate(expected), estimate(luck), money.write(declared)


def sample(derived: Derived) -> Iterator[str]:
    if chosen := derived.sample:
        yield ""
        yield f"A sample of {len(chosen.rounds):,} of the {chosen.population:,} settled rounds, by the seed {chosen.seed!r}:"
        for it in chosen.rounds:
            yield f"  {it.round}  {it.day}  {it.game} at {it.table}, position {it.position}"
