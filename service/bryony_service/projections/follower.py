"""A node's task that follows one house's log: at leisure, unless a report is waiting."""

import asyncio
import contextlib
from collections.abc import Callable

import structlog

from bryony_service.base.answers import Unavailable
from bryony_service.postgres.database import Database
from bryony_service.projections.cursors import advance, progress
from bryony_service.projections.rebuild import rebuild

PAUSE_SECONDS = 2.0
"""The longer it is, the more rounds share the writing of each row."""
RETRY_SECONDS = 0.5

log = structlog.get_logger()


class Follower:
    def __init__(self, database: Database, house: str, size: Callable[[], int]) -> None:
        self._database = database
        self._house = house
        self._size = size
        self._position: int | None = None
        self._wanted = 0
        self._hurry = asyncio.Event()
        self._moved = asyncio.Event()
        self._following: asyncio.Task[None] | None = None
        self._rebuilding: asyncio.Task[int] | None = None

    @property
    def lag(self) -> int:
        """While it is idle, whatever the log has gained is another node's to follow."""
        if self._following is None or self._position is None:
            return 0
        return self.short_of(self._size())

    def short_of(self, position: int) -> int:
        return max(position - (self._position or 0), 0)

    def nudge(self) -> None:
        """The log has grown."""
        if self._following is None:
            self._following = asyncio.create_task(self._follow())

    async def reach(self, position: int) -> None:
        """Wait until reports reflect a position of the log. Giving up the wait loses none of the work."""
        self._wanted = max(self._wanted, position)
        while (self._position or 0) < position:
            self.nudge()
            self._hurry.set()
            await self._moved.wait()

    async def rebuild(self, start: bool = True) -> None:
        """Wait for the rebuild that this node is making, after starting one if it is making none."""
        if start and (self._rebuilding is None or self._rebuilding.done()):
            self._rebuilding = asyncio.create_task(rebuild(self._database, self._house))
        if self._rebuilding is not None and not self._rebuilding.done():
            await asyncio.shield(self._rebuilding)

    async def close(self) -> None:
        tasks = [task for task in (self._following, self._rebuilding) if task]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _follow(self) -> None:
        while self._position is None or self.lag or self._position < self._wanted:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(PAUSE_SECONDS):
                    await self._hurry.wait()
            try:
                await self._catch_up()
            except Exception as error:
                if not isinstance(error, Unavailable):
                    log.error("projection failed", house=self._house, exc_info=error)
                await asyncio.sleep(RETRY_SECONDS)
            if (self._position or 0) >= self._wanted:
                self._hurry.clear()
            elif self._size() < self._wanted:
                self._wanted = 0  # The log is shorter than it was said to be: there is nothing to hurry for.
        self._following = None

    async def _catch_up(self) -> None:
        """Follow the log as far as it went when this began."""
        target = None
        while True:
            async with self._database.reading() as connection:
                size, live, _ = await progress(connection, self._house)
            target = size if target is None else min(target, size)
            self._arrive(min(live.position, size))
            if live.position >= target:
                return
            if (reached := await advance(self._database, self._house, live, size)) is not None:
                self._arrive(reached)
                if reached >= target:
                    return

    def _arrive(self, position: int) -> None:
        """Wake whoever waits in `reach`."""
        self._position = position
        self._moved.set()
        self._moved.clear()
