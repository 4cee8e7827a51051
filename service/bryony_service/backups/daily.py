"""A backup of each house in a second place, whenever one of its days has closed.

What is owed is read from the database and the folder, not remembered. So it does not matter which node closed the day, and
a backup that a crash or an unplugged disk prevented is written later.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator
from datetime import datetime
from pathlib import Path

import msgspec
import structlog

from bryony_domain.audit.lines import UNREADABLE
from bryony_domain.core.books import HOUSE
from bryony_domain.house.founding import HouseRecord
from bryony_service.backups.files import BackupError
from bryony_service.backups.taking import take
from bryony_service.base import metrics
from bryony_service.base.answers import Unavailable
from bryony_service.base.atomic_files import drafting
from bryony_service.node.node import Node

POLL_SECONDS = 5.0
RETRY_SECONDS = 60.0
LAST_SECONDS = 60
"""How long a node that is stopping works on what it still owes."""

log = structlog.get_logger()


@contextlib.asynccontextmanager
async def backing_up(node: Node, folder: Path) -> AsyncIterator[None]:
    stopping = asyncio.Event()
    task = asyncio.create_task(_DailyBackups(node, folder).keep_up(stopping))
    try:
        yield
    finally:
        # Closing the day is often the last thing done before the machine is shut down.
        stopping.set()
        try:
            await asyncio.wait_for(task, LAST_SECONDS)
        except TimeoutError:
            log.warning("backup left for the next start")


class _DailyBackups:
    def __init__(self, node: Node, folder: Path) -> None:
        self._node = node
        self._folder = folder
        self._written: dict[str, Path] = {}
        self._failed_at: dict[str, float] = {}

    async def keep_up(self, stopping: asyncio.Event) -> None:
        while not stopping.is_set():
            await self._write_the_owed()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), POLL_SECONDS)
        self._failed_at.clear()
        await self._write_the_owed()

    async def _write_the_owed(self) -> None:
        try:
            owed = {name: path for name, path in (await self._latest()).items() if self._written.get(name) != path}
        except Exception as error:
            if not isinstance(error, Unavailable):
                log.error("backup failed", exc_info=error)
            return
        metrics.BACKUPS_OWED.set(len(owed))
        for name, path in owed.items():
            if name in self._failed_at and time.monotonic() < self._failed_at[name] + RETRY_SECONDS:
                continue
            try:
                await self._write(name, path)
            except Exception as error:
                self._failed_at[name] = time.monotonic()
                why = str(error) if isinstance(error, BackupError | OSError) else None
                log.error("backup failed", house=name, why=why, exc_info=error)
            else:
                self._written[name] = path
                metrics.BACKUPS_OWED.dec()

    async def _latest(self) -> dict[str, Path]:
        """Where the backup of each house's last close belongs."""
        async with self._node.database.reading() as connection:
            rows = await connection.fetch(
                "SELECT house, value FROM heads JOIN records USING (house) WHERE kind = $1 AND id = $1", HOUSE
            )
        paths = {}
        for name, value in rows:
            try:
                house = msgspec.json.decode(value, type=HouseRecord)
            except UNREADABLE:
                continue  # That house stops when it is next used, and says why. The others are backed up.
            # Not the day's label: after a restore the same day closes again, and must not pass for the first time.
            if (close := house.day_first_position - 1) > 0:
                at = datetime.fromisoformat(house.day_opened_at)
                paths[name] = self._folder / f"{name}-{at:%Y%m%dT%H%M%SZ}-{close}.backup.gz"
        return paths

    async def _write(self, name: str, path: Path) -> None:
        # A slow disk may hold up a thread, but never the loop that takes bets.
        if await asyncio.to_thread(path.exists):
            return
        with contextlib.ExitStack() as draft:
            file = await asyncio.to_thread(draft.enter_context, drafting(path))
            signed = (await take(self._node.installation, self._node.database.url, [name], file)).checkpoints[name]
            # The file holds a checkpoint, so it must agree with every other that this node has signed.
            if signed != await (await self._node.house(name)).checkpoint(size=int(signed.splitlines()[1])):
                raise BackupError("The log was changed while it was being backed up.")
            await asyncio.to_thread(draft.pop_all().close)
        log.info("backup written", house=name, file=str(path))
