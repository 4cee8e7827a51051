"""Whether the database's disk has room. A server on a full one stays up, and answers every question but a write."""

import asyncio
import time

import asyncpg

from bryony_service.base.answers import Unavailable
from bryony_service.postgres.database import Database

TRUSTED_SECONDS = 0.5
"""Anyone may ask for a node's health, so an answer serves for a while."""
PATIENCE_SECONDS = 1

# With so little memory the series spills into a temporary file, of 140 kB. That needs no privilege, and leaves no dead row.
_SPILL = """SELECT set_config('work_mem', '64kB', true), set_config('temp_tablespaces', '', true);
            SELECT count(*) FROM generate_series(1, 10000)"""


class Disk:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._full = False
        self._probe: asyncio.Task[None] | None = None
        self._probed_at = 0.0

    async def is_full(self) -> bool:
        """If the probe is slow or fails in another way, the last answer stands: a busy node is not a sick one."""
        if self._probe is None or (self._probe.done() and time.monotonic() > self._probed_at + TRUSTED_SECONDS):
            self._probe = asyncio.create_task(self._spill())
        await asyncio.wait([self._probe], timeout=PATIENCE_SECONDS)
        return self._full

    async def _spill(self) -> None:
        try:
            async with self._database.glancing() as connection:
                await connection.execute(_SPILL)
            self._full = False
        except Unavailable as outage:
            self._full |= isinstance(outage.__cause__, asyncpg.DiskFullError)
        finally:
            self._probed_at = time.monotonic()
