"""The verifier against an earlier release's: `python -m tests.bench.verifier CHECKOUT/.venv/bin/bryony`.

Each release plays the same roulette into a house of its own, exports it, and verifies that export. They take turns.
"""

import argparse
import contextlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

REQUIRED = 2

# Run by each release's own Python, in its checkout.
GROW = """
import asyncio, sys
from pathlib import Path
from tests.bench import history
history.logs.configure("warning")
with history.EmbeddedServer(folder := Path(sys.argv[1])) as server:
    asyncio.run(history.schema.migrate(server.owner_url, server.service_role))
    urls = history.Urls(server.service_url, server.owner_url, server.superuser_url)
    asyncio.run(history.grow(folder, urls, int(sys.argv[2])))
"""


class Run(NamedTuple):
    events: int
    seconds: float
    cpu: float
    megabytes: float
    """The peaks of all its processes, added up."""


def verify(bryony, export, key, *flags):
    started, cpu, peaks = time.perf_counter(), sum(os.times()[2:4]), {}
    command = [bryony, "verify", export, "--key", key, "--json", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while process.returncode is None:
            peaks |= _peaks(process.pid)
            with contextlib.suppress(subprocess.TimeoutExpired):
                verdict, _ = process.communicate(timeout=0.2)
    seconds, cpu = time.perf_counter() - started, sum(os.times()[2:4]) - cpu
    assert process.returncode == 0, verdict
    return Run(json.loads(verdict)["checked"]["events"], seconds, cpu, sum(peaks.values()) / 1024)


def _peaks(pid):
    """In kilobytes, by process. A child's rusage would not do: it starts from its parent's peak."""
    peaks = {}
    with contextlib.suppress(OSError):
        if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            peaks[pid] = int(peak[1])
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            peaks |= _peaks(child)
    return peaks


def make_export(bryony, checkout, events, export, key):
    with tempfile.TemporaryDirectory(prefix="bryony-bench-") as folder:
        subprocess.run([bryony.with_name("python"), "-c", GROW, folder, str(events)], cwd=checkout, check=True)
        command = [bryony, "export", "--data", folder, "--output", export]
        said = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=True).stderr
    key.write_text(said.rpartition("Key: ")[2])


def compare(earlier, folder, events, turns):
    version = subprocess.check_output([earlier, "--version"], text=True).split()[-1]
    releases = {
        version: (earlier, earlier.parents[2]),
        "this": (Path(sys.executable).with_name("bryony"), Path(__file__).parents[2]),
    }
    files = {name: (folder / f"{name}-{events}.jsonl", folder / f"{name}-{events}.key") for name in releases}
    for name, (export, key) in files.items():
        if not key.exists():
            make_export(*releases[name], events, export, key)
    if not turns:
        return True
    runs = {name: [] for name in releases}
    print("| Release | Events | Wall, s | CPU, s | Memory, MB |\n|---|---|---|---|---|")
    for _ in range(turns):
        for name, (bryony, _) in releases.items():
            runs[name].append(run := verify(bryony, *files[name]))
            print(f"| {name} | {run.events:,} | {run.seconds:.1f} | {run.cpu:.1f} | {run.megabytes:.0f} |", flush=True)
    before, now = (statistics.median(run.events / run.seconds for run in each) for each in runs.values())
    print(
        f"\nMedians: {now:,.0f} events a second, against {version}'s {before:,.0f}. That is {now / before:.2f} times."
    )
    return now >= REQUIRED * before


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", type=Path, help="the `bryony` in the .venv of an earlier release's checkout")
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3, help="of each release; 0 only makes the exports")
    parser.add_argument("--exports", type=Path, help="a folder in which to keep the exports, and find them next time")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bryony-bench-") as scratch:
        folder = arguments.exports or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        met = compare(arguments.earlier.absolute(), folder, arguments.events, arguments.runs)
    sys.exit(0 if met else f"MISSED: it must be {REQUIRED} times as quick.")


if __name__ == "__main__":
    main()
