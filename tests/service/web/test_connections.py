"""Clients that send too much, too slowly, or never read."""

import asyncio
import contextlib
import json
import socket
from urllib.parse import urlsplit

import pytest

from bryony_service.web import connections, server
from bryony_service.web.api.streaming import Stream
from tests.floor import code, eventually

HEALTH = b"GET /healthz HTTP/1.1\r\nHost: x\r\n"


@pytest.fixture
def impatient(monkeypatch):
    """Ask for it before `floor`."""
    monkeypatch.setattr(connections, "SWEEP_SECONDS", 0.05)
    return lambda: monkeypatch.setattr(connections, "STALL_SECONDS", 0.5)


@contextlib.asynccontextmanager
async def connected(floor, sent=b""):
    reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(floor.url).port)
    writer.write(sent)
    try:
        yield reader, writer
    finally:
        writer.transport.abort()


async def answer(reader):
    head = await reader.readuntil(b"\r\n\r\n")
    body = await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
    return int(head.split()[1]), json.loads(body).get("code")


async def rest_of(reader):
    with contextlib.suppress(ConnectionError):
        return await reader.read()
    return b""


def post(caller, path, *headers):
    lines = [f"POST /v1/houses/main{path} HTTP/1.1", "Host: x", f"Authorization: Bearer {caller.token}"]
    return "\r\n".join([*lines, "Idempotency-Key: k", *headers, "", ""]).encode()


async def test_a_head_may_be_64_kib_and_no_part_of_it_endless(floor):
    fitting = (HEALTH + b"Cookie: ").ljust(64 * 1024 - 4, b"x") + b"\r\n\r\n"
    async with connected(floor) as (reader, writer):
        for _ in range(3):
            writer.write(fitting)
            assert await answer(reader) == (200, None)
    chunked = post(floor.cashier, "/players", "Transfer-Encoding: chunked")
    for start, filling in [
        (b"GET /", b"x"),
        (HEALTH + b"Cookie: ", b"x"),
        (HEALTH, b"A: b\r\n"),
        (chunked + b"1;", b"x"),
        (chunked + b"1\r\n{\r\n0\r\nTrailer: ", b"x"),
    ]:
        async with connected(floor, start + filling * 200_000) as (reader, _):
            assert await answer(reader) == (431, "headers_too_large")
            assert await rest_of(reader) == b""


async def test_a_large_body_that_is_refused_unread_still_gets_its_answer(floor):
    for _ in range(2):
        assert code(await floor.dealer.send("POST", "/imports/players", content=b"x" * 5_000_000)) == (403, "forbidden")


async def test_requests_may_be_pipelined_but_not_without_end(floor):
    async with connected(floor, (HEALTH + b"\r\n") * 20) as (reader, _):
        assert [await answer(reader) for _ in range(20)] == [(200, None)] * 20
    async with connected(floor, (HEALTH + b"\r\n") * 5_000) as (reader, _):
        assert (await rest_of(reader)).count(b"HTTP/1.1 200") < 5_000


async def test_a_connection_too_many_is_told_to_come_back(floor, monkeypatch):
    monkeypatch.setattr(connections, "MAX_CONNECTIONS", 3)  # The floor's own client holds one.
    async with connected(floor), connected(floor), connected(floor, HEALTH + b"\r\n") as (reader, _):
        assert await answer(reader) == (503, "too_many_connections")
        await floor.player()

    async def served():
        async with connected(floor, HEALTH + b"\r\n") as (reader, _):
            return await answer(reader) == (200, None)

    await eventually(served)


async def test_a_request_that_trickles_is_dropped_but_a_quiet_stream_is_not(impatient, floor):
    async def trickle(start):
        async with connected(floor, start) as (reader, writer):
            answered = asyncio.create_task(answer(reader))
            while not (await asyncio.wait([answered], timeout=0.05))[0]:
                writer.write(b"x")
            return answered.result()

    table = await floor.table()
    async with floor.dealer.stream(f"/tables/{table}/stream") as views, connected(floor) as (silent, _):
        await anext(views)
        impatient()
        starts = HEALTH + b"Cookie: ", post(floor.cashier, "/players", "Content-Length: 60000")
        assert await asyncio.gather(*map(trickle, starts)) == [(408, "request_timeout")] * 2
        assert await rest_of(silent) == b""
        await eventually(lambda: asyncio.sleep(0, not floor.node.houses["main"].in_flight))

        await floor.dealer.post(f"/tables/{table}/seats", {"player": await floor.player()})
        assert len((await anext(views))[1]["seats"]) == 1


