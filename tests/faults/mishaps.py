"""The faults. Each strikes one node or the database, and puts right what an operator or a supervisor would."""

import asyncio
import contextlib
import os
import signal
import sys
from functools import partial

import asyncpg

from bryony_service.postgres.database import is_outage
from tests.databases import connected
from tests.floor import client_for
from tests.process import bryony


async def _at(night, node, moment, act=None, in_transaction=None):
    night.rig.favoured = node if in_transaction is False else None
    try:
        await node.wire.at(moment, act, in_transaction)
    finally:
        night.rig.favoured = None


async def _at_any_moment(night, node, act):
    moments = [("locked", True), ("before", True), ("before", False), ("after", True), ("after", False)]
    moment, in_transaction = night.random.choice(moments)
    await _at(night, node, moment, act, in_transaction)


async def cut(moment, in_transaction, night, node):
    await _at(night, node, moment, in_transaction=in_transaction)


async def overtake_node(night, node):
    """It has every request until it commits without the lock, and then the other node writes too."""
    await _at(night, node, "after", lambda: None, in_transaction=False)


async def kill_node(night, node):
    await _at_any_moment(night, node, node.process.kill)
    await node.kill()
    await node.start()


async def kill_both_nodes(night, node):
    await _at_any_moment(night, node, lambda: [node.process.kill() for node in night.rig.nodes])
    await asyncio.gather(*(node.kill() for node in night.rig.nodes))
    await asyncio.gather(*(node.start() for node in night.rig.nodes))


async def stop_node(night, node):
    assert await node.stop() == 0
    await node.start()


async def kill_witness(night, node):
    await asyncio.sleep(night.random.uniform(0, 2))
    if night.witness.process.poll() is None:  # One that has halted must stay so, for the reckoning to find.
        await night.witness.end(signal.SIGKILL)
        night.witness.start()


async def kill_postgres(night, node):
    postgres = night.rig.postgres
    await _at_any_moment(night, node, lambda: postgres.signal(signal.SIGKILL))
    await night.until(lambda: not postgres.running())
    await asyncio.to_thread(postgres.start)


async def kill_postgres_process(night, node):
    """The server then ends all its others, and recovers from its write-ahead log."""

    def kill():
        with contextlib.suppress(ProcessLookupError):
            os.kill(night.random.choice(night.rig.postgres.children()), signal.SIGKILL)

    await _at_any_moment(night, node, kill)


async def pause_node(night, node):
    try:
        await _at(night, node, night.random.choice(["before", "after"]), lambda: node.signal(signal.SIGSTOP))
        await asyncio.sleep(night.random.uniform(0.1, 3))
    finally:
        node.signal(signal.SIGCONT)


async def pause_node_with_the_lock(night, node):
    """The other node must get the lock and serve, while this one is still stopped."""
    try:
        await _at(night, node, "locked", lambda: node.signal(signal.SIGSTOP))
        night.rig.favoured = next(other for other in night.rig.nodes if other is not node)
        await night.plays_on()
    finally:
        night.rig.favoured = None
        node.signal(signal.SIGCONT)


async def pause_postgres(night, node):
    try:
        await _at_any_moment(night, node, lambda: night.rig.postgres.signal(signal.SIGSTOP))
        await asyncio.sleep(night.random.uniform(0.5, 5))
    finally:
        night.rig.postgres.signal(signal.SIGCONT)


async def fill_disk(night, node):
    """Until commands fail. Half the time the write-ahead log needs a new file too, and the server gives up."""
    postgres, refused = night.rig.postgres, night.model.setbacks["database_unavailable"]
    with night.rig.disk.full():
        if night.random.random() < 0.5:
            await _switch_wal(postgres)
        await night.until(lambda: night.model.setbacks["database_unavailable"] > refused + 2)
        await asyncio.sleep(night.random.uniform(0, 1))
        await _health_becomes(node, 503)
    await night.plays_on()
    await _health_becomes(node, 200)


