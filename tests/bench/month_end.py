"""The accountant's reports on ten months of play, against the first of them alone.

python -m tests.bench.month_end --events 1000000
"""

import argparse
import asyncio
import sys
import time
from datetime import date, timedelta
from statistics import median

from bryony_domain.house.cage import BoughtIn, CashedOut
from bryony_service.base import clock
from bryony_service.web.server import tune_process
from tests.bench.history import do, durable_database, grow
from tests.bench.reports import ALLOWED
from tests.floor import serve

FIRST, DAYS = date(2027, 1, 1), (30, 303)
"""Both logs end on the 30th of a month, so that they have as much to add up for the month to date."""


class Calendar:
    """Moves the clock on as the log grows, and gives the cage some work on each day."""

    def __init__(self):
        self.days = 0
        clock.now = lambda: f"{FIRST + timedelta(self.days)}T20:00:00.000000Z"

    def pace(self, days, events):
        async def keep_up(writer, tables):
            while self.days < min(days, days * writer.size // events):
                players = [table.seats[0].player for table in tables[:20]]
                for command in (BoughtIn(5), CashedOut(5)):
                    await asyncio.gather(*(do(writer, "operator", player, command) for player in players))
                self.days += 1

        return keep_up


async def requests(floor, last):
    size = await floor.size()
    (round,) = (await floor.owner.get("/rounds", order="newest", limit=1, min_position=size))["rounds"]
    month = {"from": str(last.replace(day=1)), "to": str(last + timedelta(1))}
    newest = {"order": "newest", "limit": 50}
    return size, {
        "Revenue, a day": ("/reports/revenue", {"day": str(last)}),
        "Revenue, a month": ("/reports/revenue", month),
        "Edge by month": ("/reports/edge", {"by": "month"}),
        "Summary journal, a month": ("/reports/journal", {"style": "summary", **month}),
        "Cage, a day": ("/reports/cage", {"day": str(last)}),
        "Cage, a month": ("/reports/cage", month),
        "A date whole": (f"/days/{last}/whole", {}),
        # Halfway through a block, since the cost of any one position depends on its place in that.
        "Trial balance at a position": ("/reports/trial-balance", {"at": size // 4096 * 2048 + 1024}),
        "Rounds, a day": ("/rounds", {"day": round["day"], **newest}),
        "Rounds, a table": ("/rounds", {"table": round["table"], **newest, "limit": 20}),
        "Rounds, a player": ("/rounds", {"player": round["results"][0]["player"], **newest, "limit": 20}),
        "Rounds, large wins": ("/rounds", {"min_win": 500, **newest, "limit": 20}),
        "Rounds, a win that none has": ("/rounds", {"min_win": 10**6}),
        "Events, two types on a day": ("/events", {"type": "cage.cashed_out,day.closed", "day": str(last)}),
    }


async def time_reports(folder, urls, last, repeats):
    async with serve(folder, urls) as floor:
        floor.auditor = floor.owner
        size, asked = await requests(floor, last)
        taken = {name: [] for name in asked}
        for _ in range(repeats + 2):
            for name, (path, query) in asked.items():
                started = time.perf_counter()
                (await floor.owner.send("GET", path, params=query)).raise_for_status()
                taken[name].append(time.perf_counter() - started)
    return size, {name: median(seconds[2:]) for name, seconds in taken.items()}


async def measure(folder, urls, events, repeats):
    calendar, timed = Calendar(), []
    for days, size in zip(DAYS, (events // 10, events), strict=True):
        await grow(folder, urls, size, calendar.pace(days, size))
        timed.append(await time_reports(folder, urls, FIRST + timedelta(days - 1), repeats))
    (few, short), (many, long) = timed
    print(f"| Report, median of {repeats} | {few:,} events, ms | {many:,} events, ms | Ratio |\n|---|---:|---:|---:|")
    for name in short:
        print(f"| {name} | {short[name] * 1e3:.1f} | {long[name] * 1e3:.1f} | {long[name] / short[name]:.2f} |")
    return all(long[name] <= ALLOWED * short[name] for name in short)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000, help="with fewer, most days have no play")
    parser.add_argument("--repeats", type=int, default=15)
    asked = parser.parse_args()
    tune_process()
    with durable_database() as (folder, urls, _):
        if not asyncio.run(measure(folder, urls, asked.events, asked.repeats)):
            sys.exit(f"A report took more than {ALLOWED} times as long on ten times the events.")


if __name__ == "__main__":
    main()
