"""A fuller house: all fourteen games at once, and roulette with a thousand streams open."""

import asyncio
import itertools
import json
import random
from collections import deque

from bryony_domain.games.catalogue import GAMES
from tests.bench.bets import CONNECTIONS, sustained
from tests.bench.figures import memory_mb
from tests.bench.load import HOUSE, Roulette, Staff, timed
from tests.process import Service

TABLES_A_GAME = 7
STREAMS = 1000


class EveryGame:
    """Clients that know no rules: they read a view before each move, and send one of its moves at random."""

    @classmethod
    async def open(cls, service):
        floor, staff = cls(), await Staff.of(service)
        floor.client, floor.tables, floor.chance = staff.client, deque(), random.Random(0)
        for game in [*GAMES.values()] * TABLES_A_GAME:
            players = [await staff.player() for _ in range(max(min(game.players), 2))]
            floor.tables.append((await staff.table(game.id, players, auto_deal=True), deque(id for id, _ in players)))
        staff.line.transport.close()
        return floor

    async def turn(self, line, run):
        table, players = entry = self.tables.popleft()
        view = await line.json(f"/tables/{table}?as={players[0]}", self.client)
        if moves := [move for move in view["moves"] if move["type"] not in ("withdraw", "resign")]:
            body = json.dumps({"player": players[0], "move": self.chance.choice(moves)}).encode()
            status, answer = await timed(run, line.post(f"/tables/{table}/moves".encode(), self.client, body))
            assert status == 200, answer
        players.rotate(-1)
        self.tables.append(entry)


class Reader(asyncio.Protocol):
    messages = 0

    def data_received(self, data):
        Reader.messages += data.count(b"\ndata: ")


async def open_streams(service, floor, query=b""):
    """Each player follows their own table, and spectators make up the thousand."""
    seated = [(table, token) for table, seats in floor.seats.items() for token in seats.values()]
    watching = zip(itertools.cycle(floor.seats), itertools.repeat(floor.dealer))
    transports = []
    for table, token in itertools.islice(itertools.chain(seated, watching), STREAMS):
        transport, _ = await asyncio.get_running_loop().create_connection(Reader, "127.0.0.1", service.port)
        request = b"GET %b/tables/%b/stream%b HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %b\r\n\r\n"
        transport.write(request % (HOUSE, table.encode(), query, token))
        transports.append(transport)
    return transports


async def quiet():
    before = -1
    while before != Reader.messages:
        before = Reader.messages
        await asyncio.sleep(1)


async def measure(figures, folder, urls, _, runs, seconds):
    async with Service(folder, "--database-url", urls.service) as service:
        games, roulette = await EveryGame.open(service), await Roulette.open(service)
        for floor in (games, roulette):
            await sustained(service, floor, 2)
        for _ in range(runs):
            run = await sustained(service, games, seconds)
            figures.add("All fourteen games: moves a second, each after a view", run.rate)
            figures.add("All fourteen games: p99 of a move, ms", 1000 * run.p99)
            figures.add("Roulette commands a second", (await sustained(service, roulette, seconds)).rate)
            transports = await open_streams(service, roulette)
            await quiet()
            before = Reader.messages
            run = await sustained(service, roulette, seconds, CONNECTIONS)
            figures.add("1,000 streams: commands a second", run.rate)
            figures.add("1,000 streams: messages a second", (Reader.messages - before) / run.seconds)
            figures.add("1,000 streams: p99 of a command, ms", 1000 * run.p99)
            figures.add("1,000 streams: memory, MB", memory_mb(service.process.pid))
            for transport in transports:
                transport.close()
    figures.show()
    mix = figures["All fourteen games: moves a second, each after a view"]
    figures.judge("The mix of games, against roulette", mix / figures["Roulette commands a second"], at_least=0.6)