async def read_only_spell(night, node):
    """It reaches the sessions that begin during it, and nobody ends those when it is over."""
    refused = night.model.setbacks["database_unavailable"]
    async with connected(night.rig.postgres.superuser_url) as admin:
        await admin.execute("ALTER DATABASE bryony SET default_transaction_read_only = on")
        try:
            await admin.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'bryony'"
            )
            await night.until(lambda: night.model.setbacks["database_unavailable"] > refused + 2)
            await asyncio.sleep(night.random.uniform(0.5, 2))
            await _health_becomes(node, 503)
        finally:
            await admin.execute("ALTER DATABASE bryony RESET default_transaction_read_only")
    for node in night.rig.nodes:
        await _health_becomes(node, 200)


async def _health_becomes(node, status):
    """The night allows a fault only so long."""
    async with client_for(node.url) as http:
        while (await http.get(f"{node.url}/healthz")).status_code != status:
            await asyncio.sleep(0.1)


async def _switch_wal(postgres):
    try:
        connection = await asyncpg.connect(postgres.superuser_url)
        try:
            await connection.execute("SELECT pg_switch_wal()")
        finally:
            connection.terminate()
    except Exception as error:
        if not is_outage(error):
            raise


async def step_clock_back(night, node):
    nodes = night.random.choice([[node], night.rig.nodes])
    for node in nodes:
        node.set_clock_ahead(-night.random.choice([0.5, 30, 3_600, 2 * 86_400]))
    await night.plays_on()
    await cut("after", None, night, node)  # So that a node must also learn the log's time from the database.
    await night.plays_on()
    for node in nodes:
        node.set_clock_ahead(0)


async def jump_clock_ahead(night, node):
    """By a year. Where a node can tell that the machine has not started again, it is sometimes restarted meanwhile."""
    night.expected_errors.add("clock jump not followed")
    nodes = night.random.choice([[node], night.rig.nodes])
    for each in nodes:
        each.set_clock_ahead(365 * 86_400)
    if sys.platform == "linux" and night.random.random() < 0.3:
        await kill_node(night, node)
    await asyncio.sleep(night.random.uniform(0, 4))
    await night.plays_on()
    for each in nodes:
        each.set_clock_ahead(0)


_CHANGES = (
    "UPDATE balances SET balance = balance + 1000 WHERE account LIKE 'player:%'",
    "UPDATE records SET value = replace(value, 'cashier', 'manager') WHERE kind = 'token'",
    "UPDATE heads SET at = '3' || substr(at, 2)",
)


async def change_a_row(night, node):
    """While both nodes are down. The house must stop, and `bryony rebuild` must bring it back."""
    rig, model = night.rig, night.model
    night.expected_errors.add("house stopped")
    await asyncio.gather(*(each.kill() for each in rig.nodes))
    async with connected(rig.postgres.owner_url) as owner, owner.transaction():
        await owner.execute("SELECT FROM heads FOR UPDATE")  # A dead node's last commit may still be under way.
        await owner.execute(night.random.choice(_CHANGES))
    model.may_stop, stopped = True, model.setbacks["log_damaged"]
    await node.start()
    await night.until(lambda: model.setbacks["log_damaged"] > stopped, "the house to stop")
    await node.kill()
    rebuilt = await bryony("rebuild", "--data", node.folder, "--database-url", rig.url)
    assert "Mended" in rebuilt.stdout, rebuilt
    model.may_stop = False
    await asyncio.gather(*(each.start() for each in rig.nodes))


MISHAPS = {
    f"cut_{moment}_{commit}": partial(cut, moment, in_transaction)
    for moment in ("before", "late", "after")
    for commit, in_transaction in (("statement", False), ("transaction", True))
} | {
    mishap.__name__: mishap
    for mishap in (
        overtake_node,
        kill_node,
        kill_both_nodes,
        stop_node,
        kill_witness,
        kill_postgres,
        kill_postgres_process,
        pause_node,
        pause_node_with_the_lock,
        pause_postgres,
        fill_disk,
        read_only_spell,
        step_clock_back,
        jump_clock_ahead,
        change_a_row,
    )
}
