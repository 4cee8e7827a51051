"""One day's exceptions on N events against a tenth of them, and what finding them adds to verifying.

python -m tests.bench.exceptions --events 1000000
"""

import argparse
import asyncio
import io
import sys
import time
from statistics import median
from unittest import mock

from bryony_domain.exceptions.finder import Finder
from bryony_service.audit.verification import verify
from bryony_service.web.server import tune_process
from tests.bench.history import durable_database, grow
from tests.floor import serve

REPORT_ALLOWED, VERIFY_ALLOWED = 2, 1.2


async def time_report(folder, urls, repeats, exporting=False):
    """Each of the house's 600 guests has bought in heavily, so the day has 600 rows."""
    async with serve(folder, urls) as floor:
        size, day = (await floor.owner.get("/settings"))["position"], None
        taken = []
        for _ in range(repeats + 5):
            started = time.perf_counter()
            report = await floor.owner.get("/reports/exceptions", min_position=size, **({"from": day} if day else {}))
            taken.append(time.perf_counter() - started)
            day = report["exceptions"][0]["day"]
        export = (await floor.owner.send("GET", "/export")).content if exporting else None
        return size, median(taken[5:]), export, (await floor.nobody.send("GET", "/key")).text


def time_verifying(export, key):
    """The seconds of CPU without the exceptions, and for them alone."""
    events = []
    with mock.patch.object(Finder, "follow", events.append):
        started = time.process_time()
        assert verify(io.BytesIO(export), key).sound
        without = time.process_time() - started
    finder, started = Finder(), time.process_time()
    for event in events:
        finder.follow(event)
    finder.report()
    return without, time.process_time() - started


async def measure(folder, urls, events, repeats):
    await grow(folder, urls, events // 10)
    few, short, export, key = await time_report(folder, urls, repeats, exporting=True)
    without, finding = time_verifying(export, key)
    await grow(folder, urls, events)
    many, long, _, _ = await time_report(folder, urls, repeats)
    print(
        f"One day's report: {short * 1e3:.1f} ms on {few:,} events, {long * 1e3:.1f} ms on {many:,}: {long / short:.2f}"
    )
    print(
        f"Verifying {few:,} events: {without:.2f} s, and {finding:.2f} s for the exceptions: {1 + finding / without:.2f}"
    )
    return long <= REPORT_ALLOWED * short and 1 + finding / without <= VERIFY_ALLOWED


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=31)
    asked = parser.parse_args()
    tune_process()
    with durable_database() as (folder, urls, _):
        sys.exit(not asyncio.run(measure(folder, urls, asked.events, asked.repeats)))


if __name__ == "__main__":
    main()
