"""How long an upgrade takes: `python -m tests.bench.upgrade OLD`.

OLD is a stopped data folder of an earlier release, with an embedded database and roulette tables. It is copied for each run.
Or it is that release's `bryony`, which then plays such a house first.
"""

import argparse
import contextlib
import json
import subprocess
import tempfile
import time
from datetime import datetime
from pathlib import Path

import uvloop

from bryony_service.postgres.embedded import EmbeddedServer
from tests.bench.figures import Figures, memory_mb
from tests.bench.load import Roulette, drive
from tests.floor import eventually
from tests.process import BRYONY, Service


async def grow(program, folder, events):
    service = Service(folder)
    service.program = (program,)
    async with service, service.floor() as floor:
        tables, floor.auditor = await Roulette.open(service), floor.owner
        while await floor.size() < events:
            await drive(service.port, 64, 2, tables.turn)


def run(*arguments):
    """Gives the seconds that a command took to succeed."""
    started = time.time()
    subprocess.run([*BRYONY, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    return time.time() - started


def between(service, first, last):
    """The seconds from one line of the log to another."""
    lines = map(json.loads, service.log.read_text().splitlines())
    at = {line["event"]: datetime.fromisoformat(line["at"]) for line in lines}
    return (at[last] - at[first]).total_seconds()


async def upgrade(folder, external, add):
    with contextlib.ExitStack() as stack:
        flags = []
        if external:  # The same files, under a server that Bryony is only told of.
            server = stack.enter_context(EmbeddedServer(folder))
            flags = ["--database-url", server.service_url]
        started = time.time()
        if external:
            add("Migrating, s", run("migrate", "--database-url", server.owner_url, "--grant", server.service_role))
        async with Service(folder, *flags) as service, service.floor() as floor:
            floor.client = await floor.token("client")
            tables = (await floor.owner.get("/tables", game="roulette", limit=10))["tables"]
            table = next(table for table in tables if table["phase"] == "betting" and table["seats"])
            position = (await floor.bet(table["id"], table["seats"][0]["player"]))["position"]
            add("From the start to the first bet's answer, s", time.time() - started)
            if not external:
                add("Migrating, s", between(service, "migrating the schema", "schema migrated"))
            add("Sealing, s", between(service, "sealing house", "house sealed"))

            async def caught_up():
                return (await floor.owner.send("GET", "/reports/edge", params={"min_position": position})).is_success

            await eventually(caught_up, 3600)
            add("From the start until reports have caught up, s", time.time() - started)
            add("The node's peak memory, MB", memory_mb(service.process.pid, "VmHWM"))
            key = (await floor.nobody.send("GET", "/key")).text
    assert '"level":"error"' not in service.log.read_text(), service.log.read_text()
    return position, key


def audit(folder, key, add):
    add("`bryony check`, s", run("check", "--data", folder))
    run("export", "--data", folder, "-o", export := folder / "export.jsonl")
    add("`bryony verify`, s", run("verify", export, "--key", key))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path)
    parser.add_argument("--events", type=int, default=1_000_000, help="if OLD is a program")
    parser.add_argument("--runs", type=int, default=3, help="with each kind of database")
    parser.add_argument("--database", choices=("embedded", "external"), help="only this kind")
    parser.add_argument("--no-audit", action="store_true", help="leave out `check` and `verify` after the last run")
    flags, figures = parser.parse_args(), Figures()
    with tempfile.TemporaryDirectory(prefix="bryony-bench-") as scratch:
        old, copy = flags.old, Path(scratch, "copy")
        if old.is_file():
            uvloop.run(grow(flags.old, old := Path(scratch, "old"), flags.events))
        for kind in ([flags.database] if flags.database else ["embedded", "external"]) * flags.runs:
            subprocess.run(["rm", "-rf", copy, copy.with_suffix(".log")], check=True)
            subprocess.run(["cp", "-a", old, copy], check=True)  # With its owners, which shutil would lose.
            subprocess.run(["sync"], check=True)
            size, key = uvloop.run(
                upgrade(copy, kind == "external", lambda name, value, kind=kind: figures.add(f"{name} ({kind})", value))
            )
        if not flags.no_audit:
            audit(copy, key, figures.add)
    print(f"\nA house of {size:,} events.")
    figures.show()


if __name__ == "__main__":
    main()
