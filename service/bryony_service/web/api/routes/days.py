"""Gaming days: when they end, closing one, counting its cash, and reading them."""

from typing import Literal

import msgspec
from msgspec import Struct

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.house.calendar import Hour, ZoneName
from bryony_domain.house.day import Cash, CashCounted, ClosedDay, find_closed_day
from bryony_domain.house.roles import AUDITORS, CASHIERS, EVERYONE, MANAGERS
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_service.base import cut_offs
from bryony_service.base.answers import Answer
from bryony_service.reports import closes
from bryony_service.reports.closes import GamingDay, SignedDay
from bryony_service.store.texts import noting
from bryony_service.web.api.call import Call
from bryony_service.web.api.fields import Format, Id, Limit, Note, Strict
from bryony_service.web.api.operations import route
from bryony_service.web.api.replies import CSV, TEXT, Document, encode
from bryony_service.web.api.reporting import DayRange, download
from bryony_service.writer.orders import Decider

CURRENT = "current"


class Settings(Struct):
    position: int
    time_zone: str
    cut_off_hour: int
    day: str
    """The open gaming day."""
    cut_off: str
    """When it ends, at the latest."""


def _settings(books: Books) -> Settings:
    house = books.house
    return Settings(books.position, house.time_zone, house.cut_off_hour, house.day, house.cut_off)


@route("GET", "/settings", by=EVERYONE)
async def get_settings(call: Call) -> Settings:
    """The house's time zone and cut-off hour, and the open gaming day."""
    return await call.read(_settings)


class SettingsChange(Strict, frozen=True):
    time_zone: ZoneName | None = None
    cut_off_hour: Hour | None = None
    reason: Note | None = None


@route("PATCH", "/settings", by=MANAGERS)
async def change_settings(call: Call, body: SettingsChange) -> Answer[Settings]:
    """Change the time zone or the cut-off hour. The open day then ends when the house's clock next strikes that hour."""
    if body.time_zone is None and body.cut_off_hour is None:
        raise INVALID_REQUEST("Give `time_zone`, `cut_off_hour` or both.")
    time_zone = body.time_zone and cut_offs.find_zone(body.time_zone)

    def work(decider: Decider) -> Settings:
        decider.decide(HOUSE, cut_offs.changing(decider.books.house, decider.at, time_zone, body.cut_off_hour))
        return _settings(decider.books)

    return await call.submit(work, after=noting(call.house.name, body.reason))


class Closing(Strict, frozen=True):
    note: Note | None = None


@route("POST", "/days/{day}/close", by=MANAGERS)
async def close_day(call: Call, day: str, body: Closing) -> Answer[SignedDay]:
    """Close the open gaming day. Name it, so that a late close cannot end the next; or say `current`."""

    def work(decider: Decider) -> GamingDay:
        house = decider.books.house
        decider.decide(HOUSE, cut_offs.closing(house, decider.at, None if day == CURRENT else day))
        return closes.closed_day(find_closed_day(decider.books, house.day))

    answer = await call.submit(work, after=noting(call.house.name, body.note))
    if not answer.ok:
        return Answer(answer.status, answer.body, answer.replayed)
    # Only what is committed may be signed. A signature of the same checkpoint is always the same, as is a repeat's answer.
    signed = await _signed(call, msgspec.json.decode(answer.body, type=GamingDay))
    return Answer(answer.status, encode(signed), answer.replayed)


async def _signed(call: Call, day: GamingDay) -> SignedDay:
    house = call.house
    checkpoint = await house.checkpoint(day.position)
    return SignedDay(**msgspec.structs.asdict(day), house=house.name, key=house.signer.key, checkpoint=checkpoint)


class Count(Strict, frozen=True):
    amount: Cash
    note: Note | None = None


class Counted(Struct):
    position: int
    expected: int
    difference: int
    """Over if positive, short if negative."""


@route("POST", "/days/{day}/counts", by=CASHIERS, status=201)
async def count_cash(call: Call, day: str, body: Count) -> Answer[Counted]:
    """Record what the cash box held when a day closed. A recount stands beside the first."""

    def work(decider: Decider) -> Counted:
        decider.decide(HOUSE, CashCounted(decider.books.house.day if day == CURRENT else day, body.amount))
        closed = find_closed_day(decider.books, day)
        return Counted(decider.position, closed.figures.closing_cash, closed.counts[-1].difference)

    return await call.submit(work, after=noting(call.house.name, body.note))


class DayQuery(Strict, frozen=True):
    format: Literal["json", "csv", "text"] = "json"


@route("GET", "/days/{day}", by=AUDITORS, media_types=(CSV, TEXT))
async def get_day(call: Call, day: str, query: DayQuery) -> SignedDay | Document:
    """A day's figures, with the house's key and checkpoint. `current` is the open day so far; `text` is a sheet to print."""

    def look(books: Books) -> tuple[GamingDay, str]:
        is_open = day in (CURRENT, books.house.day)
        found = closes.open_day(books) if is_open else closes.closed_day(find_closed_day(books, day))
        return found, books.house.time_zone

    found, time_zone = await call.read(look)
    signed = await _signed(call, found)
    if query.format == "text":
        return Document(TEXT, closes.as_sheet(signed, time_zone).encode())
    if query.format == "csv":
        return Document(CSV, closes.as_csv([signed]), download(call, found.day, found.position, "csv"))
    return signed


class DayPage(DayRange, frozen=True):
    limit: Limit = 100
    after: Id | None = None
    format: Format = "json"


class GamingDays(Struct):
    days: list[GamingDay]


@route("GET", "/days", by=AUDITORS, media_types=(CSV,))
async def list_days(call: Call, query: DayPage) -> GamingDays | Document:
    """The closed days, the oldest first."""
    size = await call.log_size()  # This also closes a day whose cut-off has just passed.
    async with call.house.database.reading() as connection:
        rows = await connection.fetch(
            """SELECT value FROM records
               WHERE house = $1 AND kind = $2 AND id > $3 AND id >= $4 AND ($5::text IS NULL OR id < $5)
               ORDER BY id LIMIT $6""",
            call.house.name,
            ClosedDay.kind,
            query.after or "",
            query.first_day or "",
            query.end_day,
            query.limit,
        )
    days = [closes.closed_day(msgspec.json.decode(value, type=ClosedDay)) for (value,) in rows]
    if query.format == "csv":
        return Document(CSV, closes.as_csv(days), download(call, "days", size, "csv"))
    return GamingDays(days)
