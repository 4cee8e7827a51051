"""Houses distributed over a Citus coordinator's two workers."""

import asyncio
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg
import pytest
from prometheus_client import REGISTRY

from bryony_domain.core.times import later
from bryony_migrations import SERVICE_PRIVILEGES
from bryony_service.base import clock
from bryony_service.base.answers import Unavailable
from bryony_service.node import poller, upgrade
from bryony_service.postgres import schema
from bryony_service.postgres.citus import distribute
from bryony_service.postgres.database import POOL_SIZE
from tests.cluster.citus import place_of
from tests.cluster.site import TAKES_MINUTES
from tests.cluster.test_nodes import a_timer_that_both_nodes_know_of_fires_once
from tests.compatibility.test_releases import (
    RELEASES,
    answers_as_before,
    is_sound,
    kept,
    load_unmigrated,
    plays_on,
    served,
)
from tests.compatibility.unfinished import finish_all, leave_all
from tests.databases import connected, execute
from tests.floor import code, eventually, serve
from tests.wall_clock import WallClock

pytestmark = [TAKES_MINUTES, pytest.mark.timeout(900)]


async def workers(floor):
    """The addresses of the house's own worker, and of the other."""
    ((_, _, own),) = await floor.sql(place_of("main"))
    ((another,),) = await floor.sql("SELECT nodename FROM pg_dist_node WHERE groupid > 0 AND nodename <> $1", own)
    return own, another


async def database_up(value):
    return REGISTRY.get_sample_value("bryony_database_up") == value


async def test_every_statement_of_a_command_runs_on_its_houses_worker(citus, citus_databases, tmp_path):
    log = citus.site.home("coordinator") / "postgres.log"
    async with citus_databases.scratch() as urls:
        logged = "citus.log_remote_commands = on", "log_min_messages = notice", "log_error_verbosity = 'default'"
        role, name = citus_databases.service_role, urlsplit(urls.service).path[1:]
        await execute(urls.superuser, *(f"ALTER ROLE {role} IN DATABASE {name} SET {setting}" for setting in logged))
        async with serve(tmp_path, urls) as floor, (await floor.staffed()).another_node() as other:
            start = log.stat().st_size
            player = await floor.player(name="Guest", ref="7")
            table = await other.table("roulette", player)
            for node in (floor, floor, other, floor):
                await node.bet(table, player, "straight", 1, [7])
            await other.dealer.post(f"/tables/{table}/deal")
            await floor.cashier.post(f"/players/{player}/cash-outs", {"amount": 5, "note": "For the road"})
            await other.cashier.send("POST", f"/players/{player}/cash-outs", {"amount": 10**6})
            await other.owner.delete(f"/tokens/{(await floor.token('dealer')).id}")
            await finish_all(other, await leave_all(floor))
            await floor.auditor.get("/notices")
            await floor.auditor.get("/reports/edge", by="game", min_position=await floor.size())
            ((_, _, worker),) = await floor.sql(place_of("main"))
            said = log.read_bytes()[start:].decode()
    sent = re.findall(r"NOTICE:  issuing (.*?)\n[^\n]*DETAIL:  on server \S+@([\d.]+):", said, re.DOTALL)
    # A node's start, and its polls for passed deadlines and for webhooks, are of all houses, and belong to no command.
    of_all = r"heads.* WHERE \(due |webhooks JOIN .*heads|SELECT DISTINCT fingerprint|WHERE \(length\(seal"
    sent = [(statement, server) for statement, server in sent if not re.search(of_all, statement)]
    assert [statement for statement, server in sent if server != worker] == []
    kinds = {
        re.match(r"SELECT public.commit_|SELECT public.advance_|INSERT|COMMIT|PREPARE|", statement)[0]
        for statement, _ in sent
    }
    assert kinds >= {"SELECT public.commit_", "SELECT public.advance_", "INSERT", "COMMIT"}
    assert "PREPARE" not in kinds, "a two-phase commit"


async def test_migrate_distributes_a_database_that_holds_houses_and_any_table_added_since(citus_databases):
    async with citus_databases.scratch(migrated=False) as urls:
        await schema.upgrade(urls.owner)
        await execute(
            urls.owner,
            'CREATE TABLE later (house text COLLATE "C" PRIMARY KEY)',
            "INSERT INTO people VALUES ('main', 'ply_1', 'Guest', NULL)",
        )
        owner = await asyncpg.connect(urls.owner)
        try:
            assert await upgrade.migrate(urls.owner, citus_databases.service_role)
            assert not await upgrade.migrate(urls.service)
            tables = await owner.fetch("SELECT table_name::text, distribution_column, colocation_id FROM citus_tables")
            assert {name for name, *_ in tables} == SERVICE_PRIVILEGES.keys() - {"alembic_version"} | {"later"}
            assert {tuple(place) for _, *place in tables} == {("house", tables[0]["colocation_id"])}
            assert await owner.fetchval("SELECT name FROM people WHERE house = 'main'") == "Guest"
            assert await owner.fetchval("SELECT pg_relation_size('people')") == 0, "a copy was left on the coordinator"

            await owner.execute('CREATE TABLE latest (house text COLLATE "C" PRIMARY KEY)')
            with pytest.raises(schema.SchemaError, match="as the schema's owner"):
                await upgrade.migrate(urls.service)
        finally:
            await owner.close()


