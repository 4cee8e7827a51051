"""What the faults happen to: a PostgreSQL on a small disk of its own, and two nodes, each at the end of a wire."""

import asyncio
import contextlib
import os
import signal
import subprocess

from bryony_service.postgres import schema
from bryony_service.postgres.embedded import EmbeddedServer
from tests.databases import execute
from tests.faults.wire import Wire
from tests.process import WITH_A_CLOCK, Service

DISK_MB = 1_024


class Disk:
    """A tmpfs, where this user may mount one. Otherwise it is a plain folder, and is never filled."""

    def __init__(self, folder):
        self.folder = folder

    def __enter__(self):
        self.folder.mkdir()
        self.mounted = self._mount("-t", "tmpfs", "-o", f"size={DISK_MB}m,mode=700", "tmpfs")
        return self

    def __exit__(self, *_):
        if self.mounted:
            subprocess.run(["umount", "--lazy", self.folder], check=True)

    def _mount(self, *arguments):
        with contextlib.suppress(OSError):
            return subprocess.run(["mount", *arguments, self.folder], capture_output=True).returncode == 0
        return False

    @contextlib.contextmanager
    def full(self):
        """Shrink it to what it holds, which takes no memory and cannot touch another disk."""
        assert self.mounted
        while (usage := os.statvfs(self.folder)).f_bfree:
            self._mount("-o", f"remount,size={(usage.f_blocks - usage.f_bfree) * usage.f_frsize}")
        try:
            yield
        finally:
            assert self._mount("-o", f"remount,size={DISK_MB}m")


class Postgres(EmbeddedServer):
    def children(self):
        listed = subprocess.run(["pgrep", "-P", str(self.pid)], capture_output=True)
        return [int(pid) for pid in listed.stdout.split()]

    def signal(self, number):
        """To the server and every process of it. It is stopped first, so that it starts no more meanwhile."""
        os.kill(self.pid, signal.SIGSTOP)
        for pid in (*self.children(), self.pid):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)


class Node(Service):
    program = WITH_A_CLOCK

    def __init__(self, folder, name, wire, broken):
        self.wire, self._clock = wire, folder / f"{name}.clock"
        self._clock.write_text("0")
        env = {"FAULTS_CLOCK": str(self._clock), "FAULTS_BROKEN": broken or ""}
        env["PYTHONDONTWRITEBYTECODE"] = ""  # Or each restart compiles everything again.
        super().__init__(folder / "data", "--database-url", wire.url, log=folder / f"{name}.log", env=env)

    def signal(self, number):
        self.process.send_signal(number)

    def set_clock_ahead(self, seconds):
        draft = self._clock.with_suffix(".draft")
        draft.write_text(str(seconds))
        draft.replace(self._clock)
        self.signal(signal.SIGUSR1)


class Rig:
    def __init__(self, folder, url, nodes, postgres=None, disk=None):
        self.folder, self.url, self.nodes, self.postgres, self.disk = folder, url, nodes, postgres, disk
        self.favoured = None
        """The node that gets every request, if one does. Only a node that writes alone commits without the lock."""


@contextlib.asynccontextmanager
async def two_nodes(folder, url, broken=None):
    async with contextlib.AsyncExitStack() as stack:
        nodes = [Node(folder, name, await stack.enter_async_context(Wire(url)), broken) for name in "ab"]
        for node in nodes:
            stack.push_async_callback(_end, node)
        await asyncio.gather(*(node.start() for node in nodes))
        yield Rig(folder, url, nodes)


async def _end(node):
    if node.process:
        await node.kill()


@contextlib.asynccontextmanager
async def whole_rig(folder, broken=None):
    with Disk(folder / "disk") as disk, Postgres(disk.folder) as postgres:
        await schema.migrate(postgres.owner_url, postgres.service_role)
        # A node must commit durably all the same, or a kill of PostgreSQL loses what it has answered.
        await execute(postgres.superuser_url, "ALTER DATABASE bryony SET synchronous_commit = off")
        async with two_nodes(folder, postgres.service_url, broken) as rig:
            rig.postgres, rig.disk = postgres, disk
            yield rig
