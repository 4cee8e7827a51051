"""Too much at once: the excess is refused, bets go on, and all is well again afterwards."""

import asyncio
import contextlib

from bryony_domain.core.books import Record
from bryony_service.audit import exports
from bryony_service.postgres.database import POOL_SIZE, Database
from bryony_service.usecases import audit, call
from bryony_service.web.api import reading, streaming
from bryony_service.writer import writer
from tests.databases import connected, waiting_on_locks
from tests.floor import Caller, code, eventually


@contextlib.asynccontextmanager
async def locked(floor, statement="SELECT FROM heads WHERE house = 'main' FOR UPDATE"):
    async with connected(floor.database.superuser) as connection:
        await connection.execute(f"BEGIN; {statement}")
        yield


async def first_of(tasks, count):
    answers = asyncio.as_completed(tasks)
    return [await next(answers) for _ in range(count)]


async def test_a_token_over_its_share_is_refused_without_waiting_and_others_are_not(floor, monkeypatch):
    monkeypatch.setattr(call, "IN_FLIGHT_LIMIT", 5)
    player = await floor.player(0)
    async with locked(floor):
        buy_in = "POST", f"/players/{player}/buy-ins", {"amount": 1}
        flood = [asyncio.create_task(floor.cashier.send(*buy_in)) for _ in range(20)]
        refused = await first_of(flood, 15)
        another = asyncio.create_task(floor.owner.send(*buy_in))
    assert {(*code(answer), answer.headers["retry-after"]) for answer in refused} == {(429, "too_many_requests", "1")}
    assert sum(answer.is_success for answer in await asyncio.gather(*flood, another)) == 6
    assert await floor.balance(player) == 6


async def test_a_full_queue_refuses_without_waiting_and_remembers_nothing(floor, monkeypatch):
    monkeypatch.setattr(writer, "QUEUE_LIMIT", 5)
    player = await floor.player(0)

    def buy_in(key):
        return asyncio.create_task(floor.cashier.send("POST", f"/players/{player}/buy-ins", {"amount": 1}, key=key))

    async with locked(floor):
        flood = [buy_in("first")]
        await waiting_on_locks(floor.database)
        flood += [buy_in(str(key)) for key in range(20)]
        refused = await first_of(flood, 15)
    assert {(*code(answer), answer.headers["retry-after"]) for answer in refused} == {(503, "overloaded", "1")}
    await asyncio.gather(*flood)
    assert await floor.balance(player) == 6
    for key in range(20):
        assert (await buy_in(str(key))).is_success
    assert await floor.balance(player) == 21


async def test_a_flood_of_reads_takes_no_bets_place_in_the_queue(floor, monkeypatch):
    monkeypatch.setattr(writer, "QUEUE_LIMIT", 5)
    monkeypatch.setattr(writer, "READS_LIMIT", 5)
    table = await floor.table("roulette", player := await floor.player())
    async with locked(floor):
        bets = [asyncio.create_task(floor.bet(table, player))]
        await waiting_on_locks(floor.database)
        flood = [asyncio.create_task(floor.nobody.send("GET", "/checkpoint")) for _ in range(10)]
        assert {code(answer) for answer in await first_of(flood, 5)} == {(503, "overloaded")}
        bets.append(asyncio.create_task(floor.bet(table, player)))
        await eventually(lambda: asyncio.sleep(0, bets[1].done() or floor.node.houses["main"].writer.waiting == 6))
    await asyncio.gather(*bets, *flood)
    assert await floor.balance(player) == 980


async def test_reports_that_hold_every_reading_connection_stall_neither_bets_nor_health(floor):
    table = await floor.table("roulette", player := await floor.player())
    newcomer = await floor.token("player", player=player)
    await floor.auditor.get("/reports/edge")
    async with locked(floor, "LOCK TABLE edge"):
        reports = [asyncio.create_task(floor.auditor.send("GET", "/reports/edge")) for _ in range(2 * POOL_SIZE)]
        await waiting_on_locks(floor.database, POOL_SIZE)
        move = {"type": "bet", "kind": "red", "amount": 1}
        for _ in range(5):
            await newcomer.post(f"/tables/{table}/moves", {"player": player, "move": move})
        await floor.dealer.post(f"/tables/{table}/deal")
        assert (await floor.http.get(f"{floor.url}/healthz")).is_success
        assert sum(not report.done() for report in reports) >= POOL_SIZE
    assert {report.status_code for report in await asyncio.gather(*reports)} <= {200, 503}


