"""Three database machines, each with etcd and Patroni, set up from deploy/cluster/database."""

import asyncio
import contextlib
import os
import signal

import httpx

from bryony_service.postgres.embedded import find_programs
from tests.cluster.nodes import answers
from tests.cluster.site import program
from tests.floor import client_for, eventually
from tests.process import bryony

MACHINES = ("db1", "db2", "db3")
SETTLING_SECONDS = 180


class Patroni:
    def __init__(self, site):
        self._site = site
        self._programs = {name: program(name) for name in ("etcd", "patroni")}
        self._bin = find_programs().bin
        self._running = {}

    async def start(self):
        site = self._site
        for machine in MACHINES:
            self.boot(machine)
        primary, _ = await self.settled()
        superuser = site.url(primary, "SUPERUSER").removesuffix("bryony") + "postgres"
        script = site.text(primary, "database/create.sql")
        site.run(self._bin / "psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", superuser, input=script)
        migrated = await bryony("migrate", "--database-url", site.url(primary, "OWNER"), "--grant", "bryony_service")
        assert migrated.returncode == 0, migrated.stderr
        return self

    def boot(self, machine):
        """Start whichever of its etcd and Patroni is not running."""
        site = self._site
        settings = site.install(machine, "database/patroni.yml", {"/usr/lib/postgresql/15/bin": str(self._bin)})
        for name, arguments, env in (
            ("etcd", (), site.variables(machine, "database/etcd.env")),
            ("patroni", (settings,), {}),
        ):
            if (machine, name) not in self._running:
                self._running[machine, name] = site.start(machine, self._programs[name], *arguments, env=env)

    async def settled(self):
        """The primary and its synchronous standby, once the third machine follows too."""

        async def roles():
            await asyncio.sleep(0.5)
            found = {
                role: machine
                for machine in MACHINES
                for role in ("primary", "sync", "async")
                if await self.is_(machine, role)
            }
            if len(set(found.values())) == 3:
                streaming = "SELECT count(*) FROM pg_stat_replication WHERE state = 'streaming'"
                if await self.ask(found["primary"], streaming) == 2:
                    return found["primary"], found["sync"]
            return None

        return await eventually(roles, SETTLING_SECONDS)

    async def is_(self, machine, role):
        with contextlib.suppress(httpx.TransportError):
            async with client_for(f"http://{self._site.address(machine)}:{self._site.ports[8008]}") as http:
                return (await http.get(http.base_url.join(f"/{role}"))).is_success
        return False

    async def ask(self, machine, statement, database="postgres"):
        return await answers(self._site.url(machine, "SUPERUSER").removesuffix("bryony") + database, statement)

    async def freeze_replication(self, standby):
        """It still counts as connected, but takes nothing more."""
        os.kill(await self.ask(standby, "SELECT pid FROM pg_stat_wal_receiver"), signal.SIGSTOP)

    def kill_postgres(self, machine):
        """Every process at once, as the power going would."""
        postmaster = int(next(self._site.home(machine).glob("*/postmaster.pid")).read_text().split()[0])
        os.kill(postmaster, signal.SIGSTOP)
        for pid in [*self._site.run("ps", "-o", "pid=", "--ppid", str(postmaster)).stdout.split(), postmaster]:
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)

    def kill_machine(self, machine):
        self.kill_database(machine)
        self._running.pop((machine, "etcd")).end((signal.SIGKILL, 10))

    def kill_database(self, machine):
        """Patroni and PostgreSQL, but not etcd."""
        self._running.pop((machine, "patroni")).end((signal.SIGKILL, 10))
        self.kill_postgres(machine)
