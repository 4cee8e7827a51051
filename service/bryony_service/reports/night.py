"""The reports of a night: the house's own, its run of luck, and the players' standings."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, astuple

from bryony_domain.edge.figures import EdgeFigures, Sum, figures, total
from bryony_domain.edge.monitors import DayMonitor, Takings
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection
from bryony_service.projections.cursors import Cursor
from bryony_service.projections.edge import read_monitor
from bryony_service.reports.edge import Scope, groups

Circle = Literal["guests", "house"]


class HouseRow(EdgeFigures, frozen=True):
    day: str | None
    """Null in a total."""
    players: Circle
    drop: int
    """Buy-ins. Like `cash_outs` and `gifts`, it is net of reversals."""
    cash_outs: int
    gifts: int
    hold: float | None
    """The house's win over the drop, with that at counted tables."""
    table_drop: int


async def house_rows(
    connection: Connection, house: str, cursor: Cursor, first_day: str | None, end_day: str | None
) -> tuple[list[HouseRow], list[HouseRow]]:
    """A row a day for the guests and, if they did anything, one for the house players; then the total of each."""
    stored = await connection.fetch(
        """SELECT id, state FROM watches
           WHERE house = $1 AND generation = $2 AND kind = $3 AND id >= coalesce($4, '') AND id < coalesce($5, '~')""",
        house,
        cursor.generation,
        DayMonitor.kind,
        first_day,
        end_day,
    )
    days = {day: read_monitor(DayMonitor.kind, state) async for day, state in paced(stored)}
    rows, totals = [], []
    circles: tuple[Circle, ...] = ("guests", "house")
    for circle in circles:
        scope = Scope(circle, first_day=first_day, end_day=end_day)
        play = {group.id: group.sum for group in await groups(connection, house, cursor, "day", scope)}
        takings: dict[str, Takings] = {day: getattr(monitor, circle) for day, monitor in days.items()}
        rows += [
            _house_row(day, circle, play.get(day) or total([]), taken)
            async for day, taken in paced(takings.items())
            if circle == "guests" or day in play or taken != Takings()
        ]
        in_all = Takings(*map(sum, zip(*map(astuple, takings.values()), strict=True)))
        totals.append(_house_row(None, circle, total(play.values()), in_all))
    return sorted(rows, key=lambda row: (row.day, row.players)), totals


def _house_row(day: str | None, circle: Circle, play: Sum, taken: Takings) -> HouseRow:
    dropped = taken.drop + taken.table_drop
    hold = play.tally.house_win / dropped if dropped > 0 else None
    figured = astuple(figures(play))
    return HouseRow(  # type: ignore[misc]
        *figured, day=day, players=circle, hold=hold, **asdict(taken)
    )


class LuckPoint(Struct, frozen=True):
    """The night so far, up to the end of the stretch of rounds that began `at`."""

    at: str
    rounds: int
    turnover: int
    house_win: int
    expected_win: float
    band: float | None
    """Fair play keeps `house_win` within this of `expected_win` at about 95 points in 100."""


async def luck_points(connection: Connection, house: str, cursor: Cursor, scope: Scope) -> list[LuckPoint]:
    points, so_far = [], total([])
    async for stretch in paced(await groups(connection, house, cursor, "stretch", scope)):
        so_far = total([so_far, stretch.sum])
        tally = so_far.tally
        points.append(
            LuckPoint(stretch.id, tally.rounds, tally.turnover, tally.house_win, so_far.expected, so_far.band)
        )
    return points


class Standing(Struct, frozen=True):
    rank: int
    """Players with the same `net` share one."""
    player: str
    name: str | None
    net: int
    """Won at the tables. Buy-ins, gifts and top-ups count for nothing."""
    rounds: int
    turnover: int


async def standings(
    connection: Connection, house: str, cursor: Cursor, scope: Scope, after: str | None, limit: int, only: str | None
) -> list[Standing]:
    """`scope` must name both its first day and its end."""
    rows = await connection.fetch(
        """WITH ranked AS (
               SELECT key AS player, sum(net) AS net, sum(rounds) AS rounds, sum(turnover) AS turnover,
                      rank() OVER (ORDER BY sum(net) DESC), row_number() OVER (ORDER BY sum(net) DESC, key) AS place
               FROM edge
               WHERE house = $1 AND generation = $2 AND grouping = 'player' AND $3 IN ('all', circle)
                 AND ($4::text IS NULL OR game = $4) AND ($5::text IS NULL OR "table" = $5) AND day >= $6 AND day < $7
                 AND game <> 'counted'
               GROUP BY key HAVING sum(rounds) <> 0 OR sum(net) <> 0
           )
           SELECT rank, player, (SELECT name FROM people WHERE house = $1 AND player = ranked.player), net, rounds, turnover
           FROM ranked WHERE ($8::text IS NULL OR place > (SELECT place FROM ranked WHERE player = $8))
             AND ($10::text IS NULL OR player = $10)
           ORDER BY place LIMIT $9""",
        house,
        cursor.generation,
        *scope,
        after,
        limit,
        only,
    )
    return [Standing(rank, player, name, *map(int, sums)) async for rank, player, name, *sums in paced(rows)]
