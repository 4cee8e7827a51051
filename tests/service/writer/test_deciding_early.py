"""Commands that are decided while the commit before theirs is still in the database."""

import asyncio
import contextlib

import asyncpg
import pytest

from bryony_domain.core.times import later
from bryony_domain.house.cage import BoughtIn, CashedOut
from bryony_domain.ledger.accounts import purse
from bryony_service.base import clock
from bryony_service.node.house import Done
from bryony_service.writer import writer as writing
from bryony_service.writer.orders import Order
from tests.databases import skip_on_citus, waiting_on_locks
from tests.floor import code, eventually
from tests.process import bryony

WAITING = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"


class Till:
    """Orders for one player, which note each time that they are decided."""

    def __init__(self, floor, player):
        self.floor, self.player, self.decided = floor, player, []
        self.writer = floor.node.houses["main"].writer

    def submit(self, key, command, **hooks):
        def work(decider):
            self.decided.append(key)
            decider.decide(self.player, command)
            return Done(decider.position)

        return self.writer.submit(Order("operator", work, key=key.encode(), **hooks))

    def balance(self):
        return self.writer.read(lambda books: books.balance(purse(self.player)))

    @contextlib.asynccontextmanager
    async def while_committing(self, key, command):
        """Gives the answer to come, while the database makes the command's commit wait."""
        holder = await asyncpg.connect(self.floor.database.superuser)
        await holder.execute("BEGIN; UPDATE heads SET size = size WHERE house = 'main'")
        answer = self.submit(key, command)
        await waiting_on_locks(self.floor.database)
        try:
            yield answer
        finally:
            await holder.close()


@pytest.fixture
async def till(floor):
    till = Till(floor, await floor.player(10))
    for number in range(writing.WARY_BATCHES + 1):  # So that it holds the rows, and takes no lock.
        await till.submit(f"in {number}", BoughtIn(1))
        await till.submit(f"out {number}", CashedOut(1))
    till.decided.clear()
    yield till
    checked = await bryony("check", "--data", floor.folder, "--database-url", floor.database.service)
    assert checked.returncode == 0, checked.stdout + checked.stderr


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(writing, "EARLY_SECONDS", 60)


async def test_they_are_decided_once_and_nobody_hears_of_them_before_their_own_commit(till, patient):
    async with till.while_committing("first", BoughtIn(90)) as first:
        second, refused, third = (till.submit(*each) for each in zip("abc", map(CashedOut, (60, 60, 30)), strict=True))
        balance = till.balance()
        assert till.decided == ["first", "a", "b"]
        await asyncio.sleep(0.02)
        assert not any(each.done() for each in (first, second, refused, third, balance))
    assert [each.status for each in await asyncio.gather(first, second, refused, third)] == [200, 200, 409, 200]
    assert (await balance, till.decided.count("a")) == (10, 1)


async def test_they_are_decided_again_if_the_commit_before_them_does_nothing(till, patient):
    async with till.while_committing("in 0", BoughtIn(90)) as repeat:
        second = till.submit("a", CashedOut(60))
        assert till.decided == ["in 0", "a"]
    assert ((await repeat).replayed, (await second).status, await till.balance()) == (True, 409, 10)


async def test_they_act_once_if_the_commit_before_them_loses_its_connection(till, patient):
    await skip_on_citus(till.floor.database, "the commit waits in a session on a worker")
    async with till.while_committing("first", BoughtIn(90)) as first:
        second = till.submit("a", CashedOut(60))
        await till.floor.sql(f"SELECT pg_terminate_backend(pid) FROM ({WAITING}) AS waiting")
    assert ((await first).status, (await second).status, await till.balance()) == (200, 200, 40)


async def test_a_key_that_the_commit_before_them_stores_is_a_repeat(till, patient):
    async with till.while_committing("first", BoughtIn(90)) as first:
        again = till.submit("first", BoughtIn(90))
    assert ((await again).replayed, (await again).body, await till.balance()) == (True, (await first).body, 100)


async def test_they_act_once_beside_an_order_that_needs_the_lock(till, patient):
    async def after(connection, _):
        assert connection.is_in_transaction()

    async with till.while_committing("first", BoughtIn(90)):
        both = till.submit("a", CashedOut(60)), till.submit("b", CashedOut(5), after=after)
    assert ([each.status for each in await asyncio.gather(*both)], await till.balance()) == ([200, 200], 35)


async def test_a_slow_commit_does_not_date_the_next_commands_back(till):
    async with till.while_committing("first", BoughtIn(90)):
        till.submit("a", CashedOut(60))
        await asyncio.sleep(2 * writing.EARLY_SECONDS)
        sent, last = clock.now(), till.submit("b", CashedOut(5))
    assert (await last).ok
    assert await till.writer.read(lambda books: (books.at >= sent, books.balance(purse(till.player)))) == (True, 35)


async def test_a_bet_that_comes_after_the_deadline_is_not_in_that_round(till, patient, monkeypatch):
    floor = till.floor
    table = await floor.table("roulette", till.player, betting_seconds=30)
    first = (await floor.bet(table, till.player, amount=1))["round"]
    async with till.while_committing("first", BoughtIn(90)):
        late = later(clock.now(), 31)
        monkeypatch.setattr(clock, "now", lambda: late)
        move = {"player": till.player, "move": {"type": "bet", "kind": "red", "amount": 1}, "round": first}
        sent = asyncio.create_task(floor.client.send("POST", f"/tables/{table}/moves", move))
        await eventually(lambda: asyncio.sleep(0, till.writer.waiting))
    assert code(await sent)[1] in ("wrong_round", "betting_closed")  # The second, if the ball has landed on zero.
