"""A month's pack: its reports, and the evidence to hold them against, in one zip file."""

import io
from collections.abc import AsyncGenerator
from contextlib import aclosing
from datetime import date, timedelta
from typing import Annotated, Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

from msgspec import Meta
from msgspec.structs import replace

from bryony_domain.house.day import DAY_NOT_FOUND
from bryony_domain.house.roles import AUDITORS
from bryony_service.audit import exports
from bryony_service.base.pacing import paced
from bryony_service.reports import closes, revenue
from bryony_service.reports.spreadsheet import of_report
from bryony_service.store import searches
from bryony_service.store.schedule import GuestNames, doubtful_notes
from bryony_service.store.texts import slip_of
from bryony_service.usecases import accounting, cage_report, days, exceptions, reports
from bryony_service.usecases.audit import as_an_export
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Strict
from bryony_service.usecases.reporting import MAX_ROWS, DayOrRange, catch_up, days_in_log

_PIECE = 128 * 1024
"""What is compressed at once, so that bets do not wait."""

_README = """\
{house}: {month}, {state}.
The reports were read at position {position} or later. Amounts are in the smallest unit, but in the summary journal.
A count may name a day up to a week back, so a pack taken sooner after the month's end may yet lack some revenue.

revenue.csv        Each table's drop, win, hold and expected win: by date, for the month, and for the year to date
edge.csv           Win, expected win and luck, by game
summary.journal    One entry for each date, for hledger
summary.csv        The same, for an accounting package
trial-balance.csv  Every account at position {last}, the month's last
cage.csv           By day, cashier, till and tender
cage-entries.csv   Each payment, with its note but no guest's name
closes.csv         Each close, signed
exceptions.csv     What looks like theft, and who has reviewed it
export.jsonl       The whole log
schedule.jsonl     The names and reasons that the log leaves out
house.key          Compare it with a copy that did not come in this pack

bryony verify export.jsonl --key house.key --schedule schedule.jsonl{against} --against revenue.csv --to audit.sqlite
hledger -f summary.journal incomestatement
"""


class PackQuery(Strict, frozen=True):
    month: Annotated[
        str,
        Meta(max_length=7, examples=["2026-12"], extra_json_schema={"pattern": r"^[1-8][0-9]{3}-(0[1-9]|1[0-2])$"}),
    ]

    def __post_init__(self) -> None:
        try:
            well_written = str(self.first)[:7] == self.month and "1000" <= self.month < "9000"
        except ValueError:
            well_written = False
        if not well_written:
            raise ValueError("`month` must be a year and a month, such as 2026-12")

    @property
    def first(self) -> date:
        return date.fromisoformat(f"{self.month}-01")

    @property
    def end(self) -> date:
        return (self.first + timedelta(31)).replace(day=1)


class Pack(NamedTuple):
    position: int
    chunks: AsyncGenerator[bytes, None]


@usecase(by=AUDITORS)
async def get_pack(call: Call, query: PackQuery) -> Pack:
    """A month's reports, closes and exceptions, with the export, the schedule and the key, as a zip file."""
    position, files = await _reports(call, query)
    return Pack(position, call.share.metered(as_an_export(call, _zipped(call, files))))


async def _reports(call: Call, query: PackQuery) -> tuple[int, dict[str, bytes]]:
    first, end = str(query.first), str(query.end)
    month = await days_in_log(call, DayOrRange(first_day=first, end_day=end))
    size, (after, last) = month.size, month.span
    if after == last:
        raise DAY_NOT_FOUND(f"{query.month} has no gaming day. The open one is {month.open_day}.", id=query.month)
    await catch_up(call, size)
    closed = await call.house.query(searches.closed_days, "", MAX_ROWS, first, end)
    signed = [await days.get_day(call, day.id, days.DayQuery()) for day in closed]
    dates = [str(query.first + timedelta(n)) for n in range((query.end - query.first).days)]
    cage = [await cage_report.get_cage_report(call, cage_report.CageReportQuery(day=day)) for day in dates]
    balances = await reports.get_trial_balance(call, reports.TrialBalanceQuery(at=last))
    by_game = reports.EdgeQuery(first_day=first, end_day=end)
    edge = await reports.get_edge_report(call, by_game)
    found = await exceptions.get_exceptions(call, exceptions.ExceptionsQuery(first_day=first, end_day=end))
    tables = await accounting.get_revenue_report(call, accounting.RevenueQuery(first_day=first, end_day=end))

    await _leave_guests_out(call, cage, found)

    async def summary(format: reports.JournalFormat) -> bytes:
        asked = reports.JournalQuery(first_day=first, end_day=end, style="summary", decimals=True, format=format)
        return b"".join([chunk async for chunk in (await reports.get_journal(call, asked))[1]])

    readme = _README.format(
        house=call.house.name,
        month=query.month,
        state="which has ended" if month.open_day >= end else "WHICH HAS NOT ENDED",
        position=size,
        last=last,
        against=" --against closes.csv" if signed else "",
    )
    return size, {
        "README.txt": readme.encode(),
        "revenue.csv": revenue.as_csv(tables),
        "edge.csv": await reports.edge_as_csv(edge, by_game),
        "summary.journal": await summary("hledger"),
        "summary.csv": await summary("csv"),
        "trial-balance.csv": await of_report(reports.AccountBalance.__struct_fields__, balances.accounts),
        "cage.csv": await cage_report.cage_as_csv("rows", *cage),
        "cage-entries.csv": await cage_report.cage_as_csv("entries", *cage),
        "closes.csv": closes.as_csv(signed),
        "exceptions.csv": exceptions.as_csv(found),
        "house.key": call.house.signer.key.encode(),
    }


async def _leave_guests_out(call: Call, cage: list[cage_report.CageReport], found: exceptions.ExceptionsReport) -> None:
    """A pack leaves the house, where no erasure can follow it. So its notes are treated as the schedule's are."""
    guests = await GuestNames.of(call.house.database, call.house.name)
    doubtful = await call.house.query(doubtful_notes)

    def struck(subject: object, text: str | None) -> str | None:
        return guests.struck(text) if text and str(subject) not in doubtful else None

    async for entry in paced(entry for report in cage for entry in report.entries):
        entry.note, entry.slip = struck(entry.position, entry.note), struck(slip_of(entry.position), entry.slip)
    found.exceptions = [
        replace(row, reason=struck(row.review.position, row.reason)) if row.review else row for row in found.exceptions
    ]


class _Sent(io.RawIOBase):
    """It cannot seek, so `ZipFile` writes each byte once and in order."""

    def __init__(self) -> None:
        self._unsent = bytearray()

    def write(self, data: Any, /) -> int:
        self._unsent += data
        return memoryview(data).nbytes

    def take(self) -> bytes:
        taken, self._unsent = self._unsent, bytearray()
        return bytes(taken)


async def _zipped(call: Call, files: dict[str, bytes]) -> AsyncGenerator[bytes, None]:
    sent = _Sent()
    with ZipFile(sent, "w", ZIP_DEFLATED, compresslevel=1) as pack:
        # The export is taken after the reports, so that it reaches the position of each; and the schedule after that.
        for name, make in (("export.jsonl", exports.export), ("schedule.jsonl", exports.schedule)):
            with pack.open(name, "w", force_zip64=True) as member:
                async with aclosing(make(call.house)) as pages:
                    async for page in pages:
                        member.write(page)
                        yield sent.take()
        for name, content in files.items():
            with pack.open(name, "w") as member:
                for start in range(0, len(content), _PIECE):
                    member.write(content[start : start + _PIECE])
                    yield sent.take()
    yield sent.take()
