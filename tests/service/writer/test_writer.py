import asyncio

import asyncpg
import pytest
from prometheus_client import REGISTRY

from bryony_domain.core.books import Record
from bryony_domain.house.cage import BoughtIn
from bryony_service.base import clock
from bryony_service.base.installation import InstallationError
from bryony_service.node.house import Done
from bryony_service.node.node import Node
from bryony_service.web import server
from bryony_service.writer import commit
from bryony_service.writer.orders import Order
from tests.floor import code, eventually, serve


def buy_in(player, then=lambda: None, **hooks):
    def work(decider):
        decider.decide(player, BoughtIn(1))
        then()
        return Done(decider.position)

    return Order("operator", work, **hooks)


async def test_the_services_role_cannot_change_what_happened(floor):
    await floor.player()
    connection = await asyncpg.connect(floor.database.service)
    for table in ("events", "entries", "tree"):
        for statement in (
            f"UPDATE {table} SET house = house",
            f"DELETE FROM {table}",
            f"TRUNCATE {table}",
            f"DROP TABLE {table}",
        ):
            with pytest.raises(asyncpg.InsufficientPrivilegeError):
                await connection.execute(statement)
    with pytest.raises(asyncpg.CheckViolationError):
        await connection.execute("INSERT INTO balances VALUES ('main', 'player:new', -1)")
    await connection.close()


async def test_a_failing_command_is_undone_and_leaves_its_batch_alone(floor):
    player = await floor.player(0)

    async def bad_sql(connection, _):
        await connection.execute("SELECT 1 / 0")

    orders = [
        buy_in(player),
        buy_in(player, lambda: 1 / 0),
        buy_in(player),
        buy_in(player, after=bad_sql),
        buy_in(player),
    ]
    failed = REGISTRY.get_sample_value("bryony_commands_total", {"outcome": "failed"})
    answers = await asyncio.gather(*map(floor.node.houses["main"].writer.submit, orders), return_exceptions=True)
    assert [isinstance(answer, Exception) for answer in answers] == [False, True, False, True, False]
    assert REGISTRY.get_sample_value("bryony_commands_total", {"outcome": "failed"}) == failed + 2
    assert await floor.balance(player) == 3


async def test_fifty_waiting_commands_share_two_commits(floor):
    player = await floor.player(0)
    await asyncio.gather(*(floor.node.houses["main"].writer.submit(buy_in(player)) for _ in range(50)))
    ((events, commits),) = await floor.sql(
        "SELECT count(*), count(DISTINCT xmin::text) FROM events WHERE type LIKE 'cage.%'"
    )
    assert (events, commits) == (50, 2)


async def test_a_commit_whose_answer_was_lost_is_found_and_not_made_again(floor, monkeypatch):
    player = await floor.player(0)
    write = commit.Commit.write

    async def cut_off(self, connection, *arguments):
        monkeypatch.undo()
        await write(self, connection, *arguments)
        if connection.is_in_transaction():
            await connection.execute("COMMIT")
        raise ConnectionResetError

    monkeypatch.setattr(commit.Commit, "write", cut_off)
    assert (await floor.cashier.post(f"/players/{player}/buy-ins", {"amount": 5}))["balance"] == 5
    assert await floor.balance(player) == 5


async def test_every_read_on_one_node_reflects_the_last_write_on_the_other(floor, other, monkeypatch):
    player = await floor.player(100)
    table = await floor.table("roulette", player)
    for number in range(1, 13):
        if number == 7:  # The same again, for a node that keeps forgetting what it had fetched.
            monkeypatch.setattr(Record, "cached", 0)
        writer, reader = (floor, other) if number % 3 else (other, floor)
        await writer.bet(table, player, amount=1)
        assert ((await reader.view(table))["stakes"][0]["amount"], await reader.balance(player)) == (
            number,
            100 - number,
        )


async def test_time_in_the_log_never_goes_back(floor, monkeypatch):
    player = await floor.player()
    monkeypatch.setattr(clock, "now", lambda: "2001-01-01T00:00:00.000000Z")
    await floor.cashier.post(f"/players/{player}/buy-ins", {"amount": 1})
    times = [event["at"] for event in await floor.events()]
    assert times == sorted(times)


@pytest.mark.parametrize(
    "tampering",
    [
        "UPDATE heads SET frontier = sha256('') || substr(frontier, 33)",
        "UPDATE events SET line = replace(encode(line, 'escape'), ':7', ':9')::bytea FROM heads"
        " WHERE position = size AND heads.house = events.house",
    ],
)
async def test_a_writer_never_extends_a_tree_that_the_house_did_not_build(floor, other, tampering):
    path = f"/players/{await floor.player()}/buy-ins"
    await other.cashier.post(path, {"amount": 7})
    await floor.sql(tampering)
    size = await floor.sql("SELECT size FROM heads")
    assert code(await floor.cashier.send("POST", path, {"amount": 1})) == (503, "log_damaged")
    assert await floor.sql("SELECT size FROM heads") == size


async def test_a_node_stops_a_house_whose_log_is_cut_back_under_it(floor):
    path = f"/players/{await floor.player()}/buy-ins"
    (old,) = await floor.sql("SELECT size, frontier, seal FROM heads")
    await floor.cashier.post(path, {"amount": 7})
    await floor.sql("UPDATE heads SET size = $1, frontier = $2, seal = $3", *old)
    await floor.sql("DELETE FROM events WHERE position > $1", old["size"])
    assert code(await floor.cashier.send("POST", path, {"amount": 1})) == (503, "log_damaged")


async def test_a_node_with_a_missing_or_different_secret_refuses_to_start(floor, tmp_path):
    stranger = tmp_path / "stranger"
    with pytest.raises(InstallationError, match="missing"):
        async with Node.open(stranger, floor.database.service):
            pass
    stranger.mkdir()
    (stranger / "secret.key").write_text("00" * 32)
    with pytest.raises(InstallationError, match="not the secret"):
        async with Node.open(stranger, floor.database.service):
            pass


async def test_a_timer_survives_a_restart_gives_a_full_period_again_and_fires_once(database, tmp_path, monkeypatch):
    now = ["2031-03-01T12:00:00.000000Z"]
    monkeypatch.setattr(clock, "now", lambda: now[0])
    async with serve(tmp_path, database) as before:
        await before.staffed()
        player = await before.player()
        table = await before.table("roulette", player, chance="recorded", betting_seconds=30)
        await before.bet(table, player)
    now[0], create_app = "2031-03-01T12:04:55.000000Z", server.create_app

    def slow_start(*arguments):
        now[0] = "2031-03-01T12:05:00.000000Z"
        return create_app(*arguments)

    monkeypatch.setattr(server, "create_app", slow_start)
    async with before.another_node() as floor, before.another_node() as other:
        for node in (floor, other):
            view = await node.view(table)
            assert (view["phase"], view["deadline"]) == ("betting", "2031-03-01T12:05:30.000000Z")
        now[0] = "2031-03-01T12:05:30.000000Z"
        await eventually(lambda: floor.sql("SELECT 1 FROM events WHERE type = 'round.started'"))
        assert (await floor.view(table))["phase"] == (await other.view(table))["phase"] == "playing"
        assert [event["type"] for event in await floor.events(actor="timer")] == ["round.started"]
