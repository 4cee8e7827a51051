"""The close of a gaming day, its figures, and the count of the cash that may follow."""

from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import replace

from bryony_domain.core.books import BALANCE, HOUSE, Books, HouseRecord, Record, record
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.approvals import count_is_held
from bryony_domain.house.calendar import MAX_PARTS, label_after, part_of, require_cut_off, require_date
from bryony_domain.house.codes import NOT_DUE
from bryony_domain.house.roles import CASHIERS, MANAGERS, TIMER
from bryony_domain.house.totals import OPEN, DayTotals, add_to_totals
from bryony_domain.ledger.accounts import MAX_BALANCE
from bryony_domain.ledger.chart import ACCOUNTS, fixed_accounts
from bryony_domain.ledger.figures import Figures as Figures
from bryony_domain.ledger.refusals import NotFound, Refusal

DAY_NOT_FOUND = NotFound.declare("day_not_found", "There is no such day.")
DAY_OPEN = Refusal.declare("day_open", "Cash is counted after the close.")
TOO_MANY_CLOSES = Refusal.declare("too_many_closes", "The date has been closed too many times.")
TOO_MANY_COUNTS = Refusal.declare("too_many_counts", "The day's cash has been counted too many times.")
WRONG_DAY = Refusal.declare("wrong_day", "That is not the open gaming day.")

MAX_COUNTS = 20

Cash = Annotated[int, Meta(ge=0, le=MAX_BALANCE)]


class CashCount(Struct, frozen=True):
    amount: int
    difference: int
    """Over if positive, short if negative."""
    at: str
    actor: str
    position: int


@record("day")
class ClosedDay(Record, frozen=True):
    opened_at: str
    closed_at: str
    closed_by: str
    cut_off: str
    first_position: int
    last_position: int
    figures: Figures
    counts: tuple[CashCount, ...] = ()


@fact("day.closed")
class DayClosed(Fact, frozen=True):
    next_day: str
    next_cut_off: str
    day: str | None = None
    """In a command, the day that is meant, so that a late close cannot end the next one."""
    figures: Figures = Figures.of()

    def evolve(self, books: Books, event: Event[Any]) -> None:
        house, figures = books.house, self.figures
        books.put(
            ClosedDay(
                house.day,
                opened_at=house.day_opened_at,
                closed_at=event.at,
                closed_by=event.actor,
                cut_off=house.cut_off,
                first_position=house.day_first_position,
                last_position=event.position,
                figures=figures,
            )
        )
        brought_forward = {
            "opening_liability": figures.closing_liability,
            "opening_cash": figures.closing_cash,
            "opening_banks": figures.closing_banks,
            "opening_chips": figures.closing_chips,
        }
        if second_night := self._second_night(house, event.at):
            books.put(SecondNight(second_night[:10], second_night))
        books.put(DayTotals(OPEN, {}))
        add_to_totals(books, brought_forward)
        books.put(
            replace(
                house,
                day=self.next_day,
                cut_off=self.next_cut_off,
                day_opened_at=event.at,
                day_first_position=event.position + 1,
                second_night=second_night,
            )
        )

    def _second_night(self, house: HouseRecord, at: str) -> str | None:
        """A date has at most two, or moving the cut-off on by the hour would give fresh limits every hour."""
        if house.rules < 2 or self.next_day[:10] != house.day[:10]:
            return None
        return house.second_night or (self.next_day if at >= house.cut_off else None)


@fact("day.cash_counted")
class CashCounted(Fact, frozen=True, omit_defaults=False):
    """What was found in the cash box. It moves no coin, and leaves the day's figures as they are."""

    day: str
    amount: Cash
    difference: int = 0

    def evolve(self, books: Books, event: Event[Any]) -> None:
        count = CashCount(self.amount, self.difference, event.at, event.actor, event.position)
        books.update(ClosedDay, self.day, lambda day: replace(day, counts=(*day.counts, count)))


def close_is_due(books: Books, at: str) -> bool:
    return books.position > 0 and at >= books.house.cut_off


def house_balances(books: Books) -> dict[str, dict[str, int]]:
    """Every account but the players' own, by its kind."""
    accounts = {
        kind.name: [f"{kind.name}:{id}" for id in books.ids(kind.owner)] if kind.owner else fixed_accounts(kind)
        for kind in ACCOUNTS.values()
        if kind.name != "player"
    }
    books.need(BALANCE, [account for of_kind in accounts.values() for account in of_kind])
    return {kind: {account: books.balance(account) for account in of_kind} for kind, of_kind in accounts.items()}


def figures_so_far(books: Books) -> Figures:
    totals = books.get(DayTotals, OPEN) or DayTotals(OPEN, {})
    held = {kind: sum(balances.values()) for kind, balances in house_balances(books).items()}
    return Figures.of(
        **totals.sums,
        # The accounts sum to zero, so what is not the house's is the players': no need to read every one of theirs.
        closing_liability=held["stakes"] - sum(held.values()),
        in_play=held["stakes"],
        closing_cash=-held["cage"] - held["till"],
        closing_banks=held["bank"] + held["rake"],
        closing_chips=held["chips"],
    )


@command(DayClosed, by=MANAGERS | {TIMER})
def close(decision: Decision, closed: DayClosed) -> None:
    books = decision.books
    house = books.house
    if closed.day not in (None, house.day):
        raise WRONG_DAY(f"The open `day` is {house.day}.", field="day", id=house.day)
    if not close_is_due(books, decision.at):
        if decision.actor.id == TIMER:
            raise NOT_DUE(f"The day runs until {house.cut_off}.")
        if part_of(house.day) >= MAX_PARTS:
            raise TOO_MANY_CLOSES(
                f"A date has at most {MAX_PARTS} parts; this one ends at {house.cut_off}.",
                limit=MAX_PARTS,
                until=house.cut_off,
            )
    today = closed.next_day[:10]
    require_date(today, decision.at)
    require_cut_off(closed.next_cut_off, decision.at)
    decision.emit(
        DayClosed(label_after(house.day, today), closed.next_cut_off, house.day, figures_so_far(books)), stream=HOUSE
    )


@command(CashCounted, by=CASHIERS)
def count_cash(decision: Decision, counted: CashCounted) -> None:
    if counted.day == decision.books.house.day:
        raise DAY_OPEN(f"Close {counted.day} first: the count is held against its closing cash.")
    day = find_closed_day(decision.books, counted.day)
    if len(day.counts) >= MAX_COUNTS:
        raise TOO_MANY_COUNTS(f"The cash of one day is counted at most {MAX_COUNTS} times.", limit=MAX_COUNTS)
    difference = counted.amount - day.figures.closing_cash
    if not count_is_held(
        decision, CashCounted(counted.day, counted.amount), counted.amount, difference, bool(day.counts)
    ):
        decision.emit(replace(counted, difference=difference), stream=HOUSE)


def find_closed_day(books: Books, label: str) -> ClosedDay:
    day = books.get(ClosedDay, label)
    if day is None:
        raise DAY_NOT_FOUND(f"There is no gaming day {label}. The open one is {books.house.day}.", id=label)
    return day


@record("second_night")
class SecondNight(Record, frozen=True):
    """Its id is a date under which a change of the cut-off has put two nights."""

    first: str
    """The label with which the second began."""


def night_span(books: Books, label: str) -> tuple[str, str]:
    """The first label of a night, and a text that sorts after its last. Any other part of a date stands for itself."""
    second, end = books.get(SecondNight, label[:10]), "~"
    if second is None or label not in (second.id, second.first):
        return label, label + end
    return (label, second.first) if label == second.id else (label, second.id + end)
