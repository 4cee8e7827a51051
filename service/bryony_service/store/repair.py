"""Putting right the balances and records that the writer keeps beside the log, from the log."""

import msgspec

from bryony_domain.audit.merkle import Frontier, leaf_hash
from bryony_domain.core.books import BALANCE, RECORD_KINDS, Books
from bryony_domain.ledger.chart import is_possible
from bryony_domain.ledger.refusals import Rejection
from bryony_domain.rules import decode
from bryony_service.base.codes import LOG_UNFIT_TO_REBUILD
from bryony_service.postgres.database import Connection, Database, transaction
from bryony_service.store.head import Head, check_seal, lock_head, read_head

PAGE = 5_000

Row = tuple[str, str]
"""The kind of a record, or `BALANCE`, and its id."""


class _Replay:
    """Books made from the log alone, and only from a log that leads to a head which the house sealed."""

    def __init__(self, house: str, seal_key: bytes) -> None:
        self._house = house
        self._seal_key = seal_key
        self._tree = Frontier()
        self.books = Books()

    async def reach(self, connection: Connection, head: Head) -> None:
        check_seal(self._seal_key, self._house, head)
        for after in range(self._tree.size, head.size, PAGE):
            rows = await connection.fetch(
                "SELECT line FROM events WHERE house = $1 AND position > $2 AND position <= $3 ORDER BY position",
                self._house,
                after,
                min(after + PAGE, head.size),
            )
            self._tree.extend([leaf_hash(line) for (line,) in rows])
            try:
                for (line,) in rows:
                    self.books.evolve(decode(line))
            except Exception as error:  # The house's own events always evolve. Others may fail in any way.
                raise _unsound("holds an event that cannot be followed") from error
            self.books.rule_off()
        if (self._tree.size, self._tree.packed) != (head.size, head.frontier):
            raise _unsound("does not lead to its sealed head")

    def rows(self) -> dict[Row, str]:
        """As the writer would store them, less the balances of zero."""
        by_kind = self.books.by_kind
        return {
            (kind, id): msgspec.json.encode(value).decode()
            for kind in (BALANCE, *RECORD_KINDS)
            for id, value in by_kind[kind].items()
            if value
        }


def _unsound(fault: str) -> Rejection:
    return LOG_UNFIT_TO_REBUILD(f"The log {fault}, so nothing is rebuilt from it. `bryony check` says where.")


async def repair_books(database: Database, house: str, seal_key: bytes) -> list[Row]:
    """Rewrite the rows that differ from the log, and say which they were. Writers wait only while that is done."""
    replay = _Replay(house, seal_key)
    async with database.reading() as connection:
        stored = await connection.fetch(
            """SELECT size, frontier, seal, at, kind, id, value FROM heads LEFT JOIN (
                   SELECT $2 AS kind, account AS id, balance::text AS value FROM balances WHERE house = $1 AND balance <> 0
                   UNION ALL SELECT kind, id, value FROM records WHERE house = $1
               ) AS state ON true WHERE house = $1""",
            house,
            BALANCE,
        )
        await replay.reach(connection, Head(*stored[0][:4]))
        held, due = {(row["kind"], row["id"]): row["value"] for row in stored if row["id"]}, replay.rows()
        wrong = sorted(row for row in held.keys() | due.keys() if held.get(row) != due.get(row))
        if wrong:
            await replay.reach(connection, await read_head(connection, house))
            async with transaction(connection):
                await replay.reach(connection, await lock_head(connection, house))
                await _rewrite(connection, house, replay.books, wrong)
    return wrong


async def _rewrite(connection: Connection, house: str, books: Books, rows: list[Row]) -> None:
    balances = {id: books.balance(id) for kind, id in rows if kind == BALANCE}
    for account, balance in balances.items():
        if not is_possible(account, balance):
            raise _unsound(f"overdraws {account}")
    await connection.execute(
        """INSERT INTO balances (house, account, balance) SELECT $1, * FROM unnest($2::text[], $3::bigint[])
           ON CONFLICT (house, account) DO UPDATE SET balance = excluded.balance""",
        house,
        list(balances),
        list(balances.values()),
    )
    records = [(kind, id, books.by_kind.get(kind, {}).get(id)) for kind, id in rows if kind != BALANCE]
    await connection.execute(
        """WITH due AS (SELECT * FROM unnest($2::text[], $3::text[], $4::text[]) AS due (kind, id, value)),
           removed AS (DELETE FROM records WHERE house = $1 AND (kind, id) IN (SELECT kind, id FROM due WHERE value IS NULL))
           INSERT INTO records (house, kind, id, value) SELECT $1, * FROM due WHERE value IS NOT NULL
           ON CONFLICT (house, kind, id) DO UPDATE SET value = excluded.value""",
        house,
        [kind for kind, _, _ in records],
        [id for _, id, _ in records],
        [record and msgspec.json.encode(record).decode() for _, _, record in records],
    )