@pytest.fixture
def brief_keep_alive(impatient, monkeypatch):
    monkeypatch.setattr(server, "KEEP_ALIVE_SECONDS", 1)


async def test_an_idle_connection_is_closed_without_a_word_but_not_one_in_use(brief_keep_alive, floor):
    async with connected(floor) as (reader, writer):
        for _ in range(10):
            writer.write(HEALTH + b"\r\n")
            assert await answer(reader) == (200, None)
            await asyncio.sleep(0.15)
        assert await asyncio.wait_for(reader.read(), 30) == b""


async def test_a_reader_that_stops_reading_holds_up_no_bet_and_is_dropped(impatient, floor):
    players = [await floor.player(10**6) for _ in range(6)]
    table = await floor.table("roulette", *players)
    with socket.socket() as deaf:
        deaf.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        deaf.connect(("127.0.0.1", urlsplit(floor.url).port))
        deaf.sendall(post(floor.client, "/stream").replace(b"POST", b"GET"))
        feed = floor.node.houses["main"].writer.feed
        (subscriber,) = await eventually(lambda: asyncio.sleep(0, feed.subscribers.get("*")))

        # Snapshots pile up only once every buffer on the way to the reader is full.
        while len(subscriber.snapshots) < 40:
            for player in players:
                await floor.bet(table, player, amount=1)

        assert Stream.open_now == 1
        impatient()
        await eventually(lambda: asyncio.sleep(0, not Stream.open_now and not feed.subscribers))


async def test_a_client_that_waits_for_leave_to_send_its_body_gets_it_and_a_head_request_is_answered(floor):
    reader, writer = await asyncio.open_connection("127.0.0.1", floor.http.base_url.port)
    head = f"POST /v1/houses/main/players HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {floor.owner.token}\r\n"
    writer.write(f"{head}Idempotency-Key: k\r\nExpect: 100-continue\r\nContent-Length: 12\r\n\r\n".encode())
    async with asyncio.timeout(30):
        assert await reader.readuntil(b"\r\n\r\n") == b"HTTP/1.1 100 Continue\r\n\r\n"
        writer.write(b'{"name":"A"}')
        assert (await reader.readuntil(b"}")).startswith(b"HTTP/1.1 201 ")
        writer.write(b"HEAD /healthz HTTP/1.1\r\nHost: x\r\n\r\n")
        assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 200 ")
    writer.close()


@pytest.mark.parametrize(
    "framed", [b"Content-Length: 15\r\n\r\n%b", b"Transfer-Encoding: chunked\r\n\r\nf\r\n%b\r\n0\r\n\r\n"]
)
@pytest.mark.parametrize("pause", [False, True])
async def test_a_request_that_asks_for_http_2_keeps_its_body_and_its_connection(floor, framed, pause):
    head = f"POST /v1/houses/main/players HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {floor.owner.token}\r\n"
    head += "Idempotency-Key: k\r\nConnection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"
    request = head.encode() + framed % b'{"name":"Anne"}'
    cut = request.index(b"\r\n\r\n") + 4 if pause else 0
    async with connected(floor, request[:cut]) as (reader, writer):
        await asyncio.sleep(0.05)
        writer.write(request[cut:] + HEALTH + b"Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
        assert [await answer(reader), await answer(reader)] == [(201, None), (200, None)]
    assert [player["name"] for player in (await floor.owner.get("/players"))["players"]] == ["Anne"]


@pytest.mark.parametrize("path", ["/docs/swagger-ui-bundle.js", "/openapi.json"])
async def test_a_large_file_that_is_not_read_is_not_held_for_each_connection(floor, monkeypatch, path):
    whole, transports = (await floor.http.get(floor.url + path)).content, []
    made = connections.Connection.connection_made

    def with_a_small_buffer(connection, transport):
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        transports.append(transport)
        made(connection, transport)

    monkeypatch.setattr(connections.Connection, "connection_made", with_a_small_buffer)
    async with connected(floor, f"GET {path} HTTP/1.1\r\nHost: x\r\n\r\n".encode()) as (reader, writer):
        writer.transport.pause_reading()
        held = await eventually(lambda: asyncio.sleep(0.05, transports and transports[0].get_write_buffer_size()))
        assert held < 100_000 < len(whole) / 3
        writer.transport.resume_reading()
        await reader.readuntil(b"\r\n\r\n")
        assert await reader.readexactly(len(whole)) == whole
