"""A house that Citus moves from one worker to another while it is open."""

import asyncio
import io

import pytest

from bryony_domain.house.cage import BoughtIn
from bryony_service.backups import taking
from bryony_service.backups.files import BackupError
from bryony_service.base.answers import Unavailable
from bryony_service.node.house import Done
from bryony_service.writer.orders import Order
from tests.cluster.citus import move_house
from tests.cluster.crowd import Crowd
from tests.cluster.nodes import Nodes
from tests.cluster.site import TAKES_MINUTES
from tests.databases import connected, waiting_on_locks
from tests.floor import Urls, serve
from tests.process import bryony

pytestmark = [TAKES_MINUTES, pytest.mark.timeout(900)]


@pytest.fixture
async def floor(citus_databases, tmp_path):
    async with citus_databases.scratch() as urls, serve(tmp_path, urls) as floor:
        yield await floor.staffed()


@pytest.fixture
async def operator(floor):
    async with connected(floor.database.superuser) as connection:
        yield connection


async def test_a_house_plays_on_while_its_shard_moves_there_and_back_and_a_worker_is_added(citus, site, tmp_path):
    citus.prepare("worker3")
    urls = Urls(*(citus.site.url("coordinator", role) for role in ("SERVICE", "OWNER", "SUPERUSER")))
    migrated = await bryony("migrate", "--database-url", urls.owner, "--grant", "bryony_service")
    assert migrated.returncode == 0, migrated.stderr
    async with Nodes(site, tmp_path, urls.service) as nodes:
        await nodes.start()
        async with connected(urls.superuser) as operator, Crowd(nodes.floor) as crowd:
            for _ in range(6):
                await crowd.play_on()
                before = len(crowd.answered_at)
                await move_house(operator)
                assert len(crowd.answered_at) > before + 20, "play stood still during the copy"

            added = citus.site.address("worker3")
            await operator.execute("SELECT citus_add_node($1, $2)", added, citus.site.ports[5432])
            await operator.execute("SELECT citus_rebalance_start()")
            await operator.execute("SELECT citus_rebalance_wait()")
            assert await operator.fetchval("SELECT count(*) FROM citus_shards WHERE nodename = $1", added)
            await move_house(operator)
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
        await waiting_on_locks(floor.database, statement="commit_")
    assert (await buying)["balance"] == await floor.balance(player) == 101


async def test_a_move_waits_for_a_batch_that_holds_the_lock(floor, operator):
    player = await floor.player(100)
    moves = []

    async def start_a_move(_):
        moves.append(asyncio.create_task(move_house(operator, "block_writes")))
        await waiting_on_locks(floor.database, statement="citus_move_shard_placement")

    def buy_in(decider):
        decider.decide(player, BoughtIn(1))
        return Done(decider.position)

    assert (await floor.node.houses["main"].writer.submit(Order("operator", buy_in, before=start_a_move))).ok
    await moves[0]
    assert await floor.balance(player) == 101


async def test_a_backup_that_a_move_would_tear_fails(floor, operator, monkeypatch):
    house_tables = taking.house_tables

    async def move_and_play(connection):
        monkeypatch.undo()
        await move_house(operator, "block_writes")
        await floor.player()
        return await house_tables(connection)

    monkeypatch.setattr(taking, "house_tables", move_and_play)
    with pytest.raises(BackupError, match="was moved"):
        await taking.take(floor.node.installation, floor.database.service, (), io.BytesIO())
    heading = await taking.take(floor.node.installation, floor.database.service, (), io.BytesIO())
    assert int(heading.checkpoints["main"].splitlines()[1]) == await floor.size()


async def test_a_snapshot_that_a_move_would_tear_fails(floor, operator):
    with pytest.raises(Unavailable, match="was moved"):
        async with floor.node.database.snapshot("main"):
            await move_house(operator, "block_writes")
            await floor.player()
    async with floor.node.database.snapshot("main"):
        await floor.player()
