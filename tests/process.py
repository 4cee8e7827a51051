"""The `bryony` command, run as its users run it."""

import asyncio
import contextlib
import json
import os
import random
import socket
import subprocess
import sys
from pathlib import Path

from tests.floor import Floor, client_for

BRYONY = (sys.executable, "-m", "bryony_service")
WITH_A_CLOCK = (sys.executable, "-P", str(Path(__file__).with_name("faults") / "launch.py"))
"""Its clock is ahead by the seconds in the file that FAULTS_CLOCK names."""


async def bryony(*arguments, env=None, program=BRYONY):
    """Runs to its end, and gives a `CompletedProcess`."""
    command = [*program, *map(str, arguments)]
    return await asyncio.to_thread(
        subprocess.run, command, capture_output=True, text=True, timeout=240, env=os.environ | (env or {})
    )


def free_ports(among):
    """Give a range below those that the system hands out, so that no other test gets one while its server is down."""
    for port in random.SystemRandom().sample(among, 1_000):
        with contextlib.suppress(OSError):
            socket.create_server(("127.0.0.1", port)).close()
            yield port


class Service:
    """`bryony serve` as a child process. Its log is a file beside its folder."""

    program = BRYONY

    def __init__(self, folder, *flags, port=0, log=None, env=None):
        self.folder, self.flags, self.port, self.env = folder, flags, port, env or {}
        self.log = log or folder.with_suffix(".log")
        self.process = None

    async def start(self):
        """After a stop or a kill, it comes back on the same port."""
        command = [*self.program, "serve", "--data", self.folder, "--port", str(self.port), *self.flags]
        with self.log.open("ab") as log, self.log.open("rb") as written:
            written.seek(0, os.SEEK_END)
            self.process = subprocess.Popen(command, stderr=log, env=os.environ | self.env)
            said = b""
            while not (serving := [line for line in said.split(b"\n")[:-1] if b'"event":"serving"' in line]):
                assert self.process.poll() is None, (said + written.read()).decode()
                await asyncio.sleep(0.05)
                said += written.read()
        self.url = json.loads(serving[0])["url"]
        self.port = int(self.url.rpartition(":")[2])

    async def stop(self):
        self.process.terminate()
        return await asyncio.to_thread(self.process.wait)

    async def kill(self):
        self.process.kill()
        await asyncio.to_thread(self.process.wait)

    async def __aenter__(self):
        await self.start()
        return self

    async def __aexit__(self, *_):
        await self.stop()

    @contextlib.asynccontextmanager
    async def floor(self):
        async with client_for(self.url) as http:
            yield Floor(self.url, http, self.folder)