async def test_endless_exports_do_not_stall_bets(floor, monkeypatch):
    table = await floor.table("roulette", player := await floor.player())
    export = exports.export

    async def again_and_again(house):
        while True:
            async for page in export(house):
                yield page

    async def download():
        async with floor.http.stream("GET", "/export", headers=floor.auditor.headers) as response:
            async for _ in response.aiter_raw():
                begun.add(asyncio.current_task())

    monkeypatch.setattr(exports, "export", again_and_again)
    begun = set()
    async with asyncio.TaskGroup() as group:
        downloads = [group.create_task(download()) for _ in range(audit.MAX_EXPORTS)]
        await eventually(lambda: asyncio.sleep(0, len(begun) == len(downloads)))
        for _ in range(20):
            await floor.bet(table, player)
        assert [task.cancel() for task in downloads] == [True] * len(downloads)
    assert await floor.balance(player) == 800


async def test_unknown_tokens_and_houses_share_their_queries_and_leave_nothing_behind(floor, monkeypatch):
    house, queries, glancing = floor.node.houses["main"], [], Database.glancing
    await house.caller(floor.owner.token.encode())
    known = len(house._callers)
    monkeypatch.setattr(Database, "glancing", lambda self: queries.append(1) or glancing(self))

    *strangers, dealer = await asyncio.gather(
        *(house.caller(b"bry_%d" % number) for number in range(2_000)),
        *(floor.node.house(f"house{number}") for number in range(2_000)),
        house.caller(floor.dealer.token.encode()),
        return_exceptions=True,
    )

    assert ({stranger.code for stranger in strangers}, dealer.role) == ({"unauthorized", "house_not_found"}, "dealer")
    assert len(queries) < 100  # The node's own polls are among them.
    assert (len(house._callers), list(floor.node.houses)) == (known + 1, ["main"])
    assert code(await Caller(floor.http, "bry_0").send("GET", "/me")) == (401, "unauthorized")


async def test_asking_for_players_that_do_not_exist_does_not_fill_the_cache(floor, monkeypatch):
    monkeypatch.setattr(Record, "cached", 10)
    for number in range(40):
        assert (await floor.cashier.send("GET", f"/players/ply_{number}")).status_code == 404
    assert await floor.node.houses["main"].writer.read(lambda books: max(map(len, books.by_kind.values()))) <= 11


async def test_no_token_can_take_every_stream(floor, monkeypatch):
    for name, most in (("STREAMS_PER_PLAYER_TOKEN", 1), ("STREAMS_PER_TOKEN", 2), ("MAX_STREAMS", 4)):
        monkeypatch.setattr(streaming, name, most)
    guest = await floor.token("player", player=await floor.player())
    async with contextlib.AsyncExitStack() as stack:
        for caller, most, status in ((guest, 1, 429), (floor.client, 2, 429), (floor.dealer, 1, 503)):
            for _ in range(most):
                await stack.enter_async_context(caller.stream("/stream"))
            assert code(await caller.send("GET", "/stream")) == (status, "too_many_streams")
    await eventually(lambda: asyncio.sleep(0, not floor.node.houses["main"].streams))


async def test_a_node_holds_only_so_many_large_files_at_once(floor):
    finish = asyncio.Event()

    async def long_list():
        yield b"name\n" + b"\n" * 100_000
        await finish.wait()
        yield b"Wren\n"

    def upload(content):
        return floor.cashier.send("POST", "/imports/players", content=content)

    under_way = [asyncio.create_task(upload(long_list())) for _ in range(reading.MAX_UPLOADS)]
    await eventually(lambda: asyncio.sleep(0, len(floor.node.uploads) == reading.MAX_UPLOADS))
    assert code(await upload(b"name\n" + b"\n" * 100_000)) == (429, "too_many_uploads")
    assert (await upload(b"name\nHare\n")).status_code == 201
    finish.set()
    assert {answer.status_code for answer in await asyncio.gather(*under_way)} == {201}
    assert (await upload(long_list())).status_code == 201
