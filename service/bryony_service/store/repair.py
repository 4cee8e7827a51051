"""Putting right the balances and records that the writer keeps beside the log, from the log."""

from collections import Counter

import msgspec

from bryony_domain.audit.merkle import Frontier, leaf_hash
from bryony_domain.core.books import BALANCE, RECORD_KINDS, Books
from bryony_domain.house.sign_in import CodeIssued, CodeRedeemed
from bryony_domain.house.tokens import TokenIssued
from bryony_domain.ledger.chart import is_possible
from bryony_domain.ledger.refusals import Rejection
from bryony_domain.rules import decode
from bryony_service.base.codes import LOG_UNFIT_TO_REBUILD
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection, Database, transaction
from bryony_service.postgres.guarded import as_columns
from bryony_service.store.head import Head, check_seal, head_of, lock_head, read_head
from bryony_service.store.rows import Row, remove_records, sealed_rows
from bryony_service.store.seals import LiveEvents, row_seal

PAGE = 5_000

Held = dict[Row, tuple[str, int | None]]
"""The value and the seal of each stored row."""

_NEW_SECRET = TokenIssued | CodeIssued | CodeRedeemed


class RowReplay:
    """Books made from the log alone, and only from a log that leads to a head which the house sealed."""

    def __init__(self, house: str, seal_key: bytes) -> None:
        self._house = house
        self._seal_key = seal_key
        self._tree = Frontier()
        self.books = Books()
        self.live = LiveEvents(seal_key)
        self.secrets: Counter[str] = Counter()
        """How many each token has been given."""

    async def reach(self, connection: Connection, head: Head) -> None:
        while rows := await connection.fetch(
            "SELECT line FROM events WHERE house = $1 AND position > $2 AND position <= $3 ORDER BY position",
            self._house,
            self._tree.size,
            min(self._tree.size + PAGE, head.size),
        ):
            try:
                await self._follow([line for (line,) in rows])
            except Exception as error:  # The house's own events always evolve. Others may fail in any way.
                raise _unsound("holds an event that cannot be followed") from error
        # With the log's time, so that a head of which only the time was changed can be mended.
        check_seal(self._seal_key, self._house, head._replace(at=self.books.at))
        if (self._tree.size, self._tree.packed) != (head.size, head.frontier):
            raise _unsound("does not lead to its sealed head")

    async def _follow(self, lines: list[bytes]) -> None:
        leaves = []
        async for line in paced(lines):
            self.books.evolve(event := decode(line))
            leaves.append((event.position, event.stream, event.round, leaf_hash(line)))
            if isinstance(event.data, _NEW_SECRET):
                self.secrets[event.stream] += 1
        self.books.rule_off()
        self._tree.extend(leaf for *_, leaf in leaves)
        self.live.take(self.live.sums_after(self.books, leaves))

    def differing(self, held: Held) -> list[Row]:
        due = self.rows()
        stored = {row: value for row, (value, _) in held.items() if (row[0], value) != (BALANCE, "0")}
        return sorted(row for row in stored.keys() | due.keys() if stored.get(row) != due.get(row))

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


async def stored_rows(connection: Connection, house: str) -> tuple[Head, Held]:
    rows = await connection.fetch(
        """SELECT size, frontier, seal, at, kind, id, value, row_seal FROM heads LEFT JOIN (
               SELECT $2 AS kind, account AS id, balance::text AS value, seal AS row_seal FROM balances WHERE house = $1
               UNION ALL SELECT kind, id, value, seal FROM records WHERE house = $1
           ) AS state ON true WHERE house = $1""",
        house,
        BALANCE,
    )
    held = {(row["kind"], row["id"]): (row["value"], row["row_seal"]) for row in rows if row["kind"] is not None}
    return head_of(rows[0] if rows else None), held


def badly_sealed(seal_key: bytes, held: Held) -> set[Row]:
    return {row for row, (value, seal) in held.items() if seal != row_seal(seal_key, *row, value)}


async def repair_books(database: Database, house: str, seal_key: bytes) -> list[Row]:
    """Rewrite the rows that differ from the log, and say which they were. Writers wait only while that is done."""
    replay = RowReplay(house, seal_key)
    async with database.reading() as connection:
        head, held = await stored_rows(connection, house)
        await replay.reach(connection, head)
        wrong = sorted({*replay.differing(held), *badly_sealed(seal_key, held)})
        wrong_time = [("head", "at")] * (head.at != replay.books.at)
        if wrong or wrong_time:
            await replay.reach(connection, await read_head(connection, house))
            async with transaction(connection):
                await replay.reach(connection, await lock_head(connection, house))
                await rewrite(connection, house, seal_key, replay.books, wrong)
                await connection.execute("UPDATE heads SET at = $2 WHERE house = $1", house, replay.books.at)
    return wrong + wrong_time


async def rewrite(connection: Connection, house: str, seal_key: bytes, books: Books, rows: list[Row]) -> None:
    balances, records, removed = sealed_rows(seal_key, books, rows)
    for account, balance, _ in balances:
        if not is_possible(account, balance):
            raise _unsound(f"overdraws {account}")
    await connection.execute(
        """INSERT INTO balances (house, account, balance, seal)
           SELECT $1, * FROM unnest($2::text[], $3::bigint[], $4::bigint[])
           ON CONFLICT (house, account) DO UPDATE SET balance = excluded.balance, seal = excluded.seal""",
        house,
        *as_columns(balances, 3),
    )
    await connection.execute(
        """INSERT INTO records (house, kind, id, value, seal)
           SELECT $1, * FROM unnest($2::text[], $3::text[], $4::text[], $5::bigint[])
           ON CONFLICT (house, kind, id) DO UPDATE SET value = excluded.value, seal = excluded.seal""",
        house,
        *as_columns(records, 4),
    )
    await remove_records(connection, house, removed)
