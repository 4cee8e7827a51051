"""The ledger as a whole: its trial balance, and its journal."""

from collections.abc import AsyncGenerator

import msgspec

from bryony_domain.ledger.accounts import Transfer
from bryony_domain.rules import decode
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection, Database
from bryony_service.projections.cursors import Cursor
from bryony_service.projections.ledger import BLOCK_BITS, balances_before
from bryony_service.reports.hledger import Journal

PAGE = 2_000


async def trial_balance(database: Database, house: str) -> tuple[int, dict[str, int]]:
    """The length of the log, and every account's balance there. The writer keeps these, so they never lag."""
    async with database.reading() as connection:
        rows = await connection.fetch(
            "SELECT size, account, balance FROM heads LEFT JOIN balances USING (house) WHERE house = $1 ORDER BY account",
            house,
        )
    return rows[0]["size"], {account: balance async for _, account, balance in paced(rows) if account}


class _Moved(msgspec.Struct):
    transfers: tuple[Transfer, ...]


_moved = msgspec.json.Decoder(_Moved).decode


async def past_balances(connection: Connection, house: str, cursor: Cursor, position: int) -> dict[str, int]:
    """Of every account that had moved by a position, which the projections must have reached."""
    rows = await connection.fetch(
        """SELECT account, (SELECT balance FROM entries
                            WHERE house = $1 AND account LIKE 'player:%' AND player = substr(account, 8)
                              AND position <= $2 AND balance IS NOT NULL ORDER BY position DESC LIMIT 1)
           FROM balances WHERE house = $1""",
        house,
        position,
    )
    block, own = position >> BLOCK_BITS, [account for account, _ in rows if not account.startswith("player:")]
    balances = await balances_before(connection, house, cursor.generation, own, block)
    since = await connection.fetch(
        "SELECT line FROM events WHERE house = $1 AND position BETWEEN $2 AND $3", house, block << BLOCK_BITS, position
    )
    async for (line,) in paced(since):
        for transfer in _moved(line).transfers:
            balances[transfer.source] = balances.get(transfer.source, 0) - transfer.amount
            balances[transfer.to] = balances.get(transfer.to, 0) + transfer.amount
    return dict(sorted((balances | {account: held for account, held in rows if held is not None}).items()))


async def journal_text(
    database: Database, house: str, size: int, balances: dict[str, int], journal: Journal
) -> AsyncGenerator[bytes, None]:
    """It holds no connection between pages, so a slow reader costs the house nothing."""
    yield journal.heading(house, size).encode()
    for after in range(0, size, PAGE):
        async with database.reading() as connection:
            rows = await connection.fetch(
                "SELECT line FROM events WHERE house = $1 AND position > $2 AND position <= $3 ORDER BY position",
                house,
                after,
                min(after + PAGE, size),
            )
        yield "".join([journal.enter(decode(line)) async for (line,) in paced(rows)]).encode()
        if journal.ended:
            break
    # The stored balances are a witness from outside the log, but only of its end.
    yield journal.closing(journal.balances if journal.ended else balances).encode()
