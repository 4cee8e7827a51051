"""A Citus coordinator and two workers, set up from deploy/cluster/citus."""

import contextlib
import os
import signal
import time
from pathlib import Path

import pytest

from tests.floor import eventually

SERVERS = ("coordinator", "worker1", "worker2")


def place_of(house):
    """SQL for the shard that holds a house, and the worker that holds the shard."""
    return f"""SELECT shardid, nodeid, nodename FROM pg_dist_placement JOIN pg_dist_node USING (groupid)
               WHERE shardid = get_shard_id_for_distribution_column('heads', '{house}')"""


async def move_house(operator, mode="auto"):
    """Move `main` to the newest of the other workers."""

    async def old_copies_are_gone():
        if left := await operator.fetchval("SELECT count(*) FROM pg_dist_cleanup"):
            await operator.execute("CALL citus_cleanup_orphaned_resources()")
        return not left

    await eventually(old_copies_are_gone)
    shard, source, _ = await operator.fetchrow(place_of("main"))
    target = await operator.fetchval("SELECT max(nodeid) FROM pg_dist_node WHERE groupid > 0 AND nodeid <> $1", source)
    await operator.execute("SELECT citus_move_shard_placement($1, $2::int, $3::int, $4)", shard, source, target, mode)
    assert (await operator.fetchrow(place_of("main")))["nodeid"] == target


def _signal(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


class Citus:
    def __init__(self, site):
        if not os.environ.get("BRYONY_TEST_CITUS"):
            pytest.skip("set BRYONY_TEST_CITUS to the bin folder of a PostgreSQL that has the Citus extension")
        self.site = site
        self._programs = Path(os.environ["BRYONY_TEST_CITUS"])
        self._running = {}

    def start(self):
        for machine in SERVERS:
            self.prepare(machine)
        self._psql("coordinator", self.site.text("coordinator", "citus/join.sql"))
        return self

    def prepare(self, machine):
        """A server that is ready to be joined."""
        self._install(machine)
        self._boot(machine)
        self._psql(machine, self.site.text(machine, "database/create.sql"), "postgres")
        self._psql(machine, "CREATE EXTENSION citus")

    @contextlib.contextmanager
    def crashed(self, address):
        """The server at this address stops as in a crash, and is started again afterwards."""
        (machine,) = (machine for machine in SERVERS if self.site.address(machine) == address)
        self._running.pop(machine).end((signal.SIGQUIT, 30))
        try:
            yield
        finally:
            self._boot(machine)

    @contextlib.contextmanager
    def frozen(self, address):
        """The server at this address says nothing, as if its machine were lost, until afterwards."""
        (server,) = (child.pid for machine, child in self._running.items() if self.site.address(machine) == address)
        os.kill(server, signal.SIGSTOP)
        pids = [server, *map(int, self.site.run("ps", "-o", "pid=", "--ppid", str(server)).stdout.split())]
        try:
            _signal(pids, signal.SIGSTOP)
            yield
        finally:
            _signal(pids, signal.SIGCONT)

    def _install(self, machine):
        site = self.site
        data, password = site.home(machine) / "data", site.write(machine, "password", site.passwords["SUPERUSER"])
        options = "--username=postgres", f"--pwfile={password}", "--encoding=UTF8", "--locale=C", "--no-sync"
        site.run(self._programs / "initdb", *options, data)
        with (data / "postgresql.conf").open("a") as settings:
            settings.write(site.text(machine, "citus/citus.conf"))
        (data / "pg_hba.conf").write_text(site.text(machine, "citus/pg_hba.conf"))
        site.write(machine, ".pgpass", site.text(machine, "citus/pgpass"))

    def _boot(self, machine):
        site = self.site
        self._running[machine] = site.start(machine, self._programs / "postgres", "-D", site.home(machine) / "data")
        ready = [self._programs / "pg_isready", "--quiet", "--dbname", site.url(machine, "SUPERUSER")]
        while site.run(*ready, check=False).returncode:
            assert self._running[machine].running(), site.logs()
            time.sleep(0.1)

    def _psql(self, machine, script, database="bryony"):
        url = self.site.url(machine, "SUPERUSER").removesuffix("bryony") + database
        self.site.run(self._programs / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", url, input=script)
