import asyncio

from bryony_service.web.api import streaming
from bryony_service.writer import feed, past
from tests.floor import client_for, eventually


async def take(messages, count):
    async with asyncio.timeout(30):
        return [await anext(messages) for _ in range(count)]


async def an_evening(floor, table, player):
    """Commands of every sort, and the spectator's view after each."""
    guest, seen = await floor.player(), []
    for command in (
        lambda: floor.bet(table, player),
        lambda: floor.dealer.post(f"/tables/{table}/seats", {"player": guest}),
        lambda: floor.dealer.post(f"/tables/{table}/deal"),
        lambda: floor.dealer.post(f"/tables/{table}/throws", {"faces": [0]}),
        lambda: floor.move(table, player, {"type": "imprison", "kind": "red"}),
        lambda: floor.dealer.delete(f"/tables/{table}/seats/{guest}"),
        lambda: floor.bet(table, player, "odd"),
    ):
        seen.append(((await command())["position"], await floor.view(table)))
    return seen


async def test_a_stream_gives_the_current_view_and_then_one_for_each_command_on_any_node(floor, other):
    player = await floor.player()
    table = await floor.table("roulette", player, chance="recorded")
    path, first = f"/tables/{table}/stream", await floor.view(table)
    async with floor.auditor.stream(path) as here, other.auditor.stream(path) as there:
        assert await take(here, 1) == await take(there, 1) == [(first["position"], first)]
        seen = await an_evening(floor, table, player)
        assert await take(here, len(seen)) == await take(there, len(seen)) == seen


async def test_a_stream_resumes_after_any_message_on_a_node_that_never_saw_it(floor):
    player = await floor.player()
    table = await floor.table("roulette", player, chance="recorded")
    seen = await an_evening(floor, table, player)
    async with floor.another_node() as other:
        for done, (position, _) in enumerate(seen, 1):
            async with other.auditor.stream(f"/tables/{table}/stream", after=position) as messages:
                assert await take(messages, len(seen) - done) == seen[done:]
        async with other.auditor.stream(f"/tables/{table}/stream", after=seen[-1][0]) as messages:
            placed = await floor.bet(table, player)
            assert (await take(messages, 1))[0][0] == placed["position"]


async def test_a_reader_too_far_behind_gets_the_current_view_marked_reset(floor, monkeypatch):
    monkeypatch.setattr(past, "RESUME_EVENTS", 3)
    player = await floor.player()
    table = await floor.table("roulette", player, chance="recorded")
    (first, _), *_, (last, view) = await an_evening(floor, table, player)
    for after in (first, last + 1000):
        async with floor.auditor.stream(f"/tables/{table}/stream", after=after) as messages:
            assert await take(messages, 1) == [(last, view | {"reset": True})]


async def test_a_reader_who_overflows_the_backlog_misses_nothing(floor, monkeypatch):
    monkeypatch.setattr(feed, "BACKLOG", 2)
    player = await floor.player()
    table = await floor.table("roulette", player)
    async with floor.auditor.stream(f"/tables/{table}/stream") as messages:
        await take(messages, 1)
        placed = await asyncio.gather(*(floor.bet(table, player, amount=1) for _ in range(40)))
        assert [id for id, _ in await take(messages, 40)] == sorted(answer["position"] for answer in placed)


async def test_one_connection_follows_a_player_to_every_table_and_away_again(floor):
    anne, bess = await floor.player(), await floor.player()
    first, second = await floor.table("roulette", anne), await floor.table("roulette", bess)
    token = await floor.token("player", player=anne)
    async with token.stream("/stream") as own, floor.client.stream("/stream") as all:
        ((start, _),) = await take(own, 1)
        assert [(view["id"], view["as"]) for _, view in await take(all, 2)] == [(first, anne), (second, bess)]
        await floor.bet(second, bess)
        await token.post(f"/tables/{second}/seats", {"player": anne})
        await token.delete(f"/tables/{second}/seats/{anne}")
        await floor.bet(second, bess)
        await floor.bet(first, anne)
        live = [(id, view["id"], view["as"]) for id, view in await take(own, 3)]
        assert [message[1:] for message in live] == [(second, anne), (second, anne), (first, anne)]
    async with token.stream("/stream", after=start) as resumed:
        assert [(id, view["id"], view["as"]) for id, view in await take(resumed, 3)] == live


