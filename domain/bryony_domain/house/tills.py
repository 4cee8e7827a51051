"""A cashier's drawer: its float, what passes through it, and the blind count that closes it."""

from typing import Any, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from bryony_domain.core.books import Books, Record, record
from bryony_domain.core.decision import Actor, Decision, command
from bryony_domain.core.events import Event, Fact, fact
from bryony_domain.house.approvals import HeldCount, count_is_held
from bryony_domain.house.codes import COUNT_SUPERSEDED
from bryony_domain.house.daily_totals import add_to_differences, with_earlier_counts
from bryony_domain.house.day import MAX_COUNTS, TOO_MANY_COUNTS, Cash, CashCount
from bryony_domain.house.postings import Posting, post
from bryony_domain.house.roles import CASHIERS, MANAGERS, OWNERS, require
from bryony_domain.house.totals import count
from bryony_domain.ledger.accounts import CAGE, CHIPS, OVER_SHORT, AmountOrZero, Tender, Transfer, drawer, signed
from bryony_domain.ledger.chart import MOVEMENTS
from bryony_domain.ledger.codes import BAD_ID
from bryony_domain.ledger.refusals import NotFound, Refusal

OWN_TILL = Refusal.declare("own_till", "Someone else must correct the close of one's own till.")
TILL_CLOSED = Refusal.declare("till_closed", "The till has been closed.")
TILL_NOT_FOUND = NotFound.declare("till_not_found", "There is no such till.")
TILL_OPEN = Refusal.declare("till_open", "The cashier has an open till already, or the till has not been closed.")
TOO_MANY_TILLS = Refusal.declare("too_many_tills", "The house has too many open tills.")

MAX_OPEN_TILLS = 200


class TenderTotals(Struct, frozen=True):
    """Each is net of the reversals that were made while the till was open."""

    taken: int = 0
    paid: int = 0


@record("till")
class Till(Record, frozen=True):
    """An open one."""

    cashier: str
    opened_at: str
    position: int
    float: int
    topped_up: int = 0
    skimmed: int = 0
    tenders: dict[Tender, TenderTotals] = field(default_factory=dict)
    counts: tuple[CashCount, ...] = ()
    """Those made in mid-shift."""


@record("closed_till")
class ClosedTill(Record, frozen=True):
    shift: Till
    day: str
    expected: int
    closes: tuple[CashCount, ...]
    """The count that closed it, and then each correction of that."""


def find_till(books: Books, id: str) -> Till | ClosedTill:
    till = books.get(Till, id) or books.get(ClosedTill, id)
    if till is None:
        raise TILL_NOT_FOUND(f"There is no till {id[:80]}.", id=id[:80])
    return till


def is_own(till: Till, actor: Actor) -> bool:
    return till.cashier == actor.person


def own_till(books: Books, actor: Actor) -> Till | None:
    return next((till for till in books.every(Till) if is_own(till, actor)), None)


def _open_till(books: Books, id: str) -> Till:
    till = find_till(books, id)
    if isinstance(till, ClosedTill):
        raise TILL_CLOSED(f"That till was closed at {till.closes[0].at}. Open another.")
    return till


def _usable_till(decision: Decision, id: str) -> Till:
    till = _open_till(decision.books, id)
    if not is_own(till, decision.actor) and not decision.approved:
        require(decision.actor, MANAGERS, "use another cashier's till")
    return till


def _outdate_held_count(books: Books, till: str) -> None:
    books.update(HeldCount, till, lambda held: HeldCount(held.id))


# What passes through a till


class Tendered(Posting, frozen=True):
    """Money that crosses the counter. Cash goes by the `till` if there is one, and otherwise by the safe."""

    till: str | None = None
    tender: Tender = "cash"

    def account_of(self, kind: str, stream: str) -> str:
        if kind != CAGE:
            return super().account_of(kind, stream)
        if self.tender == "cash":
            return drawer(self.till) if self.till else CAGE
        return CHIPS if self.tender == "chips" else f"tender:{self.tender}"

    def evolve(self, books: Books, event: Event[Any]) -> None:
        super().evolve(books, event)
        self._total(books, self.amount)

    def reversal(self, books: Books, stream: str, position: int) -> list[Transfer]:
        if self.till and not books.get(Till, self.till):
            return replace(self, till=None).reversal(books, stream, position)
        return super().reversal(books, stream, position)

    def undo(self, books: Books, reversal: Event[Any], position: int) -> None:
        self._total(books, -self.amount)

    def _total(self, books: Books, amount: int) -> None:
        def totalled(till: Till) -> Till:
            before = till.tenders.get(self.tender, TenderTotals())
            taken, paid = (amount, 0) if MOVEMENTS[self.event_type].routes[0][0] == CAGE else (0, amount)
            totals = TenderTotals(before.taken + taken, before.paid + paid)
            return replace(till, tenders=till.tenders | {self.tender: totals})

        if self.till:
            books.update(Till, self.till, totalled)
            if self.tender == "cash":
                _outdate_held_count(books, self.till)


T = TypeVar("T", bound=Tendered)


def at_till(decision: Decision, asked: T) -> T:
    """With the till that is meant: the one named, or else the cashier's own. An approver's is never meant."""
    if asked.till is not None:
        _usable_till(decision, asked.till)
    elif not decision.approved and (till := own_till(decision.books, decision.actor)):
        return replace(asked, till=till.id)
    return asked


# Opening, topping up and skimming


@fact("till.opened")
class TillOpened(Fact, frozen=True):
    float: AmountOrZero
    cashier: str = ""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.put(Till(event.stream, self.cashier, event.at, event.position, self.float))


