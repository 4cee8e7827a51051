"""Database URLs and variables, as libpq's users have them."""

import asyncio
import shutil
import socket

import pytest

from bryony_service.node import upgrade
from bryony_service.postgres.database import connect
from bryony_service.postgres.embedded import EmbeddedServer
from bryony_service.postgres.urls import DatabaseUrl
from tests.faults.wire import Wire
from tests.floor import Urls, code, serve
from tests.process import bryony


def with_options(url, options):
    return url + ("&" if "?" in url else "?") + options


async def test_libpqs_options_are_honoured(database):
    options = "connect_timeout=10&keepalives=1&keepalives_idle=30&keepalives_interval=7&keepalives_count=4"
    connection = await connect(with_options(database.service, options + "&gssencmode=disable&application_name=a%20b"))
    try:
        own = connection._transport.get_extra_info("socket")
        assert [own.getsockopt(socket.IPPROTO_TCP, n) for n in (socket.TCP_KEEPINTVL, socket.TCP_KEEPCNT)] == [7, 4]
        assert await connection.fetchval("SHOW application_name") == "a b"
    finally:
        await connection.close()


async def test_connect_timeout_replaces_our_own(database, monkeypatch):
    monkeypatch.setattr("bryony_service.postgres.database.CONNECT_SECONDS", 1_000)
    async with Wire(database.service) as wire:
        wire.open.clear()
        with pytest.raises(TimeoutError):
            await connect(with_options(wire.url, "connect_timeout=1"))


@pytest.mark.parametrize(
    "password", ["hunter/2", "54321/hunter", "hunter?2", "hunter?a=b", "1#hunter", "a@hunter", "[hunter]"]
)
def test_a_password_that_breaks_the_url_is_not_printed(password):
    with pytest.raises(ValueError, match="%2F") as refused:
        DatabaseUrl(f"postgresql://bryony:{password}@127.0.0.1/bryony")
    assert "hunter" not in str(refused.value)


async def test_the_command_says_how_to_write_such_a_password():
    done = await bryony("migrate", "--database-url", "postgresql://localhost:hunter/2@127.0.0.1/bryony")
    assert done.returncode == 1 and "PGPASSWORD" in done.stderr and "hunter" not in done.stderr


@pytest.fixture(scope="module")
def primary(tmp_path_factory):
    with EmbeddedServer(tmp_path_factory.mktemp("primary")) as server:
        asyncio.run(upgrade.migrate(server.owner_url, server.service_role))
        yield server


async def test_variables_meant_for_another_server_do_not_reach_the_embedded_one(primary, monkeypatch):
    monkeypatch.setenv("PGSSLMODE", "require")
    monkeypatch.setenv("PGTARGETSESSIONATTRS", "standby")
    assert await upgrade.migrate(primary.owner_url, primary.service_role) is False


async def test_a_standby_that_is_behind_is_never_taken_for_the_primary(primary, tmp_path):
    copy = tmp_path / "standby"
    taking = await asyncio.create_subprocess_exec(
        primary.bin / "pg_basebackup", "-d", primary.superuser_url, "-D", copy / "postgres", "-c", "fast", "--no-sync"
    )
    assert await taking.wait() == 0
    (copy / "postgres/standby.signal").touch()
    shutil.copy(primary.folder / "postgres.passwords", copy)
    with EmbeddedServer(copy) as standby:
        async with Wire(primary.service_url) as wire:
            both = wire.url.replace("@", f"@127.0.0.1:{standby.port},")
            async with serve(tmp_path / "data", Urls(both, "", "")) as floor:
                await floor.owner.post("/vault/deposits", {"amount": 1})

                floor.node.database.url = standby.service_url  # As a proxy would, in a failover.
                await wire.cut()
                assert code(await floor.owner.send("GET", "/me")) == (503, "database_unavailable")

                floor.node.database.url = both
                assert (await floor.owner.post("/vault/deposits", {"amount": 1}))["balance"] == 2
