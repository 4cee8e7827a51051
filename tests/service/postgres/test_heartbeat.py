"""A database that is down, frozen or read-only, and a node that is frozen."""

import asyncio
from urllib.parse import urlsplit

import asyncpg
import pytest

from bryony_service.postgres import database as databases
from bryony_service.postgres import heartbeat
from tests.databases import execute, in_database, skip_on_citus
from tests.faults.wire import Wire
from tests.floor import code, eventually, serve

UNAVAILABLE = 503, "database_unavailable"


def health(floor):
    return floor.http.get(f"{floor.url}/healthz")


async def healthy(floor):
    return (await health(floor)).is_success


async def test_a_frozen_database_fails_commands_and_health_until_it_thaws(database, tmp_path, monkeypatch):
    async with Wire(database.service) as wire, serve(tmp_path, database._replace(service=wire.url)) as floor:
        await floor.staffed()
        player = await floor.player(0)

        def buy_in(key):
            return floor.cashier.send("POST", f"/players/{player}/buy-ins", {"amount": 5}, key=key)

        # All goes quiet just as a commit leaves.
        freezing = asyncio.create_task(wire.at("before", wire.open.clear))
        async with asyncio.timeout(databases.STATEMENT_SECONDS / 2):
            assert code(await buy_in("caught")) == UNAVAILABLE
        await freezing

        with monkeypatch.context() as patch:
            # Were any of these to wait for the database, they would now wait for good.
            for name in ("CONNECT_SECONDS", "WAIT_SECONDS"):
                patch.setattr(databases, name, 1_000)
            assert code(await health(floor)) == UNAVAILABLE
            assert code(refused := await buy_in("later")) == UNAVAILABLE
            assert refused.headers["retry-after"] == "1"
            assert code(await floor.auditor.send("GET", "/events")) == UNAVAILABLE

        wire.open.set()
        await eventually(lambda: healthy(floor))
        assert [(await buy_in(key)).json()["balance"] for key in ("caught", "later")] == [5, 10]


@pytest.mark.parametrize(
    ("closed", "opened"),
    [
        ("ALLOW_CONNECTIONS false", "ALLOW_CONNECTIONS true"),
        ("SET default_transaction_read_only = on", "RESET default_transaction_read_only"),
    ],
)
async def test_a_database_that_takes_no_writes_fails_commands_and_health_for_just_so_long(
    floor, postgres, closed, opened
):
    if "read_only" in closed:
        await skip_on_citus(floor.database, "the coordinator's setting does not reach the workers")
    name = urlsplit(floor.database.service).path[1:]
    admin = in_database(postgres.superuser_url, "postgres")

    # The spell reaches only new sessions. When it ends, nobody ends those.
    ending = f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'"
    await execute(admin, f"ALTER DATABASE {name} {closed}", ending)
    for _ in range(2):
        assert code(await health(floor)) == UNAVAILABLE
        assert code(await floor.owner.send("POST", "/vault/deposits", {"amount": 1})) == UNAVAILABLE
        await floor.auditor.send("GET", "/events")
    await execute(admin, f"ALTER DATABASE {name} {opened}")
    await eventually(lambda: healthy(floor))
    assert (await floor.owner.post("/vault/deposits", {"amount": 1}))["balance"] == 10**9 + 1


async def test_a_node_frozen_within_a_statement_loses_the_heads_lock(floor, monkeypatch):
    await skip_on_citus(floor.database, "a node cannot see or end the sessions on a worker")
    monkeypatch.setattr(floor.node.database.heartbeat, "_idle_lock_seconds", 0.2)
    monkeypatch.setattr(heartbeat, "BEAT_SECONDS", 0.05)
    frozen = await asyncpg.connect(floor.database.service, server_settings={"application_name": "bryony"})
    await frozen.execute("BEGIN; SET LOCAL idle_in_transaction_session_timeout = '1s'; SELECT FROM heads FOR UPDATE")
    await frozen.prepare("SELECT 1")  # The server now waits for the rest, and does not count the session as idle.

    async with asyncio.timeout(30):
        await floor.owner.post("/vault/deposits", {"amount": 1})
    await eventually(lambda: asyncio.sleep(0, frozen.is_closed()))
