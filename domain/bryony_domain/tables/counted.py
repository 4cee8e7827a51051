"""A table at which nobody keys the bets. Its win is counted: drop + closer + credits - fills - opener."""

from datetime import date, timedelta
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from bryony_domain.core.books import Books
from bryony_domain.core.decision import Decision, command
from bryony_domain.core.events import Event, fact
from bryony_domain.house.approvals import waits
from bryony_domain.house.codes import COUNT_SUPERSEDED
from bryony_domain.house.controls import controls
from bryony_domain.house.daily_totals import add_to_differences, with_earlier_counts
from bryony_domain.house.day import find_closed_day
from bryony_domain.house.players import find_player
from bryony_domain.house.postings import Reversible, post
from bryony_domain.house.roles import MANAGERS
from bryony_domain.house.totals import add_to_totals, count
from bryony_domain.ledger.accounts import CAGE, CHIPS, MAX_AMOUNT, VAULT, Amount, AmountOrZero, Transfer, bank, signed
from bryony_domain.ledger.codes import INVALID_REQUEST
from bryony_domain.ledger.refusals import Refusal
from bryony_domain.tables.roundless import DeclaredEdge, RoundlessKind, roundless
from bryony_domain.tables.table import Closer, Table, find_open_table, find_table

COUNT_NEEDED = Refusal.declare("count_needed", "A counted table's tray must be counted before it closes.")
DAY_TOO_OLD = Refusal.declare("day_too_old", "A count or rating can belong to a day up to a week back.")
NOT_COUNTED = Refusal.declare("not_counted", "Only a counted table takes counts and ratings.")

DAYS_BACK = 7
MAX_RATED_ROUNDS = 100_000

DayLabel = Annotated[str, Meta(min_length=10, max_length=13)]
RatedRounds = Annotated[int, Meta(ge=1, le=MAX_RATED_ROUNDS)]


@roundless
class CountedKind(RoundlessKind):
    id = "counted"
    name = "Counted table"
    options = DeclaredEdge
    bank_is_exact = False

    def before_closing(self, decision: Decision) -> None:
        closer = find_table(decision.books, decision.stream).closer
        if closer is None or closer.amount != decision.books.balance(bank(decision.stream)):
            raise COUNT_NEEDED("Count the tray first: give its `closer`, after the last fill or credit.")


def _counted_table(books: Books, id: str) -> Table:
    table = find_table(books, id)
    if table.game != CountedKind.id:
        raise NOT_COUNTED(f"This table's `game` is {table.game}, not {CountedKind.id}.")
    return table


def earliest_day(today: str) -> str:
    return (date.fromisoformat(today[:10]) - timedelta(days=DAYS_BACK)).isoformat()


def _recent_day(books: Books, day: str | None) -> str:
    today = books.house.day
    if day is None or day == today:
        return today
    if day < (earliest := earliest_day(today)):
        raise DAY_TOO_OLD(
            f"That belongs to {day}, and the earliest `day` that can still change is {earliest}.", field="day"
        )
    return find_closed_day(books, day).id


def won(event: Event[Any]) -> int:
    """By a count, or by its reversal."""
    return sum([-t.amount if t.to in (CAGE, CHIPS) else t.amount for t in event.transfers])


@fact("table.counted")
class TableCounted(Reversible, frozen=True):
    closer: AmountOrZero | None = None
    """The chips in the tray."""
    drop: AmountOrZero | None = None
    """The cash in the box."""
    day: DayLabel | None = None
    """The gaming day that the win belongs to."""
    win: int = 0

    def transfers(self, stream: str) -> list[Transfer]:
        drop = self.drop or 0
        return [Transfer(CAGE, VAULT, drop), signed(CHIPS, bank(stream), self.win - drop)]

    def evolve(self, books: Books, event: Event[Any]) -> None:
        count(books, event, late_win=self._late(books, event))
        add_to_differences(books, event, min(self.win, 0))
        closer = None if self.closer is None else Closer(event.position, self.closer)
        books.update(Table, event.stream, lambda it: replace(it, closer=closer or it.closer, recount_due=False))

    def reversal(self, books: Books, stream: str, position: int) -> list[Transfer]:
        _recent_day(books, self.day)
        box, tray = super().reversal(books, stream, position)
        latest = find_table(books, stream).closer
        if self.closer is None:
            return [box]
        if latest is None or latest.position <= position:
            find_open_table(books, stream)
            return [box, tray]
        # The later count has set the bank to what the tray then held, whatever this one said.
        if not self.drop:
            raise COUNT_SUPERSEDED(f"The tray was counted again at event {latest.position}, which put the bank right.")
        return [box]

    def may_overdraw(self, stream: str) -> str:
        return bank(stream)

    def undo(self, books: Books, reversal: Event[Any], position: int) -> None:
        def uncounted(table: Table) -> Table:
            closer = None if table.closer and table.closer.position == position else table.closer
            return replace(table, closer=closer, recount_due=True)

        add_to_totals(books, {"late_win": self._late(books, reversal)})
        books.update(Table, reversal.stream, uncounted)

    def _late(self, books: Books, event: Event[Any]) -> int:
        return 0 if self.day == books.house.day else won(event)


@command(TableCounted, by=MANAGERS)
def count_table(decision: Decision, asked: TableCounted) -> None:
    books = decision.books
    table = _counted_table(books, decision.stream)
    if asked.closer is None and asked.drop is None:
        raise INVALID_REQUEST("Give `closer`, `drop` or both.")
    win = asked.drop or 0
    if asked.closer is not None:
        find_open_table(books, table.id)  # A box may be counted after its table has closed, but the tray is gone.
        win += asked.closer - books.balance(bank(table.id))
    if decision.approved and win != asked.win:
        raise COUNT_SUPERSEDED("The table's bank has changed since this count was made. Decline it, and count again.")
    counted = replace(asked, day=_recent_day(books, asked.day), win=win)
    # No figure is expected of a table. What can be stolen is a loss: chips that the books then take to be guests'.
    threshold, loss = controls(books).count_threshold, with_earlier_counts(decision, min(win, 0))
    doubtful = threshold is not None and (table.recount_due or loss > threshold)
    if not (doubtful and waits(decision, counted, abs(win), "table_count")):
        post(decision, counted)


@fact("table.rated")
class PlayerRated(Reversible, frozen=True):
    """The pit's estimate of one guest's play. It moves no coin."""

    player: str
    average_bet: Amount
    rounds: RatedRounds
    day: DayLabel | None = None
    edge: int = 0
    """The table's, in hundredths of a percent."""
    house: bool = False


@command(PlayerRated, by=MANAGERS)
def rate(decision: Decision, asked: PlayerRated) -> None:
    books = decision.books
    table, player = _counted_table(books, decision.stream), find_player(books, asked.player)
    if asked.average_bet * asked.rounds > MAX_AMOUNT:
        raise INVALID_REQUEST(
            f"`average_bet` times `rounds` can be at most {MAX_AMOUNT}.", field="average_bet", limit=MAX_AMOUNT
        )
    post(decision, replace(asked, day=_recent_day(books, asked.day), edge=table.options["edge"], house=player.house))