async def test_a_database_that_the_first_release_distributed_is_migrated_sealed_and_played_on(
    citus_databases, tmp_path, monkeypatch
):
    house = kept(first := RELEASES[0], "house")
    monkeypatch.setattr(clock, "now", lambda: house["at"])
    async with citus_databases.scratch(migrated=False) as urls:
        checkpoint = await load_unmigrated(first, tmp_path, urls.owner)
        async with connected(urls.owner) as owner, owner.transaction():
            await distribute(owner, ())
        assert await upgrade.migrate(urls.owner, citus_databases.service_role)
        async with served(first, tmp_path, urls) as floor:
            for table in ("balances", "records", "requests", "credentials"):
                assert await floor.sql(f"SELECT 1 FROM {table} WHERE seal IS NULL") == []
            distributed = {name for (name,) in await floor.sql("SELECT table_name::text FROM citus_tables")}
            assert distributed == SERVICE_PRIVILEGES.keys() - {"alembic_version"}
            unsampled = """SELECT DISTINCT result FROM run_command_on_shards('people', $$
                SELECT count(*) FROM pg_attribute WHERE attrelid = '%s'::regclass AND attstattarget = 0
                AND attname IN ('name', 'ref', 'born', 'seal') $$)"""
            assert await floor.sql(unsampled) == [("4",)]
            await answers_as_before(floor, house)
            await plays_on(floor, house)
            await finish_all(floor, await leave_all(floor))
            await is_sound(floor, house, checkpoint)


async def test_a_worker_that_is_down_fails_only_its_own_houses_commands_until_it_returns(
    citus, citus_databases, tmp_path
):
    async with citus_databases.scratch() as urls, serve(tmp_path, urls) as floor:
        player = await (await floor.staffed()).player(100)
        own, another = await workers(floor)

        async def buy_in(key):
            return await floor.cashier.send("POST", f"/players/{player}/buy-ins", {"amount": 1}, key=key)

        async def resumed():
            return (await buy_in("second")).is_success

        with citus.crashed(another):
            assert (await buy_in("first")).json()["balance"] == 101
            with pytest.raises(Unavailable):
                await floor.another_node().__aenter__()
        with citus.crashed(own):
            assert code(await buy_in("second")) == (503, "database_unavailable")
        await eventually(resumed)
        assert await floor.balance(player) == 102


@pytest.mark.parametrize("how", ["crashed", "frozen"])
async def test_a_worker_that_is_down_holds_only_its_own_houses_clocks(citus, citus_databases, tmp_path, how):
    down = getattr(citus, how)
    async with citus_databases.scratch() as urls, serve(tmp_path, urls) as floor:
        player = await (await floor.staffed()).player()
        slow = await floor.table("roulette", player, betting_seconds=600)
        await floor.bet(slow, player)
        deadline = (await floor.view(slow))["deadline"]
        own, another = await workers(floor)
        async with floor.another_node() as other:
            await other.view(slow)
            with down(another):
                await eventually(lambda: database_up(0))
                async with asyncio.timeout(30):
                    await a_timer_that_both_nodes_know_of_fires_once(floor, other)
                assert (await floor.view(slow))["deadline"] == deadline
        await eventually(lambda: database_up(1))
        with down(own):
            await eventually(lambda: asyncio.sleep(0, floor.node.database.lost))
            await asyncio.sleep(1)  # Into the next poll's wait.
            returned = clock.now()
        await eventually(lambda: database_up(1))
        assert (await floor.view(slow))["deadline"] >= later(returned, 600)


async def test_the_houses_of_a_silent_worker_leave_the_connections_to_the_others(citus, citus_databases, tmp_path):
    async with citus_databases.scratch() as urls, serve(tmp_path, urls) as floor:
        player = await (await floor.staffed()).player(100)
        _, another = await workers(floor)
        names = [f"house{n}" for n in range(8 * POOL_SIZE)]
        names = [name for name in names if (await floor.sql(place_of(name)))[0]["nodename"] == another]
        assert len(names) > 2 * POOL_SIZE
        for name in names:
            await floor.node.found(name, lambda _: None)

        async def answered():
            return (await floor.cashier.send("GET", f"/players/{player}")).is_success

        async def pester(name):
            while True:
                with suppress(Unavailable):
                    await floor.node.houses[name].writer.head()
                await asyncio.sleep(0.1)

        pests = [asyncio.create_task(pester(name)) for name in names]
        try:
            with citus.frozen(another):
                started = time.monotonic()
                await eventually(lambda: asyncio.sleep(0, floor.node.database.lost))
                await eventually(answered)
                print(f"\nThe other worker's houses played on after {time.monotonic() - started:.1f} s")
                for _ in range(20):
                    await floor.cashier.post(f"/players/{player}/buy-ins", {"amount": 1})
                report = await floor.auditor.get("/reports/edge", min_position=await floor.size())
                assert (report["rows"], await floor.balance(player)) == ([], 120)
        finally:
            for pest in pests:
                pest.cancel()
        await eventually(lambda: database_up(1))
        assert (await floor.node.houses[names[0]].writer.head()).size


async def test_an_idle_house_closes_its_day_while_another_worker_is_down(citus, citus_databases, tmp_path, monkeypatch):
    wall = WallClock(monkeypatch, "2031-03-01T05:59")
    monkeypatch.setattr(poller, "IDLE_SECONDS", -1)
    async with citus_databases.scratch() as urls, serve(tmp_path, urls) as floor:
        with citus.crashed((await workers(floor))[1]):
            await eventually(lambda: database_up(0))
            await eventually(lambda: asyncio.sleep(0, not floor.node.houses["main"].writer._alarm))
            wall.set("2031-03-01T06:00")
            await eventually(lambda: floor.sql("SELECT 1 FROM events WHERE house = 'main' AND type = 'day.closed'"))


@pytest.mark.timeout(3600)
def test_the_database_tests_pass(citus):
    url = f"BRYONY_TEST_DATABASE_URL={citus.site.url('coordinator', 'SUPERUSER')}"
    command = ["env", url, sys.executable, "-m", "pytest", "-q", "-n", "2", "--dist", "loadfile", "-m", "database"]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == 0
