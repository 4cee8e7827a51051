"""Counts and ratings at a table whose bets nobody keys."""

from msgspec import Struct

from bryony_domain.house.roles import MANAGERS
from bryony_domain.ledger.accounts import Amount, AmountOrZero, bank
from bryony_domain.tables.counted import DayLabel, PlayerRated, RatedRounds, TableCounted
from bryony_service.base.answers import Answer
from bryony_service.node.house import Done
from bryony_service.store.texts import noting
from bryony_service.usecases.call import Call, usecase
from bryony_service.usecases.fields import Id, Note, Strict
from bryony_service.writer.orders import Decider


class TableCount(Strict, frozen=True):
    closer: AmountOrZero | None = None
    """The chips in the tray, with any that were found in the box."""
    drop: AmountOrZero | None = None
    """The cash in the box."""
    day: DayLabel | None = None
    """The gaming day that it belongs to, up to a week back. By default, the open one."""
    note: Note | None = None


class CountedWin(Struct):
    position: int
    win: int
    """Since the table's last count."""
    bank: int


@usecase(by=MANAGERS, direct=True)
async def count_table(call: Call, table: str, body: TableCount) -> Answer[CountedWin]:
    """Enter the count of a counted table's tray, its box, or both. Under `count_threshold`, a loss may wait."""

    def work(decider: Decider) -> CountedWin:
        counted = decider.decide(table, TableCounted(body.closer, body.drop, body.day))[0].data
        win = counted.win if isinstance(counted, TableCounted) else 0  # Or else it waits for approval.
        return CountedWin(decider.position, win, decider.books.balance(bank(table)))

    return await call.submit(work, after=noting(call.house.name, body.note))


class Rating(Strict, frozen=True):
    player: Id
    average_bet: Amount
    rounds: RatedRounds
    day: DayLabel | None = None
    note: Note | None = None


@usecase(by=MANAGERS, direct=True)
async def rate_player(call: Call, table: str, body: Rating) -> Answer[Done]:
    """Estimate one guest's play at a counted table. It adds to the turnover and the expected win, and moves no coin."""
    rated = PlayerRated(body.player, body.average_bet, body.rounds, body.day)
    return await call.command(table, rated, player=body.player, after=noting(call.house.name, body.note, body.player))
