"""The cage report: what crossed the counter, by day, cashier, till and tender."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from bryony_domain.core.books import Books
from bryony_domain.core.events import Event, Fact
from bryony_domain.house.approvals import ApprovalGranted
from bryony_domain.house.cage import BoughtIn, CashedOut, ChipsRedeemed, ChipsSold, SundryPaid, SundryTaken
from bryony_domain.house.people import person_of
from bryony_domain.house.reversals import Reversal, Reversed
from bryony_domain.house.roles import AUDITORS
from bryony_domain.house.tills import ClosedTill, Tendered, TillClosed, TillRecounted
from bryony_domain.house.tokens import Token
from bryony_domain.ledger.accounts import Tender
from bryony_domain.ledger.chart import MOVEMENTS
from bryony_domain.rules import decode
from bryony_service.base.codes import REPORT_HAS_TOO_MANY_ROWS
from bryony_service.base.pacing import paced
from bryony_service.reports.spreadsheet import of_report
from bryony_service.store import searches, texts
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Format, Id
from bryony_service.usecases.reporting import MAX_ROWS, DayOrRange, days_in_log

_TAKEN = {BoughtIn.event_type: "buy_ins", ChipsSold.event_type: "chip_sales", SundryTaken.event_type: "sundries_in"}
_PAID = {
    CashedOut.event_type: "cash_outs",
    ChipsRedeemed.event_type: "chip_redemptions",
    SundryPaid.event_type: "sundries_out",
}
_FIGURES = _TAKEN | _PAID
_TYPES = (*_FIGURES, Reversed.event_type, TillClosed.event_type, TillRecounted.event_type)


class CageReportQuery(DayOrRange, frozen=True, kw_only=True):
    cashier: Id | None = None
    """A member of staff, or a token. A member's token stands for the member."""
    till: Id | None = None
    tender: Tender | None = None
    format: Format = "json"
    csv: Literal["entries", "rows"] = "entries"
    """Which of the two lists a CSV holds."""


class CageLine(Struct, kw_only=True):
    day: str
    """A date, with all its parts."""
    cashier: str
    cashier_name: str | None = None
    till: str | None
    """Null for the safe."""
    till_name: str | None = None
    tender: Tender
    taken: int = 0
    paid: int = 0
    over_short: int = 0


class CageEntry(CageLine, kw_only=True):
    """A reversal is a negative amount, on the day that it was made, for the cashier of what it undoes."""

    position: int
    at: str
    type: str
    """For a reversal, that of what it undoes."""
    what: str
    player: str | None
    actor: str
    """Not the cashier's own if another approved it, reversed it or counted the till."""
    reverses: int | None = None
    reversed_by: int | None = None
    slip: str | None = None
    note: str | None = None


class CageRow(CageLine, kw_only=True):
    buy_ins: int = 0
    chip_sales: int = 0
    sundries_in: int = 0
    cash_outs: int = 0
    chip_redemptions: int = 0
    sundries_out: int = 0


class CageReport(Struct):
    position: int
    taken: int
    paid: int
    over_short: int
    rows: list[CageRow]
    """One for each day, cashier, till and tender."""
    entries: list[CageEntry]


