"""What one guest with no coin can do to a node's memory, and to the bets of somebody at another table."""

import asyncio
import contextlib
import itertools
import json
import socket
import statistics
import time

from bryony_domain.games.roulette_mat import SPOTS
from tests.bench.figures import memory_mb
from tests.bench.load import HOUSE, Line, Staff
from tests.process import Service

BETS, PLAYERS = 2_400, 16
BETS_A_SECOND = 50

_keys = itertools.count()


async def measure(figures, folder, urls, _server, runs, seconds):
    async with Service(folder, "--database-url", urls.service) as service:
        staff = await Staff.of(service)
        bettor = await Bettor.at_a_table(staff, service.port)
        for _ in range(200):
            await staff.table("roulette", [])
        ended, live = await _crowded(staff), await _crowded(staff)
        round = (await staff.line.json(f"/tables/{ended}", staff.dealer))["round"]
        await staff.do(f"/tables/{ended}/deal")
        while (view := await staff.line.json(f"/tables/{ended}", staff.dealer))["round"] == round:  # A zero.
            bet = view["state"]["undecided"][0]
            player = next(seat["player"] for seat in view["seats"] if seat["seat"] == bet["seat"])
            await _move(staff, ended, player, {"type": "reclaim", "kind": bet["kind"]})
        abuses = _abuses(live, round)
        abuses["all at once"] = [(act, many // 4 + 1) for parts in abuses.values() for act, many in parts]
        idle = memory_mb(service.process.pid)
        for _, (name, parts) in itertools.product(range(runs), abuses.items()):
            player = (await staff.do("/players", name="Greedy"))["id"]
            issued = await staff.do("/tokens", role="player", name="Greedy", player=player)
            guest = Guest(service.port, player, issued["token"].encode())
            alone = await bettor.median(1)
            tasks = [asyncio.create_task(act(guest)) for act, many in parts for _ in range(many)]
            tasks.append(asyncio.create_task(_peak(service.process.pid, peak := [idle])))
            beside = await bettor.median(seconds)
            for task in tasks:
                task.cancel()
            ends = await asyncio.gather(*tasks, return_exceptions=True)
            assert not [end for end in ends if isinstance(end, Exception)], ends
            figures.add(f"{name}: a bet takes so many times as long", beside / alone)
            figures.add(f"{name}: MB added", peak[0] - idle)
            # Requests that were left waiting are refused at little cost once the token is revoked.
            await Guest(service.port, None, staff.owner).ask(f"/tokens/{issued['id']}", b"DELETE")
            await asyncio.sleep(1)
    figures.show()
    for measure, most in (("a bet takes so many times as long", 3), ("MB added", 100)):
        figures.judge(f"The worst: {measure}", max(figures[f"{name}: {measure}"] for name in abuses), at_most=most)


def _abuses(table, round):
    """Each is what a connection does, and on how many."""
    paths = [f"/rounds/{round}{part}" for part in ("", "/steps?limit=1000&after=0", "/draws", "/receipt")]
    return {
        "unread streams": [(lambda guest: guest.leave_unread(f"/tables/{table}/stream?after=0"), 100)],
        "streams": [(lambda guest: guest.read(f"/tables/{table}/stream?after=0"), 100)],
        "a round, four ways": [(lambda guest, path=path: guest.read(path), 64) for path in paths],
        "the same, unread": [(lambda guest, path=path: guest.leave_unread(path), 64) for path in paths],
        "the list of tables": [(lambda guest: guest.read("/tables?limit=1000"), 500)],
        "the crowded table": [(lambda guest: guest.read(f"/tables/{table}"), 500)],
        "a limit, unchanged": [(Guest.set_a_limit, 500)],
    }


async def _crowded(staff):
    players = [await staff.player() for _ in range(PLAYERS)]
    table = await staff.table("roulette", players, seats=PLAYERS)
    for (kind, numbers), (player, _) in itertools.islice(itertools.cycle(itertools.product(SPOTS, players)), BETS):
        move = {"type": "bet", "kind": kind, "amount": 1} | ({"numbers": numbers} if numbers else {})
        await _move(staff, table, player, move)
    return table


def _move(staff, table, player, move):
    return staff.line.json(f"/tables/{table}/moves", staff.client, {"player": player, "move": move})


async def _peak(pid, peak):
    while True:
        peak[0] = max(peak[0], memory_mb(pid))
        await asyncio.sleep(0.05)


class Bettor:
    @classmethod
    async def at_a_table(cls, staff, port):
        bettor = cls()
        bettor.player, bettor.token = await staff.player()
        bettor.table = await staff.table("roulette", [(bettor.player, None)])
        bettor.line, bettor.dealer = await Line.open(port), staff.dealer
        return bettor

    async def median(self, seconds):
        """Bets fall due at a steady rate, so that a stall counts for each that it holds up."""
        bet = {"player": self.player, "move": {"type": "bet", "kind": "straight", "amount": 1, "numbers": [17]}}
        started, latencies = time.perf_counter(), []
        for number in range(seconds * BETS_A_SECOND):
            due = started + number / BETS_A_SECOND
            if (early := due - time.perf_counter()) > 0:
                await asyncio.sleep(early)
                due = time.perf_counter()
            await self.line.json(f"/tables/{self.table}/moves", self.token, bet)
            latencies.append(time.perf_counter() - due)
            if number % BETS_A_SECOND == 0:
                await self.line.json(f"/tables/{self.table}/deal", self.dealer, {})
        return statistics.median(latencies)


class Guest:
    def __init__(self, port, player, token):
        self.port, self.player, self.token = port, player, token

    @contextlib.asynccontextmanager
    async def _sent(self, method, path, body=b""):
        with socket.socket() as line:
            line.setblocking(False)
            await (loop := asyncio.get_running_loop()).sock_connect(line, ("127.0.0.1", self.port))
            await loop.sock_sendall(
                line,
                b"%b %b%b HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %b\r\nIdempotency-Key: %d\r\n"
                b"Connection: close\r\nContent-Length: %d\r\n\r\n%b"
                % (method, HOUSE, path.encode(), self.token, next(_keys), len(body), body),
            )
            yield line

    async def leave_unread(self, path):
        async with self._sent(b"GET", path):
            await asyncio.Future()

    async def ask(self, path, method=b"GET", body=b""):
        async with self._sent(method, path, body) as line:
            assert (await asyncio.get_running_loop().sock_recv(line, 12))[9:] in (b"200", b"429")
            while await asyncio.get_running_loop().sock_recv(line, 1 << 18):
                await asyncio.sleep(0)

    async def read(self, *request):
        while True:
            await self.ask(*request)

    def set_a_limit(self):
        body = json.dumps({"loss": 5, "reason": "x" * 2_000}).encode()
        return self.read(f"/players/{self.player}/limits", b"PATCH", body)