@command(TillOpened, by=CASHIERS)
def open_till(decision: Decision, opened: TillOpened) -> None:
    books, id, cashier = decision.books, decision.stream, decision.actor.person
    if till := own_till(books, decision.actor):
        raise TILL_OPEN(f"You have the open till {till.id}. Close it first.", id=till.id)
    if len(books.ids(Till.kind)) >= MAX_OPEN_TILLS:
        raise TOO_MANY_TILLS(f"A house has at most {MAX_OPEN_TILLS} open tills; close one first.", limit=MAX_OPEN_TILLS)
    if not id.startswith("til_") or books.get(Till, id) or books.get(ClosedTill, id):
        raise BAD_ID("A till needs a new id that starts with til_.")
    decision.emit(TillOpened(opened.float, cashier), [Transfer(drawer(id), CAGE, opened.float)])


class _WithTheSafe(Posting, frozen=True):
    def evolve(self, books: Books, event: Event[Any]) -> None:
        self._total(books, event.stream, self.amount)

    def reversal(self, books: Books, stream: str, position: int) -> list[Transfer]:
        _open_till(books, stream)
        return super().reversal(books, stream, position)

    def undo(self, books: Books, reversal: Event[Any], position: int) -> None:
        self._total(books, reversal.stream, -self.amount)

    def _total(self, books: Books, id: str, amount: int) -> None:
        up, down = (amount, 0) if isinstance(self, TillToppedUp) else (0, amount)
        books.update(Till, id, lambda till: replace(till, topped_up=till.topped_up + up, skimmed=till.skimmed + down))
        _outdate_held_count(books, id)


@fact("till.topped_up")
class TillToppedUp(_WithTheSafe, frozen=True):
    """Cash goes from the safe to the till."""


@fact("till.skimmed")
class TillSkimmed(_WithTheSafe, frozen=True):
    """Cash goes from the till to the safe."""


def move_cash(decision: Decision, moved: _WithTheSafe) -> None:
    _usable_till(decision, decision.stream)
    post(decision, moved)


command(TillToppedUp, by=CASHIERS)(move_cash)
command(TillSkimmed, by=CASHIERS)(move_cash)


# Counts


class _TillCount(Fact, frozen=True, omit_defaults=False):
    counted: Cash
    expected: int = 0
    difference: int = 0
    """Over if positive, short if negative."""

    def as_count(self, event: Event[Any]) -> CashCount:
        return CashCount(self.counted, self.difference, event.at, event.actor, event.position)


@fact("till.counted")
class TillCounted(_TillCount, frozen=True):
    """A count in mid-shift. It moves no coin."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        books.update(Till, event.stream, lambda till: replace(till, counts=(*till.counts, self.as_count(event))))


@fact("till.closed")
class TillClosed(_TillCount, frozen=True):
    shift: Till | None = None
    """The till as it stood."""

    def evolve(self, books: Books, event: Event[Any]) -> None:
        assert self.shift is not None
        count(books, event)
        add_to_differences(books, event, self.difference)
        books.remove(Till, event.stream)
        books.put(ClosedTill(event.stream, self.shift, books.house.day, self.expected, (self.as_count(event),)))


@fact("till.recounted")
class TillRecounted(_TillCount, frozen=True):
    """The close was mistyped. The till's cash is in the safe by now, so the safe takes the change."""

    was: int = 0

    def evolve(self, books: Books, event: Event[Any]) -> None:
        count(books, event)
        books.update(ClosedTill, event.stream, lambda till: replace(till, closes=(*till.closes, self.as_count(event))))


def _require_room_for_a_count(counts: tuple[CashCount, ...]) -> None:
    if len(counts) >= MAX_COUNTS:
        raise TOO_MANY_COUNTS(
            f"A till is counted at most {MAX_COUNTS} times in its shift, and as often after it.", limit=MAX_COUNTS
        )


@command(TillCounted, by=CASHIERS)
def count_till(decision: Decision, asked: TillCounted) -> None:
    till = _usable_till(decision, decision.stream)
    _require_room_for_a_count(till.counts)
    expected = -decision.books.balance(drawer(till.id))
    decision.emit(TillCounted(asked.counted, expected, asked.counted - expected))


@command(TillClosed, by=CASHIERS)
def close_till(decision: Decision, asked: TillClosed) -> None:
    till = _usable_till(decision, decision.stream)
    # Or what has passed through the till since would be posted as over or short.
    if decision.approved and decision.books.get(HeldCount, till.id) != HeldCount(till.id, asked.counted):
        raise COUNT_SUPERSEDED(
            "This till has been used, or counted again, since that count. Decline it, and count again."
        )
    account = drawer(till.id)
    expected = -decision.books.balance(account)
    off = with_earlier_counts(decision, asked.counted - expected)
    if count_is_held(decision, TillClosed(asked.counted), asked.counted, off):
        return
    closed = TillClosed(asked.counted, expected, asked.counted - expected, till)
    decision.emit(closed, [signed(account, OVER_SHORT, closed.difference), Transfer(CAGE, account, asked.counted)])


@command(TillRecounted, by=MANAGERS)
def recount_till(decision: Decision, asked: TillRecounted) -> None:
    till = find_till(decision.books, decision.stream)
    if isinstance(till, Till):
        raise TILL_OPEN("This till is open, so it has no close to correct.")
    if is_own(till.shift, decision.actor) and decision.actor.role not in OWNERS:
        raise OWN_TILL("You know by now what this till should have held, so another manager must correct its close.")
    _require_room_for_a_count(till.closes)
    if count_is_held(decision, TillRecounted(asked.counted), asked.counted, 0, again=True):
        return
    was = till.closes[-1].amount
    recounted = TillRecounted(asked.counted, till.expected, asked.counted - till.expected, was)
    decision.emit(recounted, [signed(CAGE, OVER_SHORT, asked.counted - was)])
