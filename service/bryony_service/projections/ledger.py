"""The ledger over time: each date's postings and drops in `period_sums`, and what accounts held in `past_balances`."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, ClassVar

from msgspec.structs import replace

from bryony_domain.core.events import Event, Fact
from bryony_domain.edge.summary import POSTED, drop, postings
from bryony_domain.house.day import DayClosed
from bryony_domain.house.founding import HouseOpened
from bryony_domain.tables.wallet import Debited
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection
from bryony_service.postgres.guarded import as_columns
from bryony_service.projections.edge import day_after, first_of_month, open_day
from bryony_service.projections.interface import Projection, Rows
from bryony_service.projections.slices import Slice

POSTING, DROP = "posting", "drop"


class Ledger(Projection):
    follows: ClassVar[Collection[str]] = {*POSTED, HouseOpened.event_type, DayClosed.event_type}
    tables: ClassVar[Sequence[str]] = ("period_sums", "past_balances")
    writes: ClassVar[Sequence[str]] = (
        """INSERT INTO period_sums (house, generation, figure, monthly, first_day, key, amount)
           SELECT $1, $2, new.* FROM guard,
               unnest($?::text[], $?::bool[], $?::text[], $?::text[], $?::text[]::numeric[]) new
           ON CONFLICT (house, generation, figure, monthly, first_day, key)
           DO UPDATE SET amount = period_sums.amount + excluded.amount""",
        """INSERT INTO past_balances (house, generation, account, block, balance)
           SELECT $1, $2, new.* FROM guard, unnest($?::text[], $?::bigint[], $?::bigint[]) new
           ON CONFLICT (house, generation, account, block) DO UPDATE SET balance = excluded.balance""",
    )

    def __init__(self) -> None:
        self._day = ""
        self._by_date: Counter[tuple[str, str, str]] = Counter()
        self._balances: Counter[str] = Counter()
        self._past: dict[tuple[str, int], int] = {}

    async def resume(self, connection: Connection, house: str, generation: int, slice: Slice) -> None:
        self._day = await open_day(connection, house, generation)
        moved = {account for gains in slice.gains.values() for account in gains}
        accounts = [account for account in moved if not account.startswith("player:")]
        before = min(slice.gains, default=0) + 1
        self._balances = Counter(await balances_before(connection, house, generation, accounts, before))

    async def follow_slice(self, slice: Slice) -> None:
        async for event in paced(_debits_joined(slice.events)):
            self.follow(event)
        async for block, gains in paced(slice.gains.items()):
            for account, gain in gains.items():
                if not account.startswith("player:"):
                    self._balances[account] += gain
                    self._past[account, block] = self._balances[account]

    def follow(self, event: Event[Fact]) -> None:
        self._day = day_after(event, self._day)
        if event.transfers and event.type in POSTED:
            for (date, account), amount in postings(event, self._day[:10]).items():
                self._by_date[POSTING, date, account] += amount
            if dropped := drop(event):
                self._by_date[DROP, dropped[0], event.stream] += dropped[1]

    def _sums(self) -> dict[tuple[Any, ...], int]:
        sums: Counter[tuple[Any, ...]] = Counter()
        for (figure, date, key), amount in self._by_date.items():
            sums[figure, False, date, key] = amount
            sums[figure, True, first_of_month(date), key] += amount
        return dict(sums)

    async def arguments(self) -> list[Any]:
        sums = [(*key, str(amount)) for key, amount in self._sums().items()]
        return [*as_columns(sums, 5), *as_columns([(*key, balance) for key, balance in self._past.items()], 3)]

    async def rows(self) -> Rows:
        return {"period's sum": self._sums(), "past balance": {**self._past}}

    async def stored(self, connection: Connection, house: str, generation: int) -> Rows:
        found = {}
        for what, columns in {
            "period's sum": "figure, monthly, first_day, key, amount FROM period_sums",
            "past balance": "account, block, balance FROM past_balances",
        }.items():
            rows = await connection.fetch(f"SELECT {columns} WHERE house = $1 AND generation = $2", house, generation)
            found[what] = {tuple(row[:-1]): row[-1] async for row in paced(rows)}
        return found


def _debits_joined(events: Sequence[Event[Fact]]) -> Iterator[Event[Fact]]:
    """Each run of one table's debits as one for their sum. It posts the same, since all players share an ordinary account."""
    for (type, _), run in groupby(events, attrgetter("type", "stream")):
        if type != Debited.event_type:
            yield from run
        elif debits := [event for event in run if event.transfers]:
            total = sum([transfer.amount for event in debits for transfer in event.transfers])
            yield replace(debits[0], transfers=(replace(debits[0].transfers[0], amount=total),))


async def balances_before(
    connection: Connection, house: str, generation: int, accounts: Sequence[str], block: int
) -> dict[str, int]:
    """Of those of the house's own accounts that had moved when that block began."""
    rows = await connection.fetch(
        """SELECT account, balance FROM unnest($3::text[]) AS wanted (account),
           LATERAL (SELECT balance FROM past_balances
                    WHERE house = $1 AND generation = $2 AND account = wanted.account AND block < $4
                    ORDER BY block DESC LIMIT 1) AS found""",
        *(house, generation, accounts, block),
    )
    return {row["account"]: row["balance"] for row in rows}


async def sums(
    connection: Connection, house: str, generation: int, figure: str, first: str, end: str, monthly: bool = False
) -> list[tuple[str, str, int]]:
    """Each date or month from `first` and before `end`, with each key and its amount, in order."""
    rows = await connection.fetch(
        """SELECT first_day, key, amount FROM period_sums
           WHERE house = $1 AND generation = $2 AND figure = $3 AND monthly = $4 AND first_day >= $5 AND first_day < $6
             AND amount <> 0 ORDER BY first_day, key""",
        *(house, generation, figure, monthly, first, end),
    )
    return [(date, key, int(amount)) async for date, key, amount in paced(rows)]
