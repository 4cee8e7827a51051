"""PostgreSQL under Patroni, losing its primary while two nodes play."""

import asyncio

import pytest

from tests.cluster.crowd import Crowd
from tests.cluster.nodes import Nodes
from tests.cluster.patroni import MACHINES, Patroni
from tests.cluster.site import TAKES_MINUTES
from tests.floor import code, eventually

WAITING_FOR_A_STANDBY = """SELECT true FROM pg_stat_activity
                           WHERE wait_event = 'SyncRep' AND (query = 'COMMIT' OR query LIKE '%UPDATE heads%')"""

pytestmark = [
    TAKES_MINUTES,
    pytest.mark.timeout(900),
]


@pytest.fixture
async def patroni(site):
    return await Patroni(site).start()


@pytest.fixture
async def nodes(site, patroni, tmp_path):
    async with Nodes(site, tmp_path) as nodes:
        yield await nodes.start()


@pytest.mark.parametrize("kill", [Patroni.kill_postgres, Patroni.kill_machine])
async def test_play_resumes_by_itself_and_no_answered_command_is_lost(patroni, nodes, tmp_path, kill):
    pauses = []
    for _ in range(3):
        primary, standby = await patroni.settled()
        async with Crowd(nodes.floor) as crowd:
            await crowd.play_on()
            kill(patroni, primary)
            await crowd.play_on()
        assert await patroni.is_(standby, "primary")
        await crowd.check(tmp_path)
        pauses.append(round(crowd.longest_pause, 1))
        patroni.boot(primary)
    await patroni.settled()
    print(f"\nSeconds without an answer after {kill.__name__}: {pauses}")


async def test_no_node_sees_a_commit_that_the_standby_lacks(patroni, nodes):
    """Not while it waits, nor when its connection is cut, nor when the primary comes back from a crash with it."""
    one, other = nodes.sides
    player = await one.player(100)
    primary, _ = await patroni.settled()
    standbys = [machine for machine in MACHINES if machine != primary]
    shown = set()

    async def watch():
        while True:
            response = await other.cashier.send("GET", f"/players/{player}")
            shown.add(response.json()["balance"] if response.is_success else code(response))
            await asyncio.sleep(0.02)

    def buy_in():
        return one.cashier.send("POST", f"/players/{player}/buy-ins", {"amount": 1}, key="once")

    watching = asyncio.create_task(watch())
    try:
        for standby in standbys:
            await patroni.freeze_replication(standby)
        buying = asyncio.create_task(buy_in())
        await eventually(lambda: patroni.ask(primary, WAITING_FOR_A_STANDBY))
        for standby in standbys:
            patroni.kill_database(standby)
        assert code(await buying) == (503, "database_unavailable")
        assert await patroni.ask(primary, WAITING_FOR_A_STANDBY)
        patroni.kill_postgres(primary)
        balance = f"SELECT balance FROM balances WHERE account = 'player:{player}' AND NOT pg_is_in_recovery()"
        assert await eventually(lambda: patroni.ask(primary, balance, "bryony"), 120) == 101
        await eventually(lambda: patroni.is_(primary, "primary"), 120)
        await asyncio.sleep(3)  # Several of HAProxy's checks, any of which might let the nodes in.
        assert not watching.done()
    finally:
        watching.cancel()
    assert shown == {100, (503, "database_unavailable")}

    for standby in standbys:
        patroni.boot(standby)

    async def answered():
        return (await buy_in()).is_success

    await eventually(answered, 120)
    assert await one.balance(player) == 101
