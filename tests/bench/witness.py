"""What a witness on loopback costs a spin, whether it keeps up with a house at full load, and how it starts again."""

import asyncio
import statistics
import time

from tests.bench.bets import CONNECTIONS, sustained
from tests.bench.figures import memory_mb
from tests.bench.history import grow
from tests.bench.load import Roulette, drive
from tests.process import Service
from tests.witnesses import WitnessProcess

SPINS = 60


class WitnessedRoulette(Roulette):
    async def _reclaim(self, line, run, table):
        while (view := await line.json(f"/tables/{table}", self.dealer))["awaiting_witness"]:
            await asyncio.sleep(0.02)
        if view["phase"] == "playing":
            await super()._reclaim(line, run, table)


async def measure(figures, folder, urls, events, runs, seconds):
    sizes = events // 10, events
    await grow(folder, urls, sizes[0])
    async with Service(folder, "--database-url", urls.service) as service, service.floor() as floor:
        await floor.staffed()
        witness = await WitnessProcess.appoint(floor, folder.with_name("witness"))
        for size in sizes:
            await grow(folder, urls, size)
            missed, started = await floor.size() - await witness.signed_through(floor), time.perf_counter()
            async with witness:
                await witness.reaches(floor, await floor.size())
                if size == events:
                    figures.add("Events checked a second, catching up", missed / (time.perf_counter() - started))
                figures.add(f"The witness's memory at {size:,} events, MB", memory_mb(witness.process.pid))
            for _ in range(runs):
                figures.add(f"Restart to the next cosignature at {size:,} events, s", await _restart(floor, witness))
        plain, witnessed = await Roulette.open(service), await WitnessedRoulette.open(service)
        for table in witnessed.seats:
            await floor.manager.patch(f"/tables/{table}", {"witness": witness.id})
        for _ in range(runs):
            figures.add("Commands a second, with no witness", (await sustained(service, plain, seconds)).rate)
            async with witness:
                await witness.reaches(floor, await floor.size())
                for name, id in (("an ordinary", None), ("a witnessed", witness.id)):
                    figures.add(f"Median spin at {name} table, ms", await _spins(floor, id))
                run = await drive(service.port, CONNECTIONS, seconds, witnessed.turn)
                started = time.perf_counter()
                await witness.reaches(floor, int((await floor.nobody.send("GET", "/checkpoint")).text.split("\n")[1]))
                figures.add("From the end of full load to its cosignature, s", time.perf_counter() - started)
                figures.add("Commands a second, with every table witnessed", run.rate)
    figures.show()
    added = figures["Median spin at a witnessed table, ms"] - figures["Median spin at an ordinary table, ms"]
    figures.judge("Added to the median spin, ms", added, at_most=100)
    figures.judge(
        "Behind at the end of full load, s", figures["From the end of full load to its cosignature, s"], at_most=1
    )
    small, large = (figures[f"Restart to the next cosignature at {size:,} events, s"] for size in sizes)
    figures.judge("Restart: large over small", large / small, at_most=1.5)


async def _restart(floor, witness):
    await floor.player(coins=0)
    size, started = await floor.size(), time.perf_counter()
    async with witness:
        await witness.reaches(floor, size)
        return time.perf_counter() - started


async def _spins(floor, witness):
    """From asking for the deal to seeing the next round on the table's stream, in milliseconds."""
    guest, times = await floor.player(), []
    table = (await floor.manager.post("/tables", {"game": "roulette", "bank": 10**5, "witness": witness}))["id"]
    await floor.dealer.post(f"/tables/{table}/seats", {"player": guest})
    async with floor.dealer.stream(f"/tables/{table}/stream") as views:
        for _ in range(SPINS):
            round = (await floor.bet(table, guest, "straight", 1, [5]))["round"]
            started = time.perf_counter()
            await floor.dealer.post(f"/tables/{table}/deal")
            while (await anext(views))[1]["last_round"] != round:
                pass
            times.append(1000 * (time.perf_counter() - started))
    return statistics.median(times)
