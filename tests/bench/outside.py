"""A provider's debits against roulette bets, and whether memory grows with the number of refs."""

import asyncio
import itertools
import time

from tests.bench.audit import download, verify
from tests.bench.bets import CONNECTIONS, settle, sustained
from tests.bench.figures import memory_mb
from tests.bench.history import SEATS, TABLES
from tests.bench.load import Line, Roulette, Run, Staff
from tests.process import Service


class Slots:
    """As many players as `Roulette` has, at one outside game. Each debit has a new ref and a new round."""

    @classmethod
    async def open(cls, service):
        slots, staff = cls(), await Staff.of(service)
        table = (await staff.do("/tables", game="outside", options={"edge": 400}))["id"]
        players = [(await staff.player())[0] for _ in range(TABLES * SEATS)]
        for player in players:
            await staff.line.json(f"/tables/{table}/sessions", staff.client, {"player": player})
        slots.token, slots.path = await staff.token("provider", table=table), f"/tables/{table}/debits".encode()
        slots.players, slots.refs = itertools.cycle(map(str.encode, players)), 0
        staff.line.transport.close()
        return slots

    async def turn(self, line, run):
        self.refs += 1
        body = b'{"ref":"debit-%012d","round":"spin-%012d","player":"%b","amount":5}'
        started = time.perf_counter()
        status, answer = await line.post(self.path, self.token, body % (self.refs, self.refs, next(self.players)))
        assert status == 201, answer
        run.latencies.append(time.perf_counter() - started)

    async def until(self, service, refs):
        async def keep_going(line):
            while self.refs < refs:
                await self.turn(line, Run())
            line.transport.close()

        await asyncio.gather(*[keep_going(await Line.open(service.port)) for _ in range(CONNECTIONS)])
        await settle(service)


async def measure(figures, folder, urls, refs, runs, seconds):
    sizes = refs // 4, refs
    async with Service(folder, "--database-url", urls.service) as service, service.floor() as floor:
        slots, roulette, floor.auditor = await Slots.open(service), await Roulette.open(service), floor.owner
        key = (await floor.nobody.send("GET", "/key")).text
        for size in sizes:
            await slots.until(service, size)
            await download(floor, export := folder / "export.jsonl")
            figures.add(f"Service at {size:,} refs, MB", memory_mb(service.process.pid))
            figures.add(f"Verifier at {size:,} refs, MB", (await asyncio.to_thread(verify, export, key))[1])
        await sustained(service, roulette, 2)
        for _ in range(runs):
            for name, load in (("debit", slots), ("roulette command", roulette)):
                figures.add(f"{name.capitalize()}s a second", (await sustained(service, load, seconds)).rate)
                figures.add(f"A lone {name}, mean ms", 1000 / (await sustained(service, load, 1, 1)).rate)
    figures.show()
    figures.judge("A debit over a bet", figures["Roulette commands a second"] / figures["Debits a second"], at_most=1)
    figures.judge("Alone", figures["A lone debit, mean ms"] / figures["A lone roulette command, mean ms"])
    for program in ("Service", "Verifier"):
        fewer, more = (figures[f"{program} at {size:,} refs, MB"] for size in sizes)
        figures.judge(f"{program}'s memory, with four times the refs", more / fewer, at_most=1.1)
