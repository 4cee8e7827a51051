"""A real PostgreSQL for the session, and a database, a node and a house for each test that asks."""

import contextlib
import io
import os
import time

import pytest

from bryony_domain.house.calendar import CUT_OFF_HOUR
from bryony_service.base import logs
from bryony_service.postgres.embedded import EmbeddedServer
from tests.databases import Databases
from tests.floor import Floor, serve

pytest.register_assert_rewrite("tests.compatibility.unfinished")

_LOG = io.BytesIO()


def pytest_configure(config):
    logs.configure("info", _LOG)
    config.addinivalue_line("markers", "database: uses the session's PostgreSQL, which may be BRYONY_TEST_DATABASE_URL")


def pytest_itemcollected(item):
    if "postgres" in getattr(item, "fixturenames", ()):
        item.add_marker("database")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol():
    """A house closes its day by the real clock, so no test begins just before the usual cut-off."""
    if (left := (3600 * CUT_OFF_HOUR - time.time()) % 86_400) < 180:
        time.sleep(left)
    return (yield)


@pytest.fixture(autouse=True)
def service_log():
    """What nodes in this process have logged during the test. A failing test shows it."""
    _LOG.seek(0)
    _LOG.truncate()
    yield _LOG
    print(b"".join(line for line in _LOG.getvalue().splitlines(True) if b'"level":"info"' not in line).decode())


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """The server at BRYONY_TEST_DATABASE_URL, or else an embedded one."""
    with contextlib.ExitStack() as stack:
        if not (url := os.environ.get("BRYONY_TEST_DATABASE_URL")):
            url = stack.enter_context(EmbeddedServer(tmp_path_factory.mktemp("postgres"))).superuser_url
        yield stack.enter_context(Databases(url))


def scratch_database(server, migrated=True):
    return server.scratch(migrated)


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
