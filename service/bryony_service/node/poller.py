"""A node's poll for other nodes' writes and for passed deadlines. Unlike a listener, a poll cannot die in silence."""

import asyncio
import itertools
import time
from contextlib import suppress

import structlog

from bryony_service.base import clock, metrics
from bryony_service.base.answers import Unavailable
from bryony_service.node.node import Node
from bryony_service.postgres import citus

POLLS_A_SECOND = 10
POLL_SECONDS = 1 / POLLS_A_SECOND
WAKING_LIMIT = 20
"""Houses a second. Thousands may share a cut-off, and all at once they would leave no connection for a bet."""
IDLE_SECONDS = 600

log = structlog.get_logger()


class Poller:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._database = node.database
        self._up = True
        self._spared: set[str] = set()
        """In an outage, the houses that can still be played: those on the Citus workers that are up."""

    async def keep(self) -> None:
        self._node.start_serving()
        for poll in itertools.count():
            try:
                await self.poll(thorough=poll % POLLS_A_SECOND == 0)
            except Exception as error:
                log.error("poll failed", exc_info=error)
            metrics.DATABASE_UP.set(self._up)
            await asyncio.sleep(POLL_SECONDS if self._up else 5 * POLL_SECONDS)

    async def poll(self, thorough: bool = True) -> None:
        if thorough:
            self._node.review_clock()
        if not self._up:
            self._node.resume_clocks(but=self._spared)
        try:
            if thorough or not self._up:
                self._rest_the_idle()
                due = await self._find_the_due(WAKING_LIMIT)
                self._up = True
                self._lose(set())
                await self._wake(due)
            houses = self._node.houses.items()
            await self._wake_the_streamed([name for name, house in houses if house.writer.feed.subscribers])
        except Unavailable:
            self._up, self._spared = False, set()
            if self._database.citus:
                with suppress(Unavailable):
                    await self._poll_each_worker()

    async def _poll_each_worker(self) -> None:
        """Citus fails a question about all houses if one worker is down."""
        houses = list(self._node.houses)
        for names in await citus.by_worker(self._database, houses):
            with suppress(Unavailable):
                await self._wake_the_streamed(names)
                self._spared.update(names)
        self._lose(set(houses) - self._spared)
        if self._spared:
            # An outage has two polls a second.
            await self._wake(await self._find_the_due(WAKING_LIMIT // 2, among=list(self._spared)))

    def _lose(self, houses: set[str]) -> None:
        """Refuse these houses from now on, and no others."""
        lost = self._database.lost
        if houses - lost:
            self._database.hang_up()
        for name in lost - houses:
            self._node.houses[name].writer.resume_clocks(clock.now())
        lost.clear()
        lost.update(houses)

    def _rest_the_idle(self) -> None:
        for house in self._node.houses.values():
            if time.monotonic() - house.writer.last_used > IDLE_SECONDS and not house.writer.feed.subscribers:
                house.writer.rest()

    async def _find_the_due(self, at_most: int, among: list[str] | None = None) -> list[str]:
        """At random, so that nodes share the work, and no stuck house keeps the others waiting."""
        only, names = ("", ()) if among is None else ("AND house = ANY($3)", (among,))
        statement = f"SELECT house FROM heads WHERE due <= greatest(at, $1) {only} ORDER BY random() LIMIT $2"
        return [name for (name,) in await self._database.poll(statement, clock.now(), at_most, *names)]

    async def _wake(self, names: list[str]) -> None:
        for name in names:
            (await self._node.house(name)).writer.nudge()

    async def _wake_the_streamed(self, names: list[str]) -> None:
        if not names:
            return
        for name, size in await self._database.poll("SELECT house, size FROM heads WHERE house = ANY($1)", names):
            writer = self._node.houses[name].writer
            if writer.feed.subscribers and size > writer.size:
                writer.nudge()
