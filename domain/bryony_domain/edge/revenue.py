"""What each table won on each gaming day, as the edge reports have it, without their monitors or their finer rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from bryony_domain.core.books import HOUSE
from bryony_domain.core.events import Event, Fact
from bryony_domain.edge.figures import Sum, figures, total
from bryony_domain.edge.monitors import HouseMonitor
from bryony_domain.edge.projection import EdgeProjection, Line
from bryony_domain.edge.tally import Tally, tally
from bryony_domain.games.catalogue import find_game
from bryony_domain.house.reversals import Reversed
from bryony_domain.tables.correction_events import RoundResettled
from bryony_domain.tables.counted import TableCounted
from bryony_domain.tables.round_events import RoundSettled


class TableDay(NamedTuple):
    day: str
    table: str
    game: str
    sum: Sum
    drop: int


class GameRow(Struct, frozen=True):
    period: str
    """A gaming day, or a month such as `2026-12`."""
    game: str
    rounds: int
    turnover: int
    win: int
    declared_win: int
    expected_win: str
    """An exact fraction."""
    luck: float


class GameRevenue(Struct, frozen=True):
    days: list[GameRow] = []
    months: list[GameRow] = []


def month_of(day: str) -> str:
    return day[:7]


class RevenueProjection(EdgeProjection):
    """A correction counts on the day that it is made, and a late count on the day that it names."""

    def __init__(self) -> None:
        super().__init__()
        self._drops: Counter[tuple[str, str]] = Counter()
        self._last: tuple[RoundSettled, Sum] | None = None

    @property
    def day(self) -> str:
        """The open one."""
        return self.monitor(HouseMonitor, HOUSE).day

    def follow(self, event: Event[Fact]) -> None:
        data: Any = event.data
        if event.round is None:
            super().follow(event)
            counted, sign = (data.restated(), -1) if isinstance(data, Reversed) else (data, 1)
            if isinstance(counted, TableCounted) and counted.day:
                self._drops[counted.day, event.stream] += sign * (counted.drop or 0)
        elif type(data) is RoundSettled:
            self._book(event.stream, data.day, data, 1)
        elif type(data) is RoundResettled:
            for settled, sign in ((data.struck, -1), (data.entered, 1)):
                if settled is not None:
                    self._book(event.stream, data.day, settled, sign)

    def of_round(self, settled: RoundSettled) -> Sum:
        """It is costly, and whoever follows the same event will ask again."""
        if self._last is None or self._last[0] is not settled:
            game = find_game(settled.game, settled.version)
            items = [item for result in settled.results for item in result.items]
            self._last = settled, Sum(game.scale, tally(game, msgspec.convert(settled.options, game.options), items))
        return self._last[1]

    def _book(self, table: str, day: str, settled: RoundSettled, sign: int) -> None:
        whole = self.of_round(settled)
        line = Line("table", day, table, "", "", whole.scale, settled.game)
        self.add(line, Tally._make([sign * figure for figure in whole.exact]))

    def add(self, line: Line, tally: Tally) -> None:
        if line.grouping == "table":
            super().add(line, tally)

    def table_days(self) -> list[TableDay]:
        sums = self._grouped(lambda line: (line.day, line.table, line.game))
        return [TableDay(day, table, game, sum, self._drops[day, table]) for (day, table, game), sum in sums]

    def by_game(self) -> GameRevenue:
        days = self._grouped(lambda line: (line.day, line.game))
        months = self._grouped(lambda line: (month_of(line.day), line.game))
        return GameRevenue(*([_row(*key, sum=sum) for key, sum in rows if any(sum.tally)] for rows in (days, months)))

    def _grouped(self, key: Callable[[Line], tuple[str, ...]]) -> Iterator[tuple[tuple[str, ...], Sum]]:
        groups: defaultdict[tuple[str, ...], list[Sum]] = defaultdict(list)
        for line, sums in self.sums.items():
            groups[key(line)].append(Sum.of_game(line.game, line.scale, sums))
        return ((group, total(groups[group])) for group in sorted(groups))


def _row(period: str, game: str, *, sum: Sum) -> GameRow:
    it = figures(sum)
    return GameRow(period, game, it.rounds, it.turnover, it.house_win, it.declared_win, it.expected_win, it.luck)
