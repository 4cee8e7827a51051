"""Balances and records, as the rows that are stored beside the log."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from bryony_domain.core.books import BALANCE, RECORD_KINDS, ROUND, Books
from bryony_service.postgres.database import Connection
from bryony_service.postgres.guarded import as_columns
from bryony_service.store.head import LogDamaged
from bryony_service.store.seals import row_seal

Row = tuple[str, str]
"""The kind of a record, or `BALANCE`, and its id."""

_encode = msgspec.json.Encoder().encode


def sealed_rows(
    key: bytes, books: Books, rows: Iterable[Row]
) -> tuple[list[tuple[str, int, int]], list[tuple[str, str, str, int]], list[Row]]:
    """As the books have them: the balances to write, the records to write, and the records to remove."""
    balances, records, removed = [], [], []
    for kind, id in rows:
        if kind == BALANCE:
            balance = books.balance(id)
            balances.append((id, balance, row_seal(key, kind, id, balance)))
        elif kind not in RECORD_KINDS or (record := books.by_kind[kind].get(id)) is None:
            if kind != ROUND:
                removed.append((kind, id))
        else:
            value = _encode(record).decode()
            records.append((kind, id, value, row_seal(key, kind, id, value)))
    return balances, records, removed


def unsealed(key: bytes, kind: str, id: str, value: Any, seal: int | None) -> Any:
    """The balance or the record in a row, if the house wrote it."""
    if seal != row_seal(key, kind, id, value):
        raise LogDamaged(f"one of its `{kind}` rows was changed in the database")
    return value if kind == BALANCE else msgspec.json.decode(value, type=RECORD_KINDS[kind])


async def remove_records(connection: Connection, house: str, records: Sequence[Row]) -> None:
    await connection.execute(
        "DELETE FROM records WHERE house = $1 AND (kind, id) IN (SELECT * FROM unnest($2::text[], $3::text[]))",
        house,
        *as_columns(records, 2),
    )
