"""What a command costs in a house too quiet to share a commit: the CPU time of the node and of PostgreSQL."""

import asyncio
from pathlib import Path

from tests.bench.bets import sustained
from tests.bench.load import Line, Roulette, Run
from tests.databases import connected
from tests.process import Service

PAUSE = 0.25
"""Sixty players, who each send four commands a minute."""


class Slow:
    def __init__(self, line):
        self._line = line

    async def post(self, *request):
        await asyncio.sleep(PAUSE)
        return await self._line.post(*request)

    async def json(self, *request):
        return await self._line.json(*request)


def cpu_ms(pids):
    threads = (path for pid in pids for path in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e6


async def measure(figures, folder, urls, _, runs, seconds):
    async with Service(folder, "--database-url", urls.service) as service, connected(urls.superuser) as database:
        floor = await Roulette.open(service)
        await sustained(service, floor, seconds, connections=1)
        for _ in range(runs):
            sessions = await database.fetch(
                "SELECT pid FROM pg_stat_activity WHERE backend_type IN ('client backend', 'walwriter')"
            )
            pids, line, run = [service.process.pid, *(pid for (pid,) in sessions)], await Line.open(service.port), Run()
            before = cpu_ms(pids)
            await floor.turn(Slow(line), run)
            figures.add("CPU for a command, with the node's chores, ms", (cpu_ms(pids) - before) / len(run.latencies))
            line.transport.close()
    figures.show()
