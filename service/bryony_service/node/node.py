"""One process's share of an installation: its connections, and the houses it serves."""

import asyncio
import contextlib
import re
import secrets
from collections.abc import AsyncIterator, Callable, Collection, Sequence
from pathlib import Path

import asyncpg
import structlog

from bryony_domain.house.calendar import CUT_OFF_HOUR
from bryony_service.base import clock, metrics
from bryony_service.base.answers import Unavailable
from bryony_service.base.codes import BAD_HOUSE_NAME, HOUSE_NOT_FOUND
from bryony_service.base.cut_offs import find_zone
from bryony_service.base.installation import Installation
from bryony_service.node.first_start import seal_houses
from bryony_service.node.house import House
from bryony_service.postgres.database import Database
from bryony_service.postgres.disk import Disk
from bryony_service.postgres.lookups import Lookups
from bryony_service.store.expiry import forget_expired
from bryony_service.store.head import sealed
from bryony_service.store.seals import LiveEvents

HOUSE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
KEYS_KEPT_DAYS = 35

log = structlog.get_logger()


class Node:
    def __init__(self, installation: Installation, database: Database) -> None:
        self.installation = installation
        self.database = database
        self.disk = Disk(database)
        self.public_url = ""
        self.webhook_origins: Sequence[str] = ()
        self.houses: dict[str, House] = {}
        self.stopping = False
        self._clock_is_ahead = False
        self._serving = False
        self.uploads: set[object] = set()
        self._heads = Lookups(self._read_heads)
        self._serving_since = clock.now()
        metrics.QUEUE.set_function(lambda: sum(house.writer.waiting for house in self.houses.values()))
        metrics.HOUSES_STOPPED.set_function(self.houses_stopped)
        metrics.PROJECTION_LAG.set_function(lambda: sum(house.follower.lag for house in self.houses.values()))

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, folder: Path, url: str, sealing: bool = True) -> AsyncIterator["Node"]:
        """A node on a migrated database. It refuses to start without the secret that the database's houses were made with.

        Without `sealing`, houses that 0.1.0 left stay as they are, and can only be checked or exported.
        """
        database = await Database.open(url)
        try:
            async with database.reading() as connection:
                fingerprints = {row[0] for row in await connection.fetch("SELECT DISTINCT fingerprint FROM heads")}
            installation = Installation.open(folder, create=not fingerprints)
            installation.require(fingerprints)
            clock.steady.resume(folder)
            node = cls(installation, database)
            node.review_clock()
            try:
                if sealing:
                    await seal_houses(folder, database, node.house)
                yield node
            finally:
                node.stop_streams()
                await asyncio.gather(*(house.close() for house in node.houses.values()))
        finally:
            await database.close()

    def houses_stopped(self) -> int:
        return sum(house.writer.damaged for house in self.houses.values())

    async def house(self, name: str) -> House:
        if (house := self.houses.get(name)) is not None:
            return house
        row = await self._heads.find(name) if HOUSE_NAME.fullmatch(name) else None
        if row is None:
            raise HOUSE_NOT_FOUND("This installation has no house of that name.")
        self.installation.require({row["fingerprint"]})
        if name not in self.houses:
            keys = self.installation.keys(name, row["salt"])
            self.houses[name] = House(self.database.for_house(name), name, keys, self._serving_since)
            self.houses[name].writer.upgrades = self._serving
        return self.houses[name]

    async def _read_heads(self, names: list[str]) -> dict[str, asyncpg.Record]:
        async with self.database.glancing() as connection:
            rows = await connection.fetch("SELECT house, salt, fingerprint FROM heads WHERE house = ANY($1)", names)
        return {row["house"]: row for row in rows}

    async def found(
        self, name: str, keep: Callable[[str], None], time_zone: str = "UTC", cut_off_hour: int = CUT_OFF_HOUR
    ) -> bool:
        """Open a new house, and hand its owner's token to `keep`. False if it is open already."""
        if not HOUSE_NAME.fullmatch(name):
            raise BAD_HOUSE_NAME("A house's name is up to 40 small letters, digits, hyphens and underscores.")
        time_zone, salt = find_zone(time_zone), secrets.token_bytes(16)
        key = self.installation.keys(name, salt).seal
        async with self.database.reading() as connection:
            await connection.execute(
                """INSERT INTO heads (house, salt, fingerprint, size, frontier, seal, at) VALUES ($1, $2, $3, $4, $5, $6, $7)
                   ON CONFLICT DO NOTHING""",
                name,
                salt,
                self.installation.fingerprint,
                *sealed(key, name, 0, b"", "", LiveEvents(key).digest()),
            )
        house = await self.house(name)
        return not (await house.writer.head()).size and await house.open(keep, time_zone, cut_off_hour)

    def start_serving(self) -> None:
        """From now on, a house's first commit here raises it to this release's versions."""
        self._serving = True
        for house in self.houses.values():
            house.writer.upgrades = True

    def resume_clocks(self, but: Collection[str] = ()) -> None:
        """Nobody could move until now, so every clock gets its full period again."""
        self._serving_since = clock.now()
        for name, house in self.houses.items():
            if name not in but:
                house.writer.resume_clocks(self._serving_since)

    def review_clock(self) -> None:
        if clock.steady.review(self.installation.folder):
            log.warning("clock jump followed")
            self.resume_clocks()
        metrics.CLOCK_AHEAD.set(ahead := clock.steady.ahead)
        if ahead and not self._clock_is_ahead:
            log.error("clock jump not followed", seconds=round(ahead), if_it_is_right="run `bryony accept-time`")
        self._clock_is_ahead = bool(ahead)

    def stop_streams(self) -> None:
        self.stopping = True
        for house in self.houses.values():
            house.writer.feed.end()

    async def keep_forgetting(self) -> None:
        """A minute after the start, and then every hour."""
        await asyncio.sleep(60)
        while True:
            try:
                await self.forget_old_keys()
                async with self.database.reading() as connection:
                    await forget_expired(connection, clock.now())
            except Unavailable:
                pass
            except Exception as error:
                log.error("key sweep failed", exc_info=error)
            await asyncio.sleep(3_600)

    async def forget_old_keys(self) -> None:
        async with self.database.reading() as connection:
            while (
                await connection.execute(
                    """DELETE FROM requests WHERE (house, key) IN (
                       SELECT house, key FROM requests
                       WHERE at < least(now(), $2::text::timestamptz) - make_interval(days => $1) LIMIT 10000)""",
                    KEYS_KEPT_DAYS,
                    clock.now(),  # The database's clock may jump too.
                )
                != "DELETE 0"
            ):
                await asyncio.sleep(0)
