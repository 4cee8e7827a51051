"""Following a house's log into its projections. The cursor moves in the same commit as the rows, so nothing counts twice."""

import asyncio
import contextlib
from collections.abc import Callable

import structlog

from bryony_service.answers import Unavailable
from bryony_service.projections import edge
from bryony_service.store.database import Database, transaction

PAUSE_SECONDS = 0.5
SLICE = 5_000

log = structlog.get_logger()


class Follower:
    def __init__(self, database: Database, house: str, size: Callable[[], int]) -> None:
        self._database = database
        self._house = house
        self._size = size
        self._position: int | None = None
        self._task: asyncio.Task[None] | None = None
        self._turn = asyncio.Lock()

    @property
    def lag(self) -> int:
        return 0 if self._position is None else max(self._size() - self._position, 0)

    def nudge(self) -> None:
        if self._task is None:
            self._task = asyncio.create_task(self._follow())

    async def reach(self, position: int) -> None:
        async with self._turn:
            while self._position is None or self._position < position:
                await self._step(position)

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await self._task

    async def _follow(self) -> None:
        while self._position is None or self.lag:
            await asyncio.sleep(PAUSE_SECONDS)
            try:
                await self.reach(self._size())
            except Unavailable:
                continue
            except Exception as error:
                log.error("projection failed", house=self._house, exc_info=error)
        self._task = None

    async def _step(self, target: int) -> None:
        async with self._database.reading() as connection, transaction(connection):
            cursor = await connection.fetchval(
                """INSERT INTO cursors (house, projection, position) VALUES ($1, 'edge', 0)
                   ON CONFLICT (house, projection) DO UPDATE SET position = cursors.position RETURNING position""",
                self._house,
            )
            through = max(cursor, min(target, cursor + SLICE))
            await edge.follow(connection, self._house, cursor, through)
            await connection.execute(
                "UPDATE cursors SET position = $2 WHERE house = $1 AND projection = 'edge'", self._house, through
            )
        self._position = through
