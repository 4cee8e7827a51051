"""Load over HTTP. The client is as small as it can be, since it shares the machine with what it measures."""

import asyncio
import itertools
import json
import os
import random
import statistics
import time
from collections import deque
from dataclasses import dataclass, field

from tests.bench.history import BETS_A_SPIN, SEATS, TABLES, some_spot

HOUSE = b"/v1/houses/main"
UNTIMED = {"betting_seconds": None, "move_seconds": None}

_ACCEPTED = b'{"status":200,'
_run, _keys = os.urandom(8).hex().encode(), itertools.count()


class Line(asyncio.Protocol):
    """One kept-alive connection, with one request at a time."""

    @classmethod
    async def open(cls, port):
        return (await asyncio.get_running_loop().create_connection(cls, "127.0.0.1", port))[1]

    def connection_made(self, transport):
        self.transport, self._received, self._answer = transport, b"", None

    def connection_lost(self, error):
        if self._answer and not self._answer.done():
            self._answer.set_exception(error or ConnectionResetError())

    def data_received(self, data):
        data = self._received = self._received + data
        head = data.find(b"\r\n\r\n")
        if head >= 0:
            length = data.index(b"content-length: ") + 16
            if len(data) >= head + 4 + int(data[length : data.index(b"\r", length)]):
                self._received = b""
                self._answer.set_result((int(data[9:12]), data[head + 4 :]))

    def post(self, path, token, body=b"{}", method=b"POST"):
        return self._send(
            b"%b %b%b HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %b\r\nIdempotency-Key: %b-%d\r\n"
            b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%b"
            % (method, HOUSE, path, token, _run, next(_keys), len(body), body)
        )

    def get(self, path, token):
        return self._send(
            b"GET %b%b HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %b\r\n\r\n" % (HOUSE, path, token)
        )

    def _send(self, request):
        self._answer = asyncio.Future()
        self.transport.write(request)
        return self._answer

    async def json(self, path, token, body=None):
        """A GET, or with a body a POST, that must succeed."""
        path = path.encode()
        status, answer = await (
            self.get(path, token) if body is None else self.post(path, token, json.dumps(body).encode())
        )
        assert status < 300, answer
        return json.loads(answer)


@dataclass
class Run:
    """The time that each accepted command took."""

    seconds: float = 0
    latencies: list = field(default_factory=list)

    @property
    def rate(self):
        return len(self.latencies) / self.seconds

    @property
    def median(self):
        return statistics.median(self.latencies)

    @property
    def p99(self):
        return statistics.quantiles(self.latencies, n=100)[98]


async def drive(port, connections, seconds, turn):
    """Have each connection take `turn(line, run)` again and again until the time is up."""
    lines, run = [await Line.open(port) for _ in range(connections)], Run()
    started = time.perf_counter()

    async def keep_going(line):
        while time.perf_counter() - started < seconds:
            await turn(line, run)

    await asyncio.gather(*map(keep_going, lines))
    run.seconds = time.perf_counter() - started
    for line in lines:
        line.transport.close()
    return run


async def timed(run, answer):
    started = time.perf_counter()
    status, body = await answer
    if status == 200:
        run.latencies.append(time.perf_counter() - started)
    return status, body


class Staff:
    @classmethod
    async def of(cls, service):
        staff = cls()
        staff.line, staff.owner = await Line.open(service.port), (service.folder / "owner.token").read_bytes().strip()
        staff.dealer, staff.client = await staff.token("dealer"), await staff.token("client")
        await staff.do("/vault/deposits", amount=10**12)
        return staff

    async def do(self, path, **body):
        return await self.line.json(path, self.owner, body)

    async def token(self, role, **fields):
        return (await self.do("/tokens", role=role, name="Bench", **fields))["token"].encode()

    async def player(self):
        id = (await self.do("/players", name="Guest"))["id"]
        await self.do(f"/players/{id}/buy-ins", amount=10**10)
        return id, await self.token("player", player=id)

    async def table(self, game, players, **options):
        id = (await self.do("/tables", game=game, bank=10**8, options=UNTIMED | options))["id"]
        for player, _ in players:
            await self.do(f"/tables/{id}/seats", player=player)
        return id


class Roulette:
    """600 players with a token each, at 100 tables, and a spin every 24 bets. If `hot`, one player makes every bet."""

    @classmethod
    async def open(cls, service, hot=False):
        floor, staff, chance = cls(), await Staff.of(service), random.Random(0)
        floor.dealer, floor.tables, floor.seats = staff.dealer, deque(), {}
        floor.client = staff.client
        whale = [await staff.player()] if hot else None
        for _ in range(TABLES):
            players = whale or [await staff.player() for _ in range(SEATS)]
            table = await staff.table("roulette", players)
            floor.seats[table] = dict(players)
            bets = [_bet(*players[number % len(players)], chance) for number in range(4 * BETS_A_SPIN)]
            floor.tables.append((table, f"/tables/{table}/moves".encode(), itertools.cycle(bets)))
        staff.line.transport.close()
        return floor

    async def turn(self, line, run):
        """One whole round at the table that has waited longest."""
        table, moves, bets = entry = self.tables.popleft()
        for token, body in itertools.islice(bets, BETS_A_SPIN):
            status, answer = await timed(run, line.post(moves, token, body))
            if b"betting_closed" in answer:
                await self._reclaim(line, run, table)
                status, answer = await timed(run, line.post(moves, token, body))
            assert status == 200, answer
        status, answer = await timed(run, line.post(f"/tables/{table}/deal".encode(), self.dealer))
        assert status == 200, answer
        self.tables.append(entry)

    async def turn_in_a_batch(self, line, run):
        """The same round, as one request from a front end."""
        table, moves, bets = entry = self.tables.popleft()
        commands = [(moves, body) for _, body in itertools.islice(bets, BETS_A_SPIN)]
        commands.append((f"/tables/{table}/deal".encode(), b"{}"))
        answer = await self._batch(line, run, commands)
        if b"betting_closed" in answer:
            await self._reclaim(line, run, table)
            answer = await self._batch(line, run, commands)
        assert answer.count(_ACCEPTED) == len(commands), answer
        self.tables.append(entry)

    async def _batch(self, line, run, commands):
        listed = b",".join(b'{"key":"%b-%d","path":"%b","body":%b}' % (_run, next(_keys), *each) for each in commands)
        started = time.perf_counter()
        _, answer = await line.post(b"/batches", self.client, b'{"commands":[%b]}' % listed)
        run.latencies += [time.perf_counter() - started] * answer.count(_ACCEPTED)
        return answer

    async def _reclaim(self, line, run, table):
        """The last spin was a zero."""
        view = await line.json(f"/tables/{table}", self.dealer)
        players = {seat["seat"]: seat["player"] for seat in view["seats"]}
        for bet in view["state"]["undecided"]:
            player = players[bet["seat"]]
            body = json.dumps({"player": player, "move": {"type": "reclaim", "kind": bet["kind"]}}).encode()
            status, answer = await timed(
                run, line.post(f"/tables/{table}/moves".encode(), self.seats[table][player], body)
            )
            assert status == 200, answer


def _bet(player, token, chance):
    kind, numbers = some_spot(chance)
    move = {"type": "bet", "kind": kind, "amount": chance.randint(1, 20)} | ({"numbers": numbers} if numbers else {})
    return token, json.dumps({"player": player, "move": move}).encode()
