"""A real PostgreSQL for the session, and a database, a node and a house for each test that asks."""

import asyncio
import contextlib
import io
import itertools
from urllib.parse import urlsplit

import asyncpg
import pytest

from bryony_service import logs
from bryony_service.store import schema
from bryony_service.store.embedded import EmbeddedServer
from tests.floor import Floor, Urls, serve

_LOG = io.BytesIO()
_databases = itertools.count(1)


def pytest_configure():
    logs.configure("info", _LOG)


@pytest.fixture(autouse=True)
def service_log():
    """What nodes in this process have logged during the test. A failing test shows it."""
    _LOG.seek(0)
    _LOG.truncate()
    yield _LOG
    print(b"".join(line for line in _LOG.getvalue().splitlines(True) if b'"level":"info"' not in line).decode())


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    with EmbeddedServer(tmp_path_factory.mktemp("postgres")) as server:
        asyncio.run(schema.migrate(server.owner_url, server.service_role))
        yield server


@contextlib.asynccontextmanager
async def scratch_database(server, migrated=True):
    name = f"test_{next(_databases)}"
    admin = await asyncpg.connect(urlsplit(server.superuser_url)._replace(path="/postgres").geturl())
    try:
        owner, template = urlsplit(server.owner_url).username, "bryony" if migrated else "template0"
        await admin.execute(f"CREATE DATABASE {name} OWNER {owner} TEMPLATE {template}")
        urls = server.service_url, server.owner_url, server.superuser_url
        yield Urls(*(urlsplit(url)._replace(path=f"/{name}").geturl() for url in urls))
    finally:
        await admin.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        await admin.close()


@pytest.fixture
async def database(postgres):
    """The `Urls` of a migrated database with no house in it."""
    async with scratch_database(postgres) as urls:
        yield urls


@pytest.fixture
async def floor(database, tmp_path):
    """The house `main`, served over loopback by a node in this process, with a token for each role."""
    async with serve(tmp_path / "data", database) as floor:
        yield await floor.staffed()


@pytest.fixture
async def other(floor: Floor):
    """The same house, with the same tokens, through a second node."""
    async with floor.another_node() as other:
        yield other
