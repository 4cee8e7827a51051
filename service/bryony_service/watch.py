"""A node's poll for other nodes' writes and for passed deadlines. Unlike a listener, a poll cannot die in silence."""

import asyncio
import itertools
import time
from contextlib import suppress

import structlog

from bryony_service import clock, metrics
from bryony_service.answers import Unavailable
from bryony_service.node import Node
from bryony_service.store import citus

POLL_SECONDS = 0.1
POLLS_A_SECOND = 10
WAKING_LIMIT = 20
"""Houses a second. Thousands may share a cut-off, and all at once they would leave no connection for a bet."""
IDLE_SECONDS = 600

log = structlog.get_logger()


class Watch:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._up = True
        self._spared: set[str] = set()
        """In an outage, the houses that can still be played: those on the Citus workers that are up."""

    async def keep(self) -> None:
        for poll in itertools.count():
            try:
                await self.poll(thorough=poll % POLLS_A_SECOND == 0)
            except Exception as error:
                log.error("poll failed", exc_info=error)
            metrics.DATABASE_UP.set(self._up)
            await asyncio.sleep(POLL_SECONDS if self._up else 5 * POLL_SECONDS)

    async def poll(self, thorough: bool = True) -> None:
        if not self._up:
            self._node.resume_clocks(but=self._spared)
        try:
            if thorough or not self._up:
                self._rest_the_idle()
                await self._wake_the_due(WAKING_LIMIT)
                self._up = True
            houses = self._node.houses.items()
            await self._wake_the_watched([name for name, house in houses if house.writer.feed.watchers])
        except Unavailable:
            self._up, self._spared = False, set()
            if self._node.database.citus:
                with suppress(Unavailable):
                    await self._poll_each_worker()

    async def _poll_each_worker(self) -> None:
        """Citus fails a question about all houses if one worker is down."""
        async with self._node.database.glancing() as connection:
            workers = await citus.by_worker(connection, list(self._node.houses))
        for names in workers:
            with suppress(Unavailable):
                await self._wake_the_watched(names)
                self._spared.update(names)
        await self._wake_the_due(WAKING_LIMIT // 2, among=list(self._spared))  # An outage has two polls a second.

    def _rest_the_idle(self) -> None:
        for house in self._node.houses.values():
            if time.monotonic() - house.writer.last_used > IDLE_SECONDS and not house.writer.feed.watchers:
                house.writer.rest()

    async def _wake_the_due(self, at_most: int, among: list[str] | None = None) -> None:
        only, names = ("", ()) if among is None else ("AND house = ANY($3)", (among,))
        async with self._node.database.glancing() as connection:
            # At random, so that nodes share the work, and no stuck house keeps the others waiting.
            due = await connection.fetch(
                f"SELECT house FROM heads WHERE due <= greatest(at, $1) {only} ORDER BY random() LIMIT $2",
                clock.now(),
                at_most,
                *names,
            )
        for (name,) in due:
            (await self._node.house(name)).writer.nudge()

    async def _wake_the_watched(self, names: list[str]) -> None:
        if not names:
            return
        async with self._node.database.glancing() as connection:
            sizes = await connection.fetch("SELECT house, size FROM heads WHERE house = ANY($1)", names)
        for name, size in sizes:
            writer = self._node.houses[name].writer
            if writer.feed.watchers and size > writer.size:
                writer.nudge()
