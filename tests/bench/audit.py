"""How auditing scales: `python -m tests.bench.audit --events 1000000`.

Grows one house to so many events and another to a tenth of them, serves both, and compares them.
"""

import argparse
import asyncio
import contextlib
import random
import statistics
import sys
import time
from pathlib import Path

from tests.bench import verifier
from tests.bench.history import durable_database, grow
from tests.process import Service

FLAT = 1.25
"""Memory is flat if ten times the events take at most so many times as much."""


async def queries(floor, size, count):
    """For each kind of request, `count` of them about places all over the log, each with a full page after it."""
    chance, asked = random.Random(0), {}
    while len(asked.get("trail by player", ())) < count:
        after = chance.randrange(size // 4, size // 2)
        (bet,) = (await floor.auditor.get("/events", after=after, type="roulette.bet_placed", limit=1))["events"]
        player, page = bet["data"]["player"], f"after={after}&limit=20"
        for kind, path in {
            "trail by player": f"/events?player={player}&{page}",
            "trail by table": f"/events?table={bet['stream']}&{page}",
            "trail by round": f"/events?round={bet['round']}&limit=20",
            "trail by actor": f"/events?actor={bet['actor']}&{page}",
            "trail by type": f"/events?type=round.settled&{page}",
            "trail by a rare type": "/events?type=vault.deposited",
            "trail by time": f"/events?from={bet['at']}&limit=20",
            "trail by player and type": f"/events?player={player}&type=roulette.bet_placed&{page}",
            "trail by table and type": f"/events?table={bet['stream']}&type=round.settled&after={after}&limit=10",
            "statement": f"/players/{player}/statement?from={bet['at']}&limit=20",
            "inclusion proof": f"/proofs/inclusion?position={after}&size={chance.randint(after, size)}",
            "consistency proof": f"/proofs/consistency?old={after}&size={chance.randint(after, size)}",
            "receipt": f"/rounds/{bet['round']}/receipt",
        }.items():
            asked.setdefault(kind, []).append(path)
    return asked


async def timed(request):
    started = time.perf_counter()
    response = await request
    assert response.is_success, response.text
    return 1000 * (time.perf_counter() - started)


async def compare_requests(floors, sizes, count):
    asked = [await queries(floor, size, count) for floor, size in zip(floors, sizes, strict=True)]
    print(f"\n| Median of {count}, ms | {sizes[0]:,} events | {sizes[1]:,} events | Ratio |\n|---|---|---|---|")
    for kind in asked[0]:
        times = [], []
        for turn in range(count):  # In turns, so that a slow spell of the machine falls on both.
            for floor, paths, taken in zip(floors, asked, times, strict=True):
                taken.append(await timed(floor.auditor.send("GET", paths[kind][turn])))
        small, large = map(statistics.median, times)
        print(f"| {kind} | {small:.2f} | {large:.2f} | {large / small:.2f} |")


async def download(floor, path):
    started = time.perf_counter()
    async with floor.http.stream("GET", "/export", headers=floor.auditor.headers) as response:
        with path.open("wb") as file:
            async for chunk in response.aiter_raw():
                file.write(chunk)
    return time.perf_counter() - started


async def export_during_writes(floor, size):
    def write():
        return timed(floor.owner.send("POST", "/vault/deposits", {"amount": 1}))

    alone, beside = [await write() for _ in range(200)], []
    exporting = asyncio.create_task(download(floor, floor.folder / "export.jsonl"))
    while not exporting.done():
        beside.append(await write())
    print(
        f"Export of {size:,} events: {exporting.result():.1f} s. A write takes {statistics.median(alone):.1f} ms alone, "
        f"and {statistics.median(beside):.1f} ms beside it (medians; at worst {max(beside):.0f} ms)."
    )


def verify(export, key, *flags):
    """Gives the seconds and the megabytes that it took."""
    run = verifier.verify(Path(sys.executable).with_name("bryony"), export, key, *flags)
    print(
        f"Verified {run.events:,} events{' into SQLite' * bool(flags)} in {run.seconds:.1f} s, start-up included "
        f"({run.cpu:.1f} s of CPU): {run.events / run.seconds:,.0f} a second, in {run.megabytes:.0f} MB."
    )
    return run.seconds, run.megabytes


async def measure(houses, events, count):
    for (folder, urls, _), size in zip(houses, (events // 10, events), strict=True):
        await grow(folder, urls, size)
    async with contextlib.AsyncExitStack() as stack:
        floors = []
        for folder, urls, _ in houses:
            service = await stack.enter_async_context(Service(folder, "--database-url", urls.service))
            floors.append(floor := await stack.enter_async_context(service.floor()))
            floor.auditor = await floor.token("auditor")
        sizes = [await floor.size() for floor in floors]
        if count:
            await compare_requests(floors, sizes, count)
        print()
        for floor, size in zip(floors, sizes, strict=True):
            await export_during_writes(floor, size)
        keys = [(await floor.nobody.send("GET", "/key")).text for floor in floors]
    peaks = []
    for floor, key in zip(floors, keys, strict=True):
        export, tables = floor.folder / "export.jsonl", floor.folder / "audit.sqlite"
        (alone, _), (seconds, peak) = verify(export, key), verify(export, key, "--to", tables)
        print(f"--to takes {seconds / alone:.2f} times as long, and writes {tables.stat().st_size / 2**20:,.0f} MB.")
        peaks.append(peak)
    print(f"On ten times the events, it takes {peaks[1] / peaks[0]:.2f} times the memory.")
    return seconds <= 2 * alone and peaks[1] <= FLAT * peaks[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--events", type=int, default=1_000_000, help="below a million, some pages of the smaller house come short"
    )
    parser.add_argument("--requests", type=int, default=200, help="of each kind, on each house; 0 for none")
    arguments = parser.parse_args()
    with durable_database() as small, durable_database() as large:
        met = asyncio.run(measure((small, large), arguments.events, arguments.requests))
    sys.exit(0 if met else "MISSED: --to may at most double the verifier's time, in flat memory.")


if __name__ == "__main__":
    main()
