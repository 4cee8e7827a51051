"""The exceptions report, and its reviews."""

from msgspec import Struct
from msgspec.structs import asdict

from bryony_domain.core.books import HOUSE
from bryony_domain.exceptions.report import ExceptionRow, day_of, report
from bryony_domain.house.people import same_person
from bryony_domain.house.reviews import ExceptionReviewed
from bryony_domain.house.roles import AUDITORS
from bryony_domain.ledger.refusals import NotFound, Refusal
from bryony_service.base.answers import Answer
from bryony_service.base.codes import REPORT_HAS_TOO_MANY_ROWS
from bryony_service.node.house import Done
from bryony_service.projections.cursors import snapshot
from bryony_service.reports import exceptions
from bryony_service.reports.spreadsheet import write_csv
from bryony_service.store.texts import notes, noting
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Limit, Position, Reason, Strict
from bryony_service.usecases.reporting import MAX_ROWS, DayRange, DaysQuery, catch_up
from bryony_service.writer.orders import Decider

EXCEPTION_GREW = Refusal.declare(
    "exception_grew", "The exception has events after `through`, which the reviewer has not seen."
)
EXCEPTION_NOT_FOUND = NotFound.declare("exception_not_found", "There is no such exception.")
OWN_EXCEPTION = Refusal.declare("own_exception", "Somebody other than its actors must review an exception.")


class ExceptionsQuery(DaysQuery, frozen=True, kw_only=True):
    unreviewed: bool = False
    """Only those that nobody has reviewed."""
    limit: Limit | None = None
    """Only so many, from the latest days."""


class ExceptionEntry(ExceptionRow, frozen=True):
    reason: str | None
    """The reviewer's."""


class ExceptionsReport(Struct):
    position: int
    unreviewed: int
    """In all of these days."""
    exceptions: list[ExceptionEntry]


def as_csv(report: ExceptionsReport) -> bytes:
    columns = "id", "kind", "day", "actors", "players", "amount", "positions", "detail", "reviewed_by", "reason"
    rows = [
        [
            *(row.id, row.kind, row.day, " ".join(row.actors), " ".join(row.players), row.amount),
            *(" ".join(map(str, row.positions)), row.detail, row.review.by if row.review else None, row.reason),
        ]
        for row in report.exceptions
    ]
    return write_csv(columns, rows)


def _dates(days: DayRange) -> tuple[str, str]:
    """An exception belongs to a date, so a part of one stands for the whole."""
    return (days.first_day or "")[:10], days.end_day or "~"


@usecase(by=AUDITORS)
async def get_exceptions(call: Call, query: ExceptionsQuery) -> ExceptionsReport:
    """What follows the rules and yet looks like theft, the gravest first. One incident is one row."""
    await catch_up(call, query.min_position)
    house, dates = call.house.name, _dates(query)
    async with snapshot(call.house.database, house) as (connection, cursor):
        rows = await exceptions.exceptions(
            connection, house, cursor, *dates, query.unreviewed, query.limit or MAX_ROWS + 1
        )
        unreviewed = await exceptions.count_unreviewed(connection, house, cursor, *dates)
        reasons = await notes(connection, house, [str(row.review.position) for row in rows if row.review])
    if len(rows) > MAX_ROWS:
        raise REPORT_HAS_TOO_MANY_ROWS(
            f"A report has at most {MAX_ROWS} rows. Ask for fewer days, with `from` and `to`.", limit=MAX_ROWS
        )
    entries = [
        ExceptionEntry(**asdict(row), reason=reasons.get(str(row.review.position)) if row.review else None)
        for row in rows
    ]
    return ExceptionsReport(cursor.position, unreviewed, entries)


@usecase(by=AUDITORS)
async def count_unreviewed(call: Call, days: DayRange) -> int:
    await catch_up(call, None)
    async with snapshot(call.house.database, call.house.name) as (connection, cursor):
        return await exceptions.count_unreviewed(connection, call.house.name, cursor, *_dates(days))


class ReviewRequest(Strict, frozen=True):
    reason: Reason
    through: Position | None = None
    """The last of its `positions` that you saw. If it has grown since, the review is refused."""


@usecase(by=AUDITORS)
async def review_exception(call: Call, exception: str, body: ReviewRequest) -> Answer[Done]:
    """Say that you have looked into an exception in which you had no part. If it grows, it needs another review."""
    house = call.house.name
    await catch_up(call, await call.log_size())
    async with snapshot(call.house.database, house) as (connection, cursor):
        found = report(await exceptions.entries_of(connection, house, cursor, day_of(exception), exception))

    def work(decider: Decider) -> Done:
        if not found:
            raise EXCEPTION_NOT_FOUND(f"There is no exception {exception}.", id=exception)
        through = found[0].positions[-1]
        if any(same_person(decider.books, actor, decider.actor) for actor in found[0].actors):
            raise OWN_EXCEPTION("You had a part in this, so somebody else must review it.")
        if (body.through or through) < through:
            raise EXCEPTION_GREW("More has happened since you read this exception. Read it again.")
        decider.decide(HOUSE, ExceptionReviewed(exception, through))
        return Done(decider.position)

    return await call.submit(work, after=noting(house, body.reason))
