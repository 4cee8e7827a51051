"""What a commit must do for a cluster's sake, as far as one plain PostgreSQL can show it."""

import asyncio
from urllib.parse import urlsplit

import pytest

from bryony_service.node.upgrade import GUARDED_WRITES
from bryony_service.postgres import citus, guarded, schema
from bryony_service.postgres import database as databases
from bryony_service.postgres.embedded import EmbeddedServer
from bryony_service.postgres.embedded import server as embedded
from tests.databases import connected, execute, skip_on_citus
from tests.floor import Urls, code, eventually, serve
from tests.service.writer.test_writer import buy_in

WAITING = "SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


@pytest.mark.parametrize("under_the_lock", [False, True])
async def test_a_commit_that_its_node_gives_up_on_stays_unseen_until_a_standby_has_it(own, monkeypatch, under_the_lock):
    player = await own.player(0)
    if under_the_lock:
        own.node.houses["main"].writer._cache.drop()
    await wait_for_standbys(own, "absent")
    try:
        monkeypatch.setattr(databases, "STATEMENT_SECONDS", 1)
        monkeypatch.setattr(databases, "IDLE_LOCK_SECONDS", 0.5)
        request = f"/players/{player}/buy-ins", {"amount": 5}
        assert code(await own.cashier.send("POST", *request, key="once")) == (503, "database_unavailable")
        monkeypatch.undo()
        assert await own.sql(WAITING)
        assert await own.balance(player) == 0
    finally:
        await wait_for_standbys(own, "")
    await own.cashier.post(*request, key="once")
    assert await own.balance(player) == 5


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A server of these tests' own, since the setting holds for all of its databases."""
    with EmbeddedServer(tmp_path_factory.mktemp("lonely")) as server:
        asyncio.run(schema.migrate(server.owner_url, server.service_role))
        yield server


@pytest.fixture
async def own(server):
    async with serve(server.folder, Urls(server.service_url, server.owner_url, server.superuser_url)) as floor:
        yield await floor.staffed()


async def wait_for_standbys(floor, names):
    await execute(
        floor.database.superuser, f"ALTER SYSTEM SET synchronous_standby_names = '{names}'", "SELECT pg_reload_conf()"
    )

    async def in_force():
        # It is the checkpointer that tells sessions, once it has read the setting itself.
        await floor.sql("CHECKPOINT")
        return (await floor.sql("SHOW synchronous_standby_names"))[0][0] == names

    await eventually(in_force)


async def test_a_guarded_write_does_the_same_as_a_function(floor, other, monkeypatch):
    async with connected(floor.database.owner) as owner:
        for write in await citus.missing_functions(owner, GUARDED_WRITES):
            await citus.create_function(owner, write)
    monkeypatch.setattr(guarded, "on_citus", lambda _: True)

    player = await floor.player(100)
    table = await floor.table("roulette", player, chance="recorded")
    # Each node's guard fails in turn, since the other has written.
    for node in (other, floor, other):
        await node.bet(table, player, "straight", 10, [17])
    spun = await floor.spin(table, 5)
    (row,) = (await other.auditor.get("/reports/edge", by="game", min_position=spun["position"]))["rows"]
    assert (await other.balance(player), row["turnover"], row["house_win"]) == (70, 30, 30)
    assert [event["position"] for event in await floor.events()] == list(range(1, spun["position"] + 1))


@pytest.mark.parametrize("under_the_lock", [False, True])
async def test_a_commit_whose_task_is_cancelled_stays_unseen_until_a_standby_has_it(own, under_the_lock):
    player, writer = await own.player(0), own.node.houses["main"].writer
    if under_the_lock:
        writer._cache.drop()
    else:
        await own.cashier.post(f"/players/{player}/buy-ins", {"amount": 1})
        writer._wary = 0
    before = await own.sql("SELECT size FROM heads")
    await wait_for_standbys(own, "absent")
    try:
        writer.submit(buy_in(player))
        await eventually(lambda: own.sql(f"{WAITING} AND (query = 'COMMIT' OR query LIKE '%UPDATE heads%')"))
        writer._task.cancel()  # As a second Ctrl-C does.
        await asyncio.wait([writer._task])
        writer._task = None
        await asyncio.sleep(0.5)
        assert await own.sql("SELECT size FROM heads") == before
    finally:
        await wait_for_standbys(own, "")


@pytest.mark.parametrize(("default", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
async def test_a_commit_waits_for_the_disk_whatever_the_default_and_keeps_a_stronger_one(
    database, tmp_path, default, used
):
    await skip_on_citus(database, "it allows no triggers")
    await execute(
        database.superuser,
        f"ALTER DATABASE {urlsplit(database.superuser).path[1:]} SET synchronous_commit = {default}",
        "CREATE TABLE seen (setting text)",
        """CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
           AS $$BEGIN INSERT INTO seen VALUES (current_setting('synchronous_commit')); RETURN NULL; END$$""",
        "CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON events INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION see()",
    )
    async with serve(tmp_path, database) as floor:
        await (await floor.staffed()).player()
        assert [row[0] for row in await floor.sql("SELECT DISTINCT setting FROM seen")] == [used]


async def test_a_node_says_so_when_fsync_is_off(tmp_path, service_log, monkeypatch):
    settings = [setting.replace("fsync=on", "fsync=off") for setting in embedded._FIXED_SETTINGS]
    monkeypatch.setattr(embedded, "_FIXED_SETTINGS", settings)
    with EmbeddedServer(tmp_path) as careless:
        await (await databases.Database.open(careless.service_url)).close()
    (line,) = service_log.getvalue().splitlines()
    assert b'"level":"error"' in line and b"fsync off" in line
