"""A house that Citus moves from one worker to another while it is open."""

import asyncio

import asyncpg
import pytest

from bryony_domain.house.cage import BoughtIn
from bryony_service.house import Done
from bryony_service.store.orders import Order
from tests.cluster.citus import move_house
from tests.cluster.crowd import Crowd
from tests.cluster.nodes import Nodes
from tests.cluster.site import TAKES_MINUTES
from tests.floor import Urls, eventually, serve
from tests.process import bryony

pytestmark = [TAKES_MINUTES, pytest.mark.timeout(900)]


@pytest.fixture
async def floor(citus_databases, tmp_path):
    async with citus_databases.scratch() as urls, serve(tmp_path, urls) as floor:
        yield await floor.staffed()


@pytest.fixture
async def operator(floor):
    connection = await asyncpg.connect(floor.database.superuser)
    yield connection
    connection.terminate()


async def waits_for_a_lock(floor, statement):
    waiting = """SELECT FROM citus_stat_activity
                 WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE $1"""
    return bool(await floor.sql(waiting, f"%{statement}%"))


async def test_a_house_plays_on_while_its_shard_moves_there_and_back(citus, site, tmp_path):
    urls = Urls(*(citus.site.url("coordinator", role) for role in ("SERVICE", "OWNER", "SUPERUSER")))
    migrated = await bryony("migrate", "--database-url", urls.owner, "--grant", "bryony_service")
    assert migrated.returncode == 0, migrated.stderr
    async with Nodes(site, tmp_path, urls.service) as nodes:
        await nodes.start()
        operator = await asyncpg.connect(urls.superuser)
        nodes.push_async_callback(operator.close)
        async with Crowd(nodes.floor) as crowd:
            for _ in range(6):
                await crowd.play_on()
                before = len(crowd.answered_at)
                await move_house(operator)
                assert len(crowd.answered_at) > before + 20, "play stood still during the copy"
            await crowd.play_on()
        await crowd.check(tmp_path)
    checked = await bryony("check", "--data", nodes.floor.folder, "--database-url", urls.service)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    print(f"\n{len(crowd.answered_at)} commands, {crowd.retries} retries, longest pause {crowd.longest_pause:.1f} s")


async def test_a_commit_that_waits_on_the_worker_which_the_house_leaves_is_made_on_the_next(floor, operator):
    player = await floor.player(100)
    async with operator.transaction():
        await move_house(operator, "block_writes")
        buying = asyncio.create_task(floor.cashier.post(f"/players/{player}/buy-ins", {"amount": 1}))
        await eventually(lambda: waits_for_a_lock(floor, "commit_"))
    assert (await buying)["balance"] == await floor.balance(player) == 101


async def test_a_move_waits_for_a_batch_that_holds_the_lock(floor, operator):
    player = await floor.player(100)
    moves = []

    async def start_a_move(_):
        async def waiting_or_done():
            return moves[0].done() or await waits_for_a_lock(floor, "citus_move_shard_placement")

        moves.append(asyncio.create_task(move_house(operator, "block_writes")))
        await eventually(waiting_or_done)
        assert not moves[0].done()

    def buy_in(desk):
        desk.decide(player, BoughtIn(1))
        return Done(desk.position)

    assert (await floor.node.houses["main"].writer.submit(Order("operator", buy_in, before=start_a_move))).ok
    await moves[0]
    assert await floor.balance(player) == 101
