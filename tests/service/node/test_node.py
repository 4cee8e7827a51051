"""What a node does for its houses between requests."""

import asyncio

from bryony_service.node import poller
from bryony_service.node.node import Node
from tests.floor import eventually
from tests.wall_clock import WallClock


async def test_idle_houses_that_share_a_cut_off_are_closed_a_few_at_a_time(database, tmp_path, monkeypatch):
    wall = WallClock(monkeypatch, "2031-03-01T05:59")
    monkeypatch.setattr(poller, "WAKING_LIMIT", 2)
    monkeypatch.setattr(poller, "IDLE_SECONDS", -1)
    async with Node.open(tmp_path, database.service) as node:

        async def closed():
            await eventually(lambda: asyncio.sleep(0, all(not house.writer._task for house in node.houses.values())))
            async with node.database.reading() as connection:
                return await connection.fetchval("SELECT count(*) FROM events WHERE type = 'day.closed'")

        for name in "abcde":
            await node.found(name, lambda _: None)
        assert await closed() == 0
        await poller.Poller(node).poll()
        assert not any(house.writer._alarm for house in node.houses.values())
        wall.set("2031-03-01T06:00")
        for due in (2, 4, 5):
            await poller.Poller(node).poll()
            assert await closed() == due


async def test_a_node_that_only_reads_owes_the_reports_nothing(floor, other):
    player = await floor.player(0)
    await floor.auditor.get("/reports/edge", min_position=await floor.size())
    follower = floor.node.houses["main"].follower
    await eventually(lambda: asyncio.sleep(0, follower._following is None))
    await other.cashier.post(f"/players/{player}/buy-ins", {"amount": 1})
    await other.auditor.get("/reports/edge", min_position=await other.size())
    assert await floor.balance(player) == 1
    assert follower.lag == 0
