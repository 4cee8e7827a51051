import asyncio
import contextlib

import asyncpg
import httpx

from bryony_service.node import upgrade
from tests.compatibility.test_releases import RELEASES, load_unmigrated
from tests.databases import connected, waiting_on_locks
from tests.floor import eventually
from tests.process import Service


async def test_a_stop_under_load_commits_and_answers_every_command_that_it_accepted(database, tmp_path):
    answered = []

    async def buy_in(floor, player):
        with contextlib.suppress(httpx.TransportError):
            while True:
                response = await floor.cashier.send("POST", f"/players/{player}/buy-ins", {"amount": 1})
                if response.status_code == 503:
                    return
                answered.append(response.json()["position"])

    async def busy():
        return len(answered) > 100

    async def port_is_closed():
        try:
            return (await floor.http.get(f"{service.url}/healthz")).status_code == 503
        except httpx.TransportError:
            return True

    blocker = await asyncpg.connect(database.superuser)
    async with Service(tmp_path / "house", "--database-url", database.service) as service, service.floor() as floor:
        await floor.staffed()
        players = [await floor.player(0) for _ in range(16)]
        async with asyncio.TaskGroup() as group:
            for player in players:
                group.create_task(buy_in(floor, player))
            await eventually(busy)
            async with blocker.transaction():
                await blocker.execute("SELECT FROM heads WHERE house = 'main' FOR UPDATE")
                held_at = await blocker.fetchval("SELECT size FROM heads WHERE house = 'main'")
                await waiting_on_locks(database)
                service.process.terminate()
                await eventually(port_is_closed)
        assert await asyncio.to_thread(service.process.wait) == 0

    written = await blocker.fetch("SELECT position FROM events WHERE type = 'cage.bought_in' ORDER BY position")
    await blocker.close()
    assert max(answered) > held_at
    assert sorted(answered) == [row["position"] for row in written]


async def test_a_stop_does_not_wait_for_an_upgrade_and_the_next_start_makes_it(postgres, tmp_path):
    (folder := tmp_path / "house").mkdir()
    async with postgres.scratch(migrated=False) as database, connected(database.superuser) as blocker:
        await load_unmigrated(RELEASES[0], folder, database.owner)
        await upgrade.migrate(database.owner, postgres.service_role)
        service = Service(folder, "--database-url", database.service)
        async with blocker.transaction():
            await blocker.execute("UPDATE requests SET status = status WHERE house = 'main'")
            starting = asyncio.create_task(service.start())
            await waiting_on_locks(database, statement="requests")
            starting.cancel()
            assert await service.stop() == 0
            assert await blocker.fetchval("SELECT count(seal) FROM balances WHERE house = 'main'") == 0
        async with service, service.floor() as floor:
            await floor.owner.post("/vault/deposits", {"amount": 1})
