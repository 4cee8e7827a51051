"""The house-edge accounts: sums in `edge`, and the monitors behind the alerts in `watches`."""

from collections.abc import Collection, Sequence
from typing import Any, ClassVar

import msgspec

from bryony_domain.core.books import HOUSE
from bryony_domain.core.events import Event, Fact
from bryony_domain.edge.monitors import MONITORS, DayMonitor, HouseMonitor, Monitor
from bryony_domain.edge.projection import FOLLOWED, EdgeProjection, Line, Subject, subjects
from bryony_domain.edge.tally import Tally
from bryony_domain.house.day import DayClosed
from bryony_domain.house.founding import HouseOpened
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection
from bryony_service.postgres.guarded import as_columns
from bryony_service.projections.interface import Projection, Rows, stored_states
from bryony_service.projections.slices import Slice


class Edge(EdgeProjection, Projection):
    follows: ClassVar[Collection[str]] = FOLLOWED
    tables: ClassVar[Sequence[str]] = ("edge", "watches")
    # The numbers go as text, which is several times quicker to send than decimals.
    writes: ClassVar[Sequence[str]] = (
        """INSERT INTO edge (house, generation, grouping, day, "table", key, circle, scale, game,
                             rounds, turnover, house_win, rake, expected, variance, net)
           SELECT $1, $2, new.* FROM guard, unnest(
               $?::text[], $?::text[], $?::text[], $?::text[], $?::text[], $?::bigint[], $?::text[], $?::text[]::bigint[],
               $?::text[]::numeric[], $?::text[]::numeric[], $?::text[]::numeric[], $?::text[]::numeric[],
               $?::text[]::numeric[], $?::text[]::numeric[]) new
           ON CONFLICT (house, generation, grouping, day, "table", key, circle, scale) DO UPDATE SET
               rounds = edge.rounds + excluded.rounds, turnover = edge.turnover + excluded.turnover,
               house_win = edge.house_win + excluded.house_win, rake = edge.rake + excluded.rake,
               expected = edge.expected + excluded.expected, variance = edge.variance + excluded.variance,
               net = edge.net + excluded.net""",
        """INSERT INTO watches (house, generation, kind, id, raised, state)
           SELECT $1, $2, new.* FROM guard, unnest($?::text[], $?::text[], $?::bool[], $?::text[]) new
           ON CONFLICT (house, generation, kind, id) DO UPDATE SET raised = excluded.raised, state = excluded.state""",
    )

    def __init__(self) -> None:
        super().__init__()
        self._stored: dict[Subject, str] = {}
        self._declared: dict[tuple[str, str, str, str | None, bool, int], tuple[int, int, int]] = {}

    def declare(
        self,
        game: str,
        table: str,
        day: str,
        player: str | None = None,
        house: bool = False,
        *,
        rounds: int = 0,
        turnover: int = 0,
        edge: int = 0,
        win: int = 0,
    ) -> None:
        """A player's many debits in a slice are added up first, and entered in each grouping once."""
        key = game, table, day, player, house, edge
        before = self._declared.get(key, (0, 0, 0))
        self._declared[key] = before[0] + rounds, before[1] + turnover, before[2] + win

    async def follow_slice(self, slice: Slice) -> None:
        await super().follow_slice(slice)
        async for key, (rounds, turnover, win) in paced(self._declared.items()):
            super().declare(*key[:5], rounds=rounds, turnover=turnover, edge=key[5], win=win)
        self._declared = {}

    async def resume(self, connection: Connection, house: str, generation: int, slice: Slice) -> None:
        wanted = {(HouseMonitor.kind, HOUSE)} | {
            subject async for event in paced(slice.events) for subject in subjects(event)
        }
        self._stored = await stored_states(connection, "watches", house, generation, wanted)
        if state := self._stored.get((HouseMonitor.kind, HOUSE)):
            open_day = DayMonitor.kind, msgspec.json.decode(state, type=HouseMonitor).day
            self._stored |= await stored_states(connection, "watches", house, generation, [open_day])
        self.monitors = {
            subject: read_monitor(subject[0], state) async for subject, state in paced(self._stored.items())
        }

    async def _sums_with_months(self) -> list[tuple[Line, Tally]]:
        """So that a report of years need not add up their days."""
        months = EdgeProjection()
        async for line, tally in paced(self.sums.items()):
            if line.grouping == "table":
                months.add(Line("month", first_of_month(line.day), *line[2:]), tally)
        return [*self.sums.items(), *months.sums.items()]

    async def arguments(self) -> list[Any]:
        sums = [(*line, *map(str, tally)) async for line, tally in paced(await self._sums_with_months())]
        monitors = [
            (*subject, monitor.raised, state)
            async for subject, monitor in paced(self.monitors.items())
            if (state := monitor_text(monitor)) != self._stored.get(subject)
        ]
        return [*as_columns(sums, 14), *as_columns(monitors, 4)]

    async def rows(self) -> Rows:
        return {
            "edge row": {
                line: " ".join(map(str, tally)) async for line, tally in paced(await self._sums_with_months())
            },
            "monitor": {key: (one.raised, monitor_text(one)) async for key, one in paced(self.monitors.items())},
        }

    async def stored(self, connection: Connection, house: str, generation: int) -> Rows:
        sums = await connection.fetch(
            """SELECT grouping, day, "table", key, circle, scale, game,
                      concat_ws(' ', rounds, turnover, house_win, rake, expected, variance, net)
               FROM edge WHERE house = $1 AND generation = $2""",
            house,
            generation,
        )
        monitors = await connection.fetch(
            "SELECT kind, id, raised, state FROM watches WHERE house = $1 AND generation = $2", house, generation
        )
        return {
            "edge row": {tuple(row[:-1]): row[-1] async for row in paced(sums)},
            "monitor": {(kind, id): (raised, state) async for kind, id, raised, state in paced(monitors)},
        }


def first_of_month(day: str) -> str:
    """A month goes by its first date, so that it compares with days."""
    return f"{day[:7]}-01"


async def open_day(connection: Connection, house: str, generation: int) -> str:
    """The gaming day in which the projections stand."""
    stored = await stored_states(connection, "watches", house, generation, [(HouseMonitor.kind, HOUSE)])
    return next((msgspec.json.decode(state, type=HouseMonitor).day for state in stored.values()), "")


def day_after(event: Event[Fact], day: str) -> str:
    data = event.data
    return data.next_day if isinstance(data, DayClosed) else data.day if isinstance(data, HouseOpened) else day


def read_monitor(kind: str, state: str) -> Monitor:
    return msgspec.json.decode(state, type=MONITORS[kind])


def monitor_text(monitor: Monitor) -> str:
    return msgspec.json.encode(monitor).decode()
