"""What front ends cost the house: compact streams, and webhooks whose receiver is well or is not."""

import asyncio
import contextlib

from tests.bench import crowd
from tests.bench.bets import sustained
from tests.bench.load import HOUSE, Roulette, Staff
from tests.process import Service
from tests.receiver import Receiver

PLAYERS = 24


async def _one_spin(service, staff, query):
    """The kB that a client's stream carries while each of 24 players bets once, and the wheel is spun."""
    players = [await staff.player() for _ in range(PLAYERS)]
    table = await staff.table("roulette", players, seats=PLAYERS)
    after = (await staff.line.json(f"/tables/{table}", staff.client))["position"]
    reader, writer = await asyncio.open_connection("127.0.0.1", service.port)
    request = b"GET %b/stream?after=%d%b HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %b\r\n\r\n"
    writer.write(request % (HOUSE, after, query, staff.client))
    received = await reader.readuntil(b"retry: ")
    for player, _ in players:
        bet = {"player": player, "move": {"type": "bet", "kind": "first_dozen", "amount": 10}}
        await staff.line.json(f"/tables/{table}/moves", staff.client, bet)
    await staff.line.json(f"/tables/{table}/deal", staff.client, {})
    with contextlib.suppress(TimeoutError):
        while True:
            received += await asyncio.wait_for(reader.read(2**20), 1)
    writer.close()
    assert received.count(b"\ndata: ") == (PLAYERS + 1) * (1 if query else PLAYERS)
    return len(received) / 1000


@contextlib.asynccontextmanager
async def _webhook(staff, receiver, usually):
    receiver.usually = usually
    added = await staff.do("/webhooks", url=receiver.origin)
    receiver.secret = added["secret"]
    yield
    status, answer = await staff.line.post(f"/webhooks/{added['id']}".encode(), staff.owner, method=b"DELETE")
    assert status == 200, answer


async def measure(figures, folder, urls, _, runs, seconds):
    async with (
        Receiver() as receiver,
        Service(folder, "--database-url", urls.service, "--webhook-origin", receiver.origin) as service,
    ):
        staff = await Staff.of(service)
        figures.add("One spin with 24 players, kB", await _one_spin(service, staff, b""))
        figures.add("The same, compact, kB", await _one_spin(service, staff, b"&compact=true"))
        roulette = await Roulette.open(service)
        await sustained(service, roulette, 2)
        for _ in range(runs):
            figures.add("Commands a second", (await sustained(service, roulette, seconds)).rate)
            transports = await crowd.open_streams(service, roulette, b"?compact=true")
            await crowd.quiet()
            before = crowd.Reader.messages
            run = await sustained(service, roulette, seconds)
            heard = crowd.Reader.messages - before
            await crowd.quiet()
            figures.add("With 1,000 compact streams", run.rate)
            figures.add("Their messages that came within the run, %", 100 * heard / (crowd.Reader.messages - before))
            for transport in transports:
                transport.close()
            for usually, name in (("hang", "With a webhook that hangs"), ("take", "With one that takes its notices")):
                staff = await Staff.of(service)
                async with _webhook(staff, receiver, usually):
                    figures.add(name, (await sustained(service, roulette, seconds)).rate)
    figures.show()
    alone = figures["Commands a second"]
    figures.judge("kB for a spin, compact", figures["The same, compact, kB"], at_most=300)
    figures.judge("The rate with 1,000 compact streams", figures["With 1,000 compact streams"] / alone, at_least=0.6)
    figures.judge("The rate with a webhook that hangs", figures["With a webhook that hangs"] / alone, at_least=0.9)
    figures.judge("The rate with one that takes its notices", figures["With one that takes its notices"] / alone)
