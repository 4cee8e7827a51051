"""What reports share: their queries, and the wait for the projections."""

import asyncio
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from datetime import date
from typing import Annotated, NamedTuple

from msgspec import Meta, field

from bryony_domain.core.books import Books
from bryony_domain.house.day import night_span
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.tables.table import Table
from bryony_service.base.codes import POSITION_BEYOND_LOG, REPORT_BEHIND, REPORT_HAS_TOO_MANY_ROWS
from bryony_service.postgres.database import Connection
from bryony_service.reports.edge import Players, Scope
from bryony_service.store import searches
from bryony_service.usecases.call import Call
from bryony_service.usecases.fields import Format, Id, Position, Strict

WAIT_SECONDS = 5
GRACE_SECONDS = 0.5
"""How long a report waits to be up to date when nobody has asked it to be."""
MAX_ROWS = 100_000

# For the OpenAPI document alone: `require_day` has the last word, and better words.
_DAY = r"^[1-9][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|[12][0-9])|(0[13-9]|1[0-2])-30|(0[13578]|1[02])-31)(\.[0-9]{2})?$"
Day = Annotated[str, Meta(max_length=13, examples=["2026-12-21"], extra_json_schema={"pattern": _DAY})]


def require_day(name: str, day: str | None) -> None:
    if day is None:
        return
    when, dot, part = day.partition(".")
    try:
        well_written = date.fromisoformat(when).isoformat() == when and when >= "1000"
    except ValueError:
        well_written = False
    if not well_written or (dot and not (len(part) == 2 and part.isascii() and part.isdigit())):
        raise ValueError(f"`{name}` must be a gaming day, such as 2026-12-21, or a part of one, such as 2026-12-21.02")


class DayRange(Strict, frozen=True, kw_only=True):
    first_day: Day | None = field(name="from", default=None)
    end_day: Day | None = field(name="to", default=None)

    def __post_init__(self) -> None:
        require_day("from", self.first_day)
        require_day("to", self.end_day)


class DayOrRange(DayRange, frozen=True, kw_only=True):
    day: Day | None = None
    """In place of `from` and `to`. A date takes in all its parts."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_day("day", self.day)
        if self.day and (self.first_day or self.end_day):
            raise ValueError("Give one `day` or a range of days, but not both")


def require_dates(*days: str | None) -> None:
    if part := next((day for day in days if day and "." in day), None):
        raise INVALID_REQUEST(f"This report is of whole dates: give {part[:10]} in place of {part}.")


class DaysInLog(NamedTuple):
    size: int
    open_day: str
    first: str
    end: str
    span: tuple[int, int]
    """The positions after which, and through which, their events lie."""

    async def labels(self, connection: Connection, house: str) -> Callable[[int], str]:
        """What tells the gaming day of a position among them."""
        closed = await searches.closed_days(connection, house, "", MAX_ROWS, self.first, self.end)
        ends, labels = [day.last_position for day in closed], [*(day.id for day in closed), self.open_day]
        return lambda position: labels[bisect_left(ends, position)]


async def days_in_log(call: Call, days: DayOrRange, by_default_today: bool = False) -> DaysInLog:
    size, today = await call.read(lambda books: (books.position, books.house.day))
    day = days.day or (today[:10] if by_default_today and not (days.first_day or days.end_day) else None)
    first, end = (day, f"{day}~") if day else (days.first_day or "", days.end_day or "~")
    after, through = [
        size if label > today else await call.house.query(searches.last_close_before, label) for label in (first, end)
    ]
    return DaysInLog(size, today, first, end, (after, through))


async def table_names(call: Call, ids: Collection[str]) -> dict[str, str | None]:
    def look(books: Books) -> dict[str, str | None]:
        books.need(Table.kind, ids)
        return {id: table.name for id in ids if (table := books.get(Table, id))}

    return await call.read(look, fresh=False)


class ReportQuery(Strict, frozen=True, kw_only=True):
    min_position: Position | None = None
    format: Format = "json"


class DaysQuery(DayRange, frozen=True, kw_only=True):
    min_position: Position | None = None
    format: Format = "json"


class NightQuery(ReportQuery, frozen=True, kw_only=True):
    day: Day | None = None
    game: Id | None = None
    table: Id | None = None
    players: Players = "all"

    def __post_init__(self) -> None:
        require_day("day", self.day)

    async def scope(self, call: Call) -> Scope:
        """A date takes in all the parts of its night. With no `day`, it is the open day's."""
        first, end = await call.read(lambda books: night_span(books, self.day or books.house.night), fresh=False)
        return Scope(self.players, self.game, self.table, first, end)


async def require_in_log(call: Call, min_position: int | None) -> int:
    """Gives the log's size."""
    size = await call.log_size()
    if (min_position or 0) > size:
        raise POSITION_BEYOND_LOG(
            f"`min_position` can be at most {size}, the length of the log.", field="min_position", limit=size
        )
    return size


async def catch_up(call: Call, min_position: int | None) -> None:
    size = await require_in_log(call, min_position)
    try:
        async with asyncio.timeout(GRACE_SECONDS if min_position is None and not call.patient else WAIT_SECONDS):
            await call.house.follower.reach(size if min_position is None else min_position)
    except TimeoutError:
        if min_position is not None:
            raise REPORT_BEHIND("The report has not reached `min_position` yet. Try again shortly.") from None
        call.patient, call.unreported = False, max(call.unreported, call.house.follower.short_of(size))


def require_few(rows: Sequence[object]) -> None:
    if len(rows) > MAX_ROWS:
        raise REPORT_HAS_TOO_MANY_ROWS(
            f"A report has at most {MAX_ROWS} rows at once. Page it with `limit` and `after`.", limit=MAX_ROWS
        )
