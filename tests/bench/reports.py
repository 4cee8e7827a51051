"""The edge report on N events against a tenth of them, and the speed of a rebuild.

python -m tests.bench.reports --events 1000000
"""

import argparse
import asyncio
import sys
import time
from statistics import median

from bryony_service.projections.rebuild import rebuild
from bryony_service.web.server import tune_process
from tests.bench.history import durable_database, grow
from tests.floor import serve

GROUPINGS = ("game", "table", "bet", "player", "dealer", "day")
ALLOWED = 2


async def time_reports(folder, urls, repeats):
    """The log's length, and the median seconds that each grouping takes over HTTP."""
    async with serve(folder, urls) as floor:
        size = (await floor.owner.get("/reports/trial-balance"))["position"]
        taken = {by: [] for by in GROUPINGS}
        for _ in range(repeats + 5):
            for by in GROUPINGS:
                started = time.perf_counter()
                await floor.owner.get("/reports/edge", by=by, min_position=size)
                taken[by].append(time.perf_counter() - started)
    return size, {by: median(seconds[5:]) for by, seconds in taken.items()}


async def time_rebuilds(folder, urls):
    """The seconds that each of three takes, in all and of this process's CPU, and the bets that they cover."""
    async with serve(folder, urls) as floor:
        before = await floor.owner.get("/reports/edge", by="player")
        ((bets,),) = await floor.sql("SELECT count(*) FROM events WHERE type = 'roulette.bet_placed'")
        taken = []
        for _ in range(3):
            started, used = time.perf_counter(), time.process_time()
            await rebuild(floor.node.database, "main")
            taken.append((time.perf_counter() - started, time.process_time() - used))
        assert await floor.owner.get("/reports/edge", by="player") == before
    return sorted(taken), bets


async def measure(folder, urls, events, repeats):
    await grow(folder, urls, events // 10)
    few, short = await time_reports(folder, urls, repeats)
    await grow(folder, urls, events)
    many, long = await time_reports(folder, urls, repeats)
    print(f"Edge report, median of {repeats}: {few:,} events, {many:,} events, ratio")
    for by in GROUPINGS:
        print(f"  by={by:<7}{short[by] * 1e3:7.1f} ms {long[by] * 1e3:7.1f} ms {long[by] / short[by]:6.2f}")
    (quickest, (seconds, cpu), slowest), bets = await time_rebuilds(folder, urls)
    print(
        f"Rebuild, median of 3: {seconds:.1f} s ({quickest[0]:.1f} to {slowest[0]:.1f}), "
        f"{many / seconds:,.0f} events a second, {cpu / bets * 1e6:.1f} µs of the service's CPU a bet"
    )
    return all(long[by] <= ALLOWED * short[by] for by in GROUPINGS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=31)
    asked = parser.parse_args()
    tune_process()
    with durable_database() as (folder, urls, _):
        if not asyncio.run(measure(folder, urls, asked.events, asked.repeats)):
            sys.exit(f"A report took more than {ALLOWED} times as long on ten times the events.")


if __name__ == "__main__":
    main()
