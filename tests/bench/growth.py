"""Whether a long past slows a house down: one with many events, against one with a tenth as many."""

import contextlib
import time

from tests.bench.bets import sustained
from tests.bench.figures import memory_mb
from tests.bench.history import grow
from tests.bench.load import Line, Roulette
from tests.process import Service

MEASURES = ("Start-up to the first read, s", "Time a command, µs", "Memory, MB")


async def measure(figures, installations, events, runs, seconds):
    sizes, floors = (events // 10, events), {}
    for size, (folder, urls, _) in zip(sizes, installations, strict=True):
        await grow(folder, urls, size)
    for _ in range(runs):
        for size, (folder, urls, _) in zip(sizes, installations, strict=True):
            started = time.perf_counter()
            async with Service(folder, "--database-url", urls.service) as service:
                line = await Line.open(service.port)
                with contextlib.closing(line.transport):
                    await line.json("/tables?limit=1", (folder / "owner.token").read_bytes().strip())
                start_up = time.perf_counter() - started
                floors[size] = floors.get(size) or await Roulette.open(service)
                await sustained(service, floors[size], 1)
                run = await sustained(service, floors[size], seconds)
                for name, value in zip(
                    MEASURES, (start_up, 1e6 / run.rate, memory_mb(service.process.pid)), strict=True
                ):
                    figures.add(f"{name}, at {size:,} events", value)
    figures.show()
    for name in MEASURES:
        small, large = (figures[f"{name}, at {size:,} events"] for size in sizes)
        figures.judge(f"{name}: large over small", large / small, at_most=1.5)
