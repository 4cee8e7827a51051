"""Houses distributed over a Citus coordinator's two workers."""

import re
import subprocess
import sys
from pathlib import Path

import asyncpg
import pytest

from bryony_migrations import SERVICE_PRIVILEGES
from bryony_service.store import schema
from tests.cluster.citus import start_citus
from tests.cluster.crowd import Crowd
from tests.cluster.nodes import Nodes
from tests.cluster.site import TAKES_MINUTES, Site
from tests.databases import Databases, execute
from tests.floor import Urls, serve
from tests.process import bryony

pytestmark = [TAKES_MINUTES, pytest.mark.timeout(900)]

PLACE = """SELECT shardid, nodeid FROM pg_dist_placement JOIN pg_dist_node USING (groupid)
           WHERE shardid = get_shard_id_for_distribution_column('heads', 'main')"""


@pytest.fixture(scope="module")
def cluster():
    with Site() as site:
        start_citus(site)
        yield site


@pytest.fixture(scope="module")
def databases(cluster):
    with Databases(cluster.url("coordinator", "SUPERUSER")) as databases:
        yield databases


async def test_a_house_plays_on_while_its_shard_moves_there_and_back(cluster, site, tmp_path):
    urls = Urls(*(cluster.url("coordinator", role) for role in ("SERVICE", "OWNER", "SUPERUSER")))
    migrated = await bryony("migrate", "--database-url", urls.owner, "--grant", "bryony_service")
    assert migrated.returncode == 0, migrated.stderr
    async with Nodes(site, tmp_path, urls.service) as nodes:
        await nodes.start()
        operator = await asyncpg.connect(urls.superuser)
        nodes.push_async_callback(operator.close)
        async with Crowd(nodes.floor) as crowd:
            for _ in range(2):
                await crowd.play_on()
                shard, source = await operator.fetchrow(PLACE)
                target = await operator.fetchval(
                    "SELECT nodeid FROM pg_dist_node WHERE groupid > 0 AND nodeid <> $1", source
                )
                before = len(crowd.answered_at)
                await operator.execute("SELECT citus_move_shard_placement($1, $2::int, $3::int)", shard, source, target)
                assert len(crowd.answered_at) > before + 20, "play stood still during the copy"
                assert tuple(await operator.fetchrow(PLACE)) == (shard, target)
            await crowd.play_on()
        await crowd.check(tmp_path)
    checked = await bryony("check", "--data", nodes.floor.folder, "--database-url", urls.service)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    print(f"\n{len(crowd.answered_at)} commands, {crowd.retries} retries, longest pause {crowd.longest_pause:.1f} s")


async def test_every_statement_of_a_command_runs_on_its_houses_worker(cluster, databases, tmp_path):
    log = cluster.home("coordinator") / "postgres.log"
    async with databases.scratch() as urls:
        logged = "citus.log_remote_commands = on", "log_min_messages = notice", "log_error_verbosity = 'default'"
        role, name = databases.service_role, urls.service.rpartition("/")[2]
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
            await floor.auditor.get("/reports/edge", by="game", min_position=await floor.size())
            ((worker,),) = await floor.sql(f"SELECT nodename FROM pg_dist_node JOIN ({PLACE}) AS place USING (nodeid)")
            said = log.read_bytes()[start:].decode()
    sent = re.findall(r"NOTICE:  issuing (.*?)\n[^\n]*DETAIL:  on server \S+@([\d.]+):", said, re.DOTALL)
    # Each node's poll for passed deadlines is of all houses, and belongs to no command.
    sent = [(statement, server) for statement, server in sent if not re.search(r"heads.* WHERE \(due ", statement)]
    assert {server for _, server in sent} == {worker}
    kinds = {
        re.match(r"SELECT public.commit_|SELECT public.advance_|INSERT|COMMIT|PREPARE|", statement)[0]
        for statement, _ in sent
    }
    assert kinds >= {"SELECT public.commit_", "SELECT public.advance_", "INSERT", "COMMIT"}
    assert "PREPARE" not in kinds, "a two-phase commit"


async def test_migrate_distributes_a_database_that_holds_houses_and_any_table_added_since(databases, tmp_path):
    async with databases.scratch(migrated=False) as urls:
        await schema.upgrade(urls.owner)
        await execute(
            urls.owner,
            'CREATE TABLE later (house text COLLATE "C" PRIMARY KEY)',
            "INSERT INTO people VALUES ('main', 'ply_1', 'Guest', NULL)",
        )
        owner = await asyncpg.connect(urls.owner)
        try:
            assert await schema.migrate(urls.owner, databases.service_role)
            assert not await schema.migrate(urls.service)
            tables = await owner.fetch("SELECT table_name::text, distribution_column, colocation_id FROM citus_tables")
            assert {name for name, *_ in tables} == SERVICE_PRIVILEGES.keys() - {"alembic_version"} | {"later"}
            assert {tuple(place) for _, *place in tables} == {("house", tables[0]["colocation_id"])}
            assert await owner.fetchval("SELECT name FROM people WHERE house = 'main'") == "Guest"
            assert await owner.fetchval("SELECT pg_relation_size('people')") == 0, "a copy was left on the coordinator"

            await owner.execute('CREATE TABLE latest (house text COLLATE "C" PRIMARY KEY)')
            with pytest.raises(schema.SchemaError, match="as the schema's owner"):
                await schema.migrate(urls.service)
        finally:
            await owner.close()


@pytest.mark.timeout(3600)
def test_the_database_tests_pass(cluster):
    url = f"BRYONY_TEST_DATABASE_URL={cluster.url('coordinator', 'SUPERUSER')}"
    command = ["env", url, sys.executable, "-m", "pytest", "-q", "-m", "database"]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == 0
