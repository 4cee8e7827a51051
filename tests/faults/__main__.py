"""Play every game on two nodes while faults strike, then check that nothing was lost. See docs/faults.md."""

import argparse
import asyncio
import shutil
import signal
import sys
import tempfile
import time
from pathlib import Path

import uvloop

from tests.faults.launch import BREAKAGES
from tests.faults.mishaps import MISHAPS
from tests.faults.night import Night, schedule
from tests.faults.rig import whole_rig


async def run(options, folder):
    async with whole_rig(folder, options.broken) as rig:
        if not rig.disk.mounted:
            print("This user may not mount a tmpfs, so the disk is never filled.")
        faults = [options.only] * options.faults if options.only else schedule(rig, options.seed, options.faults)
        # SIGTERM ends the night early, and what has been played is still checked.
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, faults.clear)
        return await Night(rig, options.seed, say=lambda line: print(time.strftime("%X"), line, flush=True)).run(faults)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("--faults", type=int, default=len(MISHAPS), help="how many")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=MISHAPS, help="one kind of fault, again and again")
    parser.add_argument("--broken", choices=BREAKAGES, help="break the nodes on purpose")
    folder, started = Path(tempfile.mkdtemp(prefix="bryony-faults-")), time.monotonic()
    outcome = uvloop.run(run(parser.parse_args(), folder))
    print()
    for name, count in (*sorted(outcome.faults.items()), *outcome.figures.items()):
        print(f"{count:9,} {name}")
    print(
        f"\n{outcome.faults.total()} faults in {time.monotonic() - started:.0f} s: {len(outcome.complaints)} complaints."
    )
    if outcome.complaints:
        sys.exit("\n".join([*outcome.complaints[:20], f"The nodes' logs and the export are in {folder}."]))
    shutil.rmtree(folder)


main()
