"""The revenue report: each table's drop, win and hold by date, and for the month and the year to date."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, timedelta
from fractions import Fraction
from typing import Literal

from msgspec import Struct

from bryony_domain.edge.figures import Sum, total
from bryony_domain.tables.counted import CountedKind
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection
from bryony_service.projections import ledger
from bryony_service.projections.cursors import Cursor
from bryony_service.projections.edge import first_of_month
from bryony_service.reports.edge import Scope, groups
from bryony_service.reports.spreadsheet import write_csv

Period = Literal["day", "month", "year"]


class RevenueRow(Struct):
    period: Period
    first_day: str
    last_day: str
    """Both dates are included, with all their parts."""
    table: str | None
    """Null in a total, as are `name` and `game`."""
    name: str | None
    game: str | None
    drop: int
    """The cash in a counted table's box. Other tables have none."""
    turnover: int
    win: int
    hold: float | None
    """Counted tables' win over their drop."""
    expected_win: str
    """An exact fraction, such as `10/37`."""


class Revenue(Struct):
    position: int
    first_day: str
    last_day: str
    rows: list[RevenueRow]
    totals: list[RevenueRow]
    """Of the whole house. A report of one table has none."""


class _Period:
    """What each table made between two dates."""

    def __init__(self) -> None:
        self.plays: defaultdict[str, list[Sum]] = defaultdict(list)
        self.drops: Counter[str] = Counter()
        self.games: dict[str, str] = {}

    def add(self, table: str, game: str, play: Iterable[Sum] = (), drop: int = 0) -> None:
        self.games[table] = game
        self.plays[table] += play
        self.drops[table] += drop

    def row(self, title: tuple[Period, str, str], table: str | None) -> RevenueRow:
        tables = [table] if table else self.games
        play, drop = total(each for id in tables for each in self.plays[id]), sum(self.drops[id] for id in tables)
        tally, hold = play.tally, play.counted.house_win / drop if drop > 0 else None
        expected, game = str(Fraction(tally.expected, play.scale)), self.games[table] if table else None
        return RevenueRow(*title, table, None, game, drop, tally.turnover, tally.house_win, hold, expected)


async def revenue(
    connection: Connection, house: str, cursor: Cursor, first: str, last: str, table: str | None
) -> Revenue:
    """Its rows lack their tables' names."""
    month, year = first_of_month(last), f"{last[:4]}-01-01"
    end = str(date.fromisoformat(last) + timedelta(1))
    days: defaultdict[str, _Period] = defaultdict(_Period)
    of_month, of_year = _Period(), _Period()

    def periods(day: str) -> list[_Period]:
        return ([days[day]] if day >= first else []) + ([of_month, of_year] if day >= month else [])

    scope = Scope(table=table, first_day=min(first, month), end_day=end)
    async for group in paced(await groups(connection, house, cursor, "date and table", scope)):
        day, id = group.id.split()
        for period in periods(day):
            period.add(id, group.game, [group.sum])
    for group in await groups(connection, house, cursor, "table", Scope(table=table, first_day=year, end_day=month)):
        of_year.add(group.id, group.game, [group.sum])
    for monthly, span in ((False, (min(first, month), end)), (True, (year, month))):
        for day, id, drop in await ledger.sums(connection, house, cursor.generation, ledger.DROP, *span, monthly):
            for period in () if table not in (None, id) else [of_year] if monthly else periods(day):
                period.add(id, CountedKind.id, drop=drop)

    titled: dict[tuple[Period, str, str], _Period] = {("day", day, day): days[day] for day in sorted(days)}
    titled |= {("month", month, last): of_month, ("year", year, last): of_year}
    lines = [(period, title, id) for title, period in titled.items() for id in sorted(period.games)]
    rows = [period.row(title, id) async for period, title, id in paced(lines)]
    rows = [row for row in rows if (row.drop, row.turnover, row.win, row.expected_win) != (0, 0, 0, "0")]
    totals = [] if table else [period.row(title, None) async for title, period in paced(titled.items())]
    return Revenue(cursor.position, first, last, rows, totals)


def name_tables(report: Revenue, names: Mapping[str, str | None]) -> Revenue:
    for row in report.rows:
        row.name = names.get(row.table or "")
    return report


def as_csv(report: Revenue) -> bytes:
    columns = RevenueRow.__struct_fields__
    rows = ([report.position, *(getattr(row, name) for name in columns)] for row in (*report.rows, *report.totals))
    return write_csv(("position", *columns), rows)
