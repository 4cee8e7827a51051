"""Gaming days: when they end, closing one, counting its cash, and reading them."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from bryony_domain.core.books import HOUSE, Books
from bryony_domain.house.calendar import Hour, ZoneName
from bryony_domain.house.controls import is_blind
from bryony_domain.house.currency import CurrencySet, Decimals, currency
from bryony_domain.house.day import Cash, CashCounted, find_closed_day
from bryony_domain.house.roles import AUDITORS, CASHIERS, EVERYONE, MANAGERS
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_service.audit import exports
from bryony_service.base import cut_offs
from bryony_service.base.answers import Answer
from bryony_service.node.house import Done
from bryony_service.reports import closes
from bryony_service.reports.closes import GamingDay, SignedDay
from bryony_service.store import searches
from bryony_service.store.texts import noting
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.exceptions import count_unreviewed
from bryony_service.usecases.fields import CURRENCY_NAME, Format, Id, Limit, Note, Strict
from bryony_service.usecases.reporting import DayRange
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
    currency: str | None
    decimals: int | None
    """The places that pages and sheets show. Amounts here are always in the smallest unit."""


def _settings(books: Books) -> Settings:
    house, money = books.house, currency(books)
    return Settings(
        books.position, house.time_zone, house.cut_off_hour, house.day, house.cut_off, money.name, money.decimals
    )


@usecase(by=EVERYONE)
async def get_settings(call: Call) -> Settings:
    """The house's time zone, cut-off hour and currency, and the open gaming day."""
    return await call.read(_settings)


class SettingsChange(Strict, frozen=True):
    time_zone: ZoneName | None = None
    cut_off_hour: Hour | None = None
    currency: Annotated[str, Meta(max_length=24, pattern=CURRENCY_NAME)] | None = None
    """An ISO 4217 code, or a name of the house's own."""
    decimals: Decimals | None = None
    """It can be set only once."""
    reason: Note | None = None


@usecase(by=MANAGERS)
async def change_settings(call: Call, body: SettingsChange) -> Answer[Settings]:
    """Change the time zone, the cut-off hour or the currency. The open day ends when the clock next strikes the new hour."""
    of_time, of_money = (
        (body.time_zone, body.cut_off_hour) != (None, None),
        (body.currency, body.decimals) != (None, None),
    )
    if not (of_time or of_money):
        raise INVALID_REQUEST("Give at least one of `time_zone`, `cut_off_hour`, `currency` and `decimals`.")
    time_zone = body.time_zone and cut_offs.find_zone(body.time_zone)

    def work(decider: Decider) -> Settings:
        if of_time:
            decider.decide(HOUSE, cut_offs.changing(decider.books.house, decider.at, time_zone, body.cut_off_hour))
        if of_money:
            decider.decide(HOUSE, CurrencySet(body.currency, body.decimals))
        return _settings(decider.books)

    return await call.submit(work, after=noting(call.house.name, body.reason))


class Closing(Strict, frozen=True):
    note: Note | None = None


@usecase(by=MANAGERS)
async def close_day(call: Call, day: str, body: Closing) -> Answer[SignedDay]:
    """Close the open gaming day. Name it, so that a late close cannot end the next; or say `current`."""

    def work(decider: Decider) -> GamingDay:
        house = decider.books.house
        decider.decide(HOUSE, cut_offs.closing(house, decider.at, None if day == CURRENT else day))
        return closes.closed_day(find_closed_day(decider.books, house.day))

    answer = await call.submit(work, after=noting(call.house.name, body.note))
    # Only what is committed may be signed. A repeat's answer is the same, but for newer cosignatures and reviews.
    return answer.saying(await _signed(call, answer.read(GamingDay)))


async def _signed(call: Call, day: GamingDay) -> SignedDay:
    house = call.house
    checkpoint = await house.checkpoint(day.position)
    stored = await exports.newest_cosignatures(house)
    cosigned = await exports.carried(house, stored, await house.writer.head(), day.position) if stored else ()
    unreviewed = await count_unreviewed(call, DayRange(first_day=day.day, end_day=f"{day.day[:10]}.99"))
    return SignedDay(
        **msgspec.structs.asdict(day),
        house=house.name,
        key=house.signer.key,
        checkpoint=checkpoint,
        cosigned=cosigned,
        unreviewed=unreviewed,
    )


class Count(Strict, frozen=True):
    amount: Cash
    note: Note | None = None


class Counted(Struct):
    position: int
    expected: int
    difference: int
    """Over if positive, short if negative."""


@usecase(by=CASHIERS)
async def count_cash(call: Call, day: str, body: Count) -> Answer[Counted]:
    """Record what the cash box held when a day closed. A recount stands beside the first.

    Under `blind_counts` a cashier is answered with `position` alone.
    """

    def work(decider: Decider) -> Any:
        decider.decide(HOUSE, CashCounted(decider.books.house.day if day == CURRENT else day, body.amount))
        if decider.waits or is_blind(decider.books, call.actor):
            return Done(decider.position)
        closed = find_closed_day(decider.books, day)
        return Counted(decider.position, closed.figures.closing_cash, closed.counts[-1].difference)

    return await call.submit(work, after=noting(call.house.name, body.note))


class DayQuery(Strict, frozen=True):
    format: Literal["json", "csv", "text"] = "json"


@usecase(by=AUDITORS)
async def get_day(call: Call, day: str, query: DayQuery) -> SignedDay:
    """A day's figures, with the house's key and checkpoint. `current` is the open day so far; `text` is a sheet to print."""

    def look(books: Books) -> GamingDay:
        is_open = day in (CURRENT, books.house.day)
        return closes.open_day(books) if is_open else closes.closed_day(find_closed_day(books, day))

    return await _signed(call, await call.read(look))


class DayPage(DayRange, frozen=True):
    limit: Limit = 100
    after: Id | None = None
    format: Format = "json"


class GamingDays(Struct):
    days: list[GamingDay]


@usecase(by=AUDITORS)
async def list_days(call: Call, query: DayPage) -> GamingDays:
    """The closed days, the oldest first."""
    await call.log_size()  # This closes a day whose cut-off has just passed.
    found = await call.house.query(
        searches.closed_days, query.after or "", query.limit, query.first_day or "", query.end_day
    )
    return GamingDays([closes.closed_day(day) for day in found])
