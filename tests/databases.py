"""The tests' own roles and databases, on any server of which they have a superuser's URL.

The database that the URL names is left alone. If it has Citus, so have the tests', with the same workers.
"""

import asyncio
import contextlib
import itertools
import secrets
from urllib.parse import urlsplit

import asyncpg
import pytest

from bryony_service.node import upgrade
from bryony_service.postgres.database import has_citus
from tests.floor import Urls, eventually

SHARDS = 2
"""Every test copies the shards, so there are few."""


def in_database(url, name):
    return urlsplit(url)._replace(path=f"/{name}").geturl()


@contextlib.asynccontextmanager
async def connected(url):
    connection = await asyncpg.connect(url)
    try:
        yield connection
    finally:
        await connection.close()


async def execute(url, *statements):
    async with connected(url) as connection:
        for statement in statements:
            await connection.execute(statement)


async def skip_on_citus(database, why):
    async with connected(database.superuser) as connection:
        if await has_citus(connection):
            pytest.skip(f"on Citus, {why}")


async def waiting_on_locks(database, count=1, statement=""):
    """Until so many statements, which hold these words, wait for a lock on any of the database's servers."""
    async with connected(database.superuser) as connection:
        activity = "citus_stat_activity" if await has_citus(connection) else "pg_stat_activity"
        waiting = f"""SELECT count(*) >= $1 FROM {activity}
                      WHERE datname = current_database() AND wait_event_type = 'Lock' AND strpos(query, $2) > 0"""
        await eventually(lambda: connection.fetchval(waiting, count, statement))


@contextlib.asynccontextmanager
async def reports_stalled(floor):
    """They catch up with the log, and then follow it no further."""
    await floor.auditor.get("/reports/edge", min_position=await floor.size())
    async with connected(floor.database.superuser) as blocker, blocker.transaction():
        await blocker.execute("SELECT FROM cursors WHERE house = 'main' FOR UPDATE")
        yield


class Databases:
    def __init__(self, url):
        self.superuser_url = url
        self._prefix = f"bryony_test_{secrets.token_hex(4)}"
        self._owner, self.service_role, self._password = (
            f"{self._prefix}_owner",
            f"{self._prefix}_service",
            secrets.token_hex(),
        )
        self.owner_url, self.service_url = self._as(self._owner), self._as(self.service_role)
        self._servers = [url]
        self._numbers = itertools.count(1)

    def __enter__(self):
        try:
            asyncio.run(self._set_up())
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        asyncio.run(self._tear_down())

    @contextlib.asynccontextmanager
    async def scratch(self, migrated=True):
        """The `Urls` of a new database."""
        name = f"{self._prefix}_{next(self._numbers)}"
        try:
            await self._copy(f"{self._prefix}_{'migrated' if migrated else 'blank'}", name)
            yield Urls(*(in_database(url, name) for url in (self.service_url, self.owner_url, self.superuser_url)))
        finally:
            await self._drop(name)

    async def _set_up(self):
        citus = await self._find_workers()
        blank, migrated = f"{self._prefix}_blank", f"{self._prefix}_migrated"
        async with self._alone_with_the_roles():
            for role in (self._owner, self.service_role):
                await execute(self.superuser_url, f"CREATE ROLE {role} LOGIN PASSWORD '{self._password}'")
            await self._copy("template0", blank)
            if citus is not None:
                await self._join(blank, citus)
            await self._make_template(blank)
            await self._copy(blank, migrated)
            await upgrade.migrate(in_database(self.owner_url, migrated), self.service_role)
        await self._make_template(migrated)

    async def _tear_down(self):
        for template in ("blank", "migrated"):
            await self._drop(f"{self._prefix}_{template}")
        async with self._alone_with_the_roles():
            await execute(self.superuser_url, f"DROP ROLE IF EXISTS {self._owner}, {self.service_role}")

    @contextlib.asynccontextmanager
    async def _alone_with_the_roles(self):
        """Roles belong to the whole server, and Citus fails if two test processes send them to a worker at once."""
        async with connected(self.superuser_url) as connection:
            await connection.execute("SELECT pg_advisory_lock(hashtext('bryony_test'))")
            yield

    async def _drop(self, name):
        async def dropped():
            # Citus starts its daemon again if that is ended while it is starting.
            with contextlib.suppress(asyncpg.ObjectInUseError):
                await self._everywhere(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
                return True

        await eventually(dropped, 120)

    async def _everywhere(self, *statements):
        await asyncio.gather(*(execute(server, *statements) for server in self._servers))

    def _as(self, role):
        url = urlsplit(self.superuser_url)
        return url._replace(netloc=f"{role}:{self._password}@{url.netloc.rpartition('@')[2]}").geturl()

    async def _find_workers(self):
        """Citus's servers, or None without it."""
        async with connected(self.superuser_url) as connection:
            if not await has_citus(connection):
                return None
            nodes = await connection.fetch("SELECT groupid, nodename, nodeport FROM pg_dist_node ORDER BY groupid")
        url = urlsplit(self.superuser_url)
        login = url.netloc.rpartition("@")[0]
        self._servers += [
            url._replace(netloc=f"{login}@{host}:{port}").geturl() for group, host, port in nodes if group
        ]
        return nodes

    async def _join(self, name, nodes):
        logins = [f"(0, '{role}', 'password={self._password}')" for role in (self._owner, self.service_role)]
        for server in self._servers:
            await execute(
                in_database(server, name),
                "CREATE EXTENSION citus",
                f"INSERT INTO pg_dist_authinfo VALUES {', '.join(logins)}",
            )
        calls = [
            f"SELECT {'citus_add_node' if group else 'citus_set_coordinator_host'}('{host}', {port})"
            for group, host, port in nodes
        ]
        await execute(
            in_database(self.superuser_url, name), *calls, f"ALTER ROLE {self._owner} SET citus.shard_count = {SHARDS}"
        )

    async def _copy(self, template, name):
        await self._everywhere(f"CREATE DATABASE {name} OWNER {self._owner} TEMPLATE {template} ENCODING 'UTF8'")

    async def _make_template(self, name):
        """Nothing may be connected to a database that is copied, not even Citus's own daemon."""
        await self._everywhere(
            f"ALTER DATABASE {name} ALLOW_CONNECTIONS false",
            f"SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = '{name}'",
        )
