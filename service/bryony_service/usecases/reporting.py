"""What reports share: their queries, and the wait for the projections."""

import asyncio
from collections.abc import Sequence
from datetime import date
from typing import Annotated

from msgspec import Meta, field

from bryony_domain.house.day import night_span
from bryony_service.base.codes import POSITION_BEYOND_LOG, REPORT_BEHIND, REPORT_HAS_TOO_MANY_ROWS
from bryony_service.reports.edge import Players, Scope
from bryony_service.usecases.call import Call
from bryony_service.usecases.fields import Format, Id, Position, Strict

WAIT_SECONDS = 5
GRACE_SECONDS = 0.5
"""How long a report waits to be up to date when nobody has asked it to be."""
MAX_ROWS = 100_000

# For the OpenAPI document alone: `_require_day` has the last word, and better words.
_DAY = r"^[1-9][0-9]{3}-((0[1-9]|1[0-2])-(0[1-9]|[12][0-9])|(0[13-9]|1[0-2])-30|(0[13578]|1[02])-31)(\.[0-9]{2})?$"
Day = Annotated[str, Meta(max_length=13, examples=["2026-12-21"], extra_json_schema={"pattern": _DAY})]


def _require_day(name: str, day: str | None) -> None:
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
        _require_day("from", self.first_day)
        _require_day("to", self.end_day)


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
        _require_day("day", self.day)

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
        async with asyncio.timeout(GRACE_SECONDS if min_position is None else WAIT_SECONDS):
            await call.house.follower.reach(size if min_position is None else min_position)
    except TimeoutError:
        if min_position is not None:
            raise REPORT_BEHIND("The report has not reached `min_position` yet. Try again shortly.") from None


def require_few(rows: Sequence[object]) -> None:
    if len(rows) > MAX_ROWS:
        raise REPORT_HAS_TOO_MANY_ROWS(
            f"A report has at most {MAX_ROWS} rows at once. Page it with `limit` and `after`.", limit=MAX_ROWS
        )
