"""Two nodes behind HAProxy and PgBouncer, on one database."""

import asyncio
import contextlib

import asyncpg
import pytest

from tests.cluster.crowd import Crowd
from tests.cluster.nodes import MACHINES, Nodes
from tests.floor import code


@pytest.fixture
async def nodes(site, database, tmp_path):
    async with Nodes(site, tmp_path, database.service) as nodes:
        yield await nodes.start()


async def test_no_command_fails_or_happens_twice_while_nodes_are_restarted_or_killed(nodes, tmp_path):
    async with Crowd(nodes.floor) as crowd:
        first, second = nodes.services
        for service, end in ((first, first.stop), (second, second.stop), (first, first.kill)):
            await nodes.until_serving(*MACHINES)
            await crowd.play_on(50)
            assert not await end()
            await crowd.play_on(50)
            await service.start()
    await crowd.check(tmp_path)
    assert crowd.connections > 1, "the stream never had to resume"
    print(f"{len(crowd.answered_at)} commands, {crowd.retries} retries by clients")


async def test_balanced_by_house_each_has_one_node_until_that_stops(site, database, tmp_path):
    by_house = {"balance roundrobin": "", "#balance": "balance", "#hash-type": "hash-type"}
    async with Nodes(site, tmp_path, database.service) as nodes:
        await nodes.start(front=by_house)
        homes = {
            house: {await nodes.served_by(f"/v1/houses/{house}/{path}") for path in ("key", "checkpoint", "me")}
            for house in ("main", *(f"annex-{number}" for number in range(20)))
        }
        assert {tuple(machines) for machines in homes.values()} == {("node1",), ("node2",)}
        await nodes.services[MACHINES.index(*homes["main"])].stop()
        assert await nodes.floor.balance(await nodes.floor.player(5)) == 5


async def test_the_nodes_are_one_house(nodes):
    await a_write_is_read_at_once_on_the_other_node(*nodes.sides)
    await a_revoked_token_is_refused_at_once_on_the_other_node(*nodes.sides)
    await a_timer_that_both_nodes_know_of_fires_once(*nodes.sides)
    await no_statement_stays_prepared(nodes.poolers[0])
    await the_proxy_hides_metrics_and_a_stopped_node_and_says_when_none_is_left(nodes)


async def a_write_is_read_at_once_on_the_other_node(one, other):
    player = await one.player(0)
    for balance in range(1, 11):
        await one.cashier.post(f"/players/{player}/buy-ins", {"amount": 1})
        assert await other.balance(player) == balance
        one, other = other, one


async def a_revoked_token_is_refused_at_once_on_the_other_node(one, other):
    cashier = await other.token("cashier")
    player = (await cashier.post("/players", {"name": "Guest"}))["id"]
    await one.owner.delete(f"/tokens/{cashier.id}")
    assert code(await cashier.send("POST", f"/players/{player}/buy-ins", {"amount": 1})) == (401, "unauthorized")
    assert code(await cashier.send("GET", f"/players/{player}")) == (401, "unauthorized")


async def a_timer_that_both_nodes_know_of_fires_once(one, other):
    player = await one.player()
    table = await one.table("roulette", player, betting_seconds=1)
    async with (
        one.client.stream(f"/tables/{table}/stream") as here,
        other.client.stream(f"/tables/{table}/stream") as there,
    ):
        round = (await one.bet(table, player, "straight", 1, [7]))["round"]
        for stream in (here, there):
            async for _, view in stream:
                if view["last_round"] == round:
                    break
    events = await other.events(table=table, actor="timer")
    assert [event["round"] for event in events if event["type"] in ("round.settled", "round.voided")] == [round]
    assert sum("faces" in event["data"] for event in events) == 1


async def no_statement_stays_prepared(pooler):
    """PgBouncer lends its idle connections before it opens more, so these transactions hold those that the node used."""
    async with contextlib.AsyncExitStack() as stack:
        for _ in range(8):
            connection = await asyncpg.connect(pooler, statement_cache_size=0)
            stack.push_async_callback(connection.close)
            await stack.enter_async_context(connection.transaction())
            assert await connection.fetch("SELECT statement FROM pg_prepared_statements") == []


async def the_proxy_hides_metrics_and_a_stopped_node_and_says_when_none_is_left(nodes):
    floor = nodes.floor
    assert (await floor.http.get(f"{nodes.sides[0].url}/metrics")).status_code == 200
    for path in ("/metrics", "/metrics/", "//metrics", "/%6detrics"):
        assert (await floor.http.get(floor.url + path)).status_code == 404

    # No client retries here. The proxy has idle connections to the node, and has not yet seen it go.
    await nodes.until_serving(*MACHINES)
    player, stopped, bought = await floor.player(0), asyncio.create_task(nodes.services[0].stop()), 0
    while not stopped.done() or bought < 10:
        await floor.cashier.post(f"/players/{player}/buy-ins", {"amount": 1})
        bought += 1
    assert await floor.balance(player) == bought

    await nodes.services[1].stop()
    refused = await floor.cashier.send("POST", f"/players/{player}/buy-ins", {"amount": 1})
    assert (code(refused), refused.headers["retry-after"]) == ((503, "node_unavailable"), "1")
