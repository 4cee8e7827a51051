"""Searching the log."""

from difflib import get_close_matches
from typing import Literal

from msgspec import Raw, Struct, field

from bryony_domain.core.events import EVENT_TYPES
from bryony_domain.house.roles import AUDITORS, WITNESSES
from bryony_service.postgres.database import Connection
from bryony_service.projections.cursors import snapshot
from bryony_service.reports.rounds import EndedRound, find_rounds
from bryony_service.store.log import Horizon, find_events, positions_between
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Format, Id, Period, Position
from bryony_service.usecases.reporting import Day, DayOrRange, catch_up, days_in_log, require_day

MAX_TYPES = 50


class LogPage(Period, frozen=True, kw_only=True):
    order: Literal["oldest", "newest"] = "oldest"
    after: Position = 0

    async def span(self, connection: Connection, house: str, size: int) -> tuple[int, int]:
        """The positions after which, and through which, the page is to be found."""
        if self.order == "oldest":
            return await positions_between(connection, house, size, self.after, self.start, self.end)
        after, through = await positions_between(connection, house, size, 0, self.start, self.end)
        return after, min(through, self.after - 1) if self.after else through


class DayPagedLog(LogPage, frozen=True, kw_only=True):
    day: Day | None = None
    """One gaming day. A date takes in all its parts."""
    from_day: Day | None = None
    to_day: Day | None = None
    """The first gaming day that is left out."""
    format: Format = "json"

    def __post_init__(self) -> None:
        require_day("from_day", self.from_day)
        require_day("to_day", self.to_day)
        self._days()

    def _days(self) -> DayOrRange:
        return DayOrRange(day=self.day, first_day=self.from_day, end_day=self.to_day)

    async def span_of_days(self, call: Call, size: int) -> tuple[int, int]:
        """As `span`, and within the gaming days too."""
        asked = self.day or self.from_day or self.to_day
        first, last = (await days_in_log(call, self._days())).span if asked else (0, size)
        after, through = await call.house.query(self.span, size)
        return max(after, first), min(through, last)


class EventQuery(DayPagedLog, frozen=True):
    player: Id | None = None
    table: Id | None = None
    round: Id | None = None
    type: str | None = None
    """One type of event, or several with commas between."""
    actor: Id | None = None

    @property
    def types(self) -> list[str]:
        return list(dict.fromkeys(name.strip() for name in self.type.split(","))) if self.type is not None else []

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.types) > MAX_TYPES:
            raise ValueError(f"`type` can name at most {MAX_TYPES} types")


class Events(Struct, omit_defaults=True):
    events: list[Raw]
    warnings: list[str] = field(default_factory=list)
    """Each `type` that was asked for and does not exist. Left out if there is none."""


def _no_such_type(name: str) -> str:
    near = get_close_matches(name[:64], EVENT_TYPES, 1)
    return f"No type of event is called {name[:64]!a}." + (f" Did you mean {near[0]}?" if near else "")


@usecase(by=AUDITORS | WITNESSES)
async def list_events(call: Call, query: EventQuery) -> Events:
    """The log, in order. An event that holds a secret of a live round is withheld, and until then has no `type`.

    With `order=newest`, `after` goes on to older events.
    """
    house, horizon = call.house.name, await call.read(Horizon.of)
    span, newest = await query.span_of_days(call, horizon.size), query.order == "newest"
    known: list[str | None] = [type for type in query.types if type in EVENT_TYPES] if query.types else [None]
    found = []
    async with call.house.database.reading() as connection:
        for type in known:
            found += await find_events(
                connection,
                house,
                *span,
                query.limit,
                player=query.player,
                stream=query.table,
                round=query.round,
                type=type,
                actor=query.actor,
                # Which move a player made face down may be the very secret.
                no_secrets_of=list(horizon.live.values()) if type else None,
                newest=newest,
            )
    page = sorted(found, reverse=newest)[: query.limit]
    warnings = [_no_such_type(type) for type in query.types if type not in EVENT_TYPES]
    return Events([Raw(horizon.show(event)) for event in page], warnings)


class RoundQuery(DayPagedLog, frozen=True):
    table: Id | None = None
    player: Id | None = None
    min_win: Position = 0
    """Only rounds in which somebody, or the `player`, came out at least so far ahead."""
    min_position: Position | None = None


class EndedRounds(Struct):
    position: int
    rounds: list[EndedRound]


@usecase(by=AUDITORS)
async def list_rounds(call: Call, query: RoundQuery) -> EndedRounds:
    """The rounds that anyone entered and that have ended, as corrected. `after` is a round's `position`."""
    await catch_up(call, query.min_position)
    span = await query.span_of_days(call, await call.log_size())
    async with snapshot(call.house.database, call.house.name) as (connection, cursor):
        found = await find_rounds(
            connection,
            call.house.name,
            cursor,
            span,
            query.limit,
            newest=query.order == "newest",
            table=query.table,
            player=query.player,
            min_win=query.min_win,
        )
    return EndedRounds(cursor.position, found)
