"""A whole guest list through the API: its dry run, its import, the same list again, a reset of everyone, and the close.

python -m tests.bench.guests --guests 50000
"""

import argparse
import asyncio
import time

from bryony_service.web.server import tune_process
from tests.bench.history import durable_database
from tests.floor import serve


async def measure(folder, urls, guests):
    file = ("name;ref;buy_in\n" + "".join(f"Guest {n};ref-{n};{100 + n},00\n" for n in range(guests))).encode()
    async with serve(folder, urls) as floor:
        tune_process()
        for name, path, options in [
            ("dry run", "/imports/players?dry_run=true", {"content": file}),
            ("import", "/imports/players", {"content": file}),
            ("the same again", "/imports/players", {"content": file}),
            ("reset", "/top-ups", {"body": {"amount": 50, "reset": True}}),
            ("close", "/days/current/close", {}),
        ]:
            started, used = time.perf_counter(), time.process_time()
            await floor.owner.post(path, **options)
            print(f"{name:<15}{time.perf_counter() - started:7.2f} s, {time.process_time() - used:5.2f} s of CPU")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guests", type=int, default=50_000)
    guests = parser.parse_args().guests
    with durable_database() as (folder, urls, _):
        asyncio.run(measure(folder, urls, guests))