async def test_a_client_cut_off_among_one_commands_views_loses_none_of_them(floor):
    anne, bess = await floor.player(), await floor.player()
    table = await floor.table("roulette", anne, bess)
    async with floor.client.stream("/stream") as messages:
        await take(messages, 2)
        position = (await floor.bet(table, anne))["position"]
        ((cut_at, _),) = await take(messages, 1)
    async with floor.client.stream("/stream", after=cut_at) as messages:
        resumed = await take(messages, 2)
    assert [(view["as"], view["position"]) for _, view in resumed] == [(anne, position), (bess, position)]
    assert resumed[-1][0] == position


async def test_a_quiet_stream_gets_comments_and_ends_when_its_token_is_revoked(floor, monkeypatch):
    monkeypatch.setattr(streaming, "KEEP_ALIVE_SECONDS", 0.05)
    table, subscriber = await floor.table(), await floor.token("auditor")
    async with (
        floor.http.stream("GET", f"/tables/{table}/stream", headers=subscriber.headers) as response,
        asyncio.timeout(30),
    ):
        lines = response.aiter_lines()
        while not (await anext(lines)).startswith(":"):
            pass
        await floor.owner.delete(f"/tokens/{subscriber.id}")
        assert not [line async for line in lines if line.startswith("data")]


async def test_a_thousand_dropped_clients_leave_nothing_behind(floor):
    table = await floor.table()
    request = (
        f"GET /v1/houses/main/tables/{table}/stream HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {floor.auditor.token}"
    )

    async def drop():
        reader, writer = await asyncio.open_connection("127.0.0.1", floor.http.base_url.port)
        writer.write(f"{request}\r\n\r\n".encode())
        await reader.readuntil(b"data: ")
        writer.transport.abort()

    async def all_gone():
        return not floor.node.houses["main"].writer.feed.subscribers and len(asyncio.all_tasks()) <= before

    before = len(asyncio.all_tasks())
    for _ in range(10):
        await asyncio.gather(*(drop() for _ in range(100)))
    assert await eventually(all_gone)
    assert "\nbryony_streams 0.0\n" in (await floor.http.get(f"{floor.url}/metrics")).text


async def test_no_message_comes_twice_after_a_deal_of_cards_or_a_fill(floor):
    players = [await floor.player(), await floor.player()]
    table = await floor.table("revaelors_folly", *players)
    for player in players:
        await floor.move(table, player, {"type": "enter"})
    dealt = (await floor.dealer.post(f"/tables/{table}/deal"))["position"]
    view = await floor.view(table)
    assert view["position"] == dealt
    async with floor.auditor.stream(f"/tables/{table}/stream", after=view["position"]) as messages:
        await floor.manager.post(f"/tables/{table}/fills", {"amount": 1})
        (player,) = view["to_move"]
        played = await floor.move(table, player, (await floor.view(table, player))["moves"][0])
        assert (await take(messages, 1))[0][0] == played["position"]


async def test_a_head_request_for_a_stream_ends_and_leaves_its_connection_free(floor):
    async with client_for(floor.url) as one_connection:
        for path in ("/stream", f"/tables/{await floor.table()}/stream"):
            head = await one_connection.head(path, headers=floor.auditor.headers)
            assert (head.status_code, head.headers["content-type"]) == (200, "text/event-stream")
        assert (await one_connection.get("/key")).status_code == 200
    assert not floor.node.houses["main"].streams