@usecase(by=AUDITORS)
async def get_cage_report(call: Call, query: CageReportQuery) -> CageReport:
    """What each cashier took and paid out, with every entry and its note. By default, on the open day's date."""
    house, days = call.house.name, await days_in_log(call, query, by_default_today=True)
    async with call.house.database.reading() as connection:
        lines = await searches.significant_lines(connection, house, days.span, _TYPES, MAX_ROWS + 1, newest=False)
        if len(lines) > MAX_ROWS:
            raise REPORT_HAS_TOO_MANY_ROWS(
                f"A cage report covers at most {MAX_ROWS} entries. Ask for fewer days.", limit=MAX_ROWS
            )
        events = [event async for line in paced(lines) if _is_of_the_cage(event := decode(line))]
        undone = [event.data.original for event in events if isinstance(event.data, Reversed)]
        # What had to wait follows its approval, which says who asked.
        before = [position - 1 for position in (*undone, *(event.position for event in events))]
        others = await searches.lines_at(connection, house, undone, _FIGURES)
        others += await searches.lines_at(connection, house, before, [ApprovalGranted.event_type])
        label = await days.labels(connection, house)
    doers = {event.position: event.actor for event in events}
    for other in sorted(map(decode, others), key=lambda event: isinstance(event.data, ApprovalGranted)):
        if isinstance(other.data, ApprovalGranted):
            doers[other.position + 1] = other.data.requested_by
        else:
            doers[other.position] = other.actor

    def look(books: Books) -> tuple[str | None, dict[str, str], dict[int, int]]:
        tokens, tills = set(doers.values()), {event.stream for event in events if event.stream.startswith("til_")}
        books.need(Token.kind, tokens)
        books.need(ClosedTill.kind, tills)
        books.need(Reversal.kind, [str(event.position) for event in events])
        people = {token: person_of(books, token) for token in tokens}
        people |= {id: till.shift.cashier for id in tills if (till := books.get(ClosedTill, id))}
        reversals = (books.get(Reversal, str(event.position)) for event in events)
        wanted = query.cashier and person_of(books, query.cashier)
        return wanted, people, {int(reversal.id): reversal.position for reversal in reversals if reversal}

    cashier, people, reversed_by = await call.read(look, fresh=False)
    every = [_entry(event, label(event.position)[:10], doers, people) async for event in paced(events)]
    entries = [
        each
        for each in every
        if cashier in (None, each.cashier) and query.till in (None, each.till) and query.tender in (None, each.tender)
    ]
    subjects = {
        str(id) for each in entries for id in (each.cashier, each.till, each.position, texts.slip_of(each.position))
    }
    notes = await call.house.query(texts.notes, list(subjects))
    rows: dict[tuple[str, ...], CageRow] = {}
    async for entry in paced(entries):
        entry.cashier_name, entry.till_name = notes.get(entry.cashier), notes.get(entry.till or "")
        entry.note, entry.slip = notes.get(str(entry.position)), notes.get(texts.slip_of(entry.position))
        entry.reversed_by = reversed_by.get(entry.position)
        _add(rows, entry)
    taken, paid, over_short = (sum(getattr(row, name) for row in rows.values()) for name in _SUMMED)
    return CageReport(days.size, taken, paid, over_short, [rows[key] for key in sorted(rows)], entries)


_SUMMED = "taken", "paid", "over_short"


def _is_of_the_cage(event: Event[Fact]) -> bool:
    return not isinstance(event.data, Reversed) or event.data.type in _FIGURES


def _entry(event: Event[Fact], day: str, doers: Mapping[int, str], people: Mapping[str, str]) -> CageEntry:
    data, reverses = event.data, None
    if isinstance(data, Reversed):
        reverses, data = data.original, data.restated()
    known: dict[str, Any]
    if isinstance(data, Tendered):
        known = {"cashier": people[doers[reverses or event.position]], "till": data.till, "tender": data.tender}
        known["taken" if data.event_type in _TAKEN else "paid"] = -data.amount if reverses else data.amount
    else:
        known = {"cashier": people[event.stream], "till": event.stream, "tender": "cash"}
        known |= MOVEMENTS[event.type].count(event.transfers)
    movement = MOVEMENTS[data.event_type]
    return CageEntry(
        day=day,
        position=event.position,
        at=event.at,
        type=data.event_type,
        what=(movement.reversed() if reverses else movement).label,
        player=event.stream if event.stream.startswith("ply_") else None,
        actor=event.actor,
        reverses=reverses,
        **known,
    )


def _add(rows: dict[tuple[str, ...], CageRow], entry: CageEntry) -> None:
    key = entry.day, entry.cashier, entry.till or "", entry.tender
    if key not in rows:
        named = asdict(entry)
        rows[key] = CageRow(**{name: named[name] for name in CageLine.__struct_fields__ if name not in _SUMMED})
    amounts = {name: getattr(entry, name) for name in _SUMMED}
    if entry.type in _FIGURES:
        amounts[_FIGURES[entry.type]] = entry.taken + entry.paid
    for name, amount in amounts.items():
        setattr(rows[key], name, getattr(rows[key], name) + amount)


async def cage_as_csv(which: Literal["entries", "rows"], *reports: CageReport) -> bytes:
    columns = (CageEntry if which == "entries" else CageRow).__struct_fields__
    return await of_report(columns, (line for report in reports for line in getattr(report, which)))
