"""Sealing the houses that 0.1.0 left, at a data folder's first start since.

Who holds which token cannot be checked against the log. So the folder notes which houses are still to be sealed, and
putting an old head back in the database does not have a house sealed a second time.
"""

from collections.abc import Awaitable, Callable
from pathlib import Path

import structlog

from bryony_domain.audit.merkle import HASH_BYTES
from bryony_domain.ledger.refusals import Refusal
from bryony_service.base.atomic_files import write_private
from bryony_service.node.house import House
from bryony_service.postgres.database import Database
from bryony_service.store.head import LogDamaged
from bryony_service.store.sealing import seal_house

UNSEALED_FILE = "unsealed.houses"

log = structlog.get_logger()


async def seal_houses(folder: Path, database: Database, find: Callable[[str], Awaitable[House]]) -> None:
    """A house whose log is not sound stops, and the others go on."""
    note = folder / UNSEALED_FILE
    noted = note.read_text().split() if note.exists() else None
    async with database.reading() as connection:
        rows = await connection.fetch("SELECT house FROM heads WHERE length(seal) <= $1 ORDER BY house", HASH_BYTES)
    left = []
    for name in [name for (name,) in rows if noted is None or name in noted]:
        house = await find(name)
        try:
            await seal_house(database.url, name, house.keys)
        except (LogDamaged, Refusal):
            house.writer.stop(LogDamaged("its log or its head was changed, and so its rows cannot be sealed"))
            left.append(name)
    if left != noted:
        try:
            write_private(note, "".join(f"{name}\n" for name in left))
        except OSError as error:
            log.warning("the data folder cannot be written", file=str(note), why=error.strerror)
