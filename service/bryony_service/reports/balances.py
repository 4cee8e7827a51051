"""The ledger as a whole: its trial balance, and its journal."""

from collections.abc import AsyncGenerator

from bryony_domain.rules import decode
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection, Database
from bryony_service.projections.cursors import Cursor
from bryony_service.projections.ledger import balances_before
from bryony_service.projections.slices import BLOCK_BITS, gains_in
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
    for account, gain in gains_in(b"\n".join([line for (line,) in since])).items():
        balances[account] = balances.get(account, 0) + gain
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
