"""What Bryony is measured against, on the same PostgreSQL."""

import asyncio
import contextlib
import itertools
import re
import socket
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from urllib.parse import urlsplit

import asyncpg

from tests.bench.load import drive, timed


async def side_database(urls, name):
    connection = await asyncpg.connect(urls.superuser)
    await connection.execute(f"CREATE DATABASE {name}")
    await connection.close()
    return urlsplit(urls.superuser)._replace(path=f"/{name}").geturl()


class Pgbench:
    """TPC-B at scale 1."""

    def __init__(self, server, url):
        self._command, self._url = server.bin / "pgbench", url
        self._run("--initialize", "--scale=1")

    def _run(self, *flags):
        return subprocess.run([self._command, *flags, self._url], capture_output=True, text=True, check=True).stdout

    def rate(self, clients, seconds):
        report = self._run(f"--client={clients}", f"--jobs={min(clients, 2)}", f"--time={seconds}")
        return float(re.search(r"tps = ([\d.]+)", report)[1])


def _eventsourcing_commands(url, threads, seconds, turn, all_ready):
    """Each thread has aggregates of its own, kept in memory, so that a command is one insert and nothing conflicts."""
    from eventsourcing.application import Application
    from eventsourcing.domain import Aggregate, event

    class Account(Aggregate):
        def __init__(self):
            self.balance = 10**10

        @event("BetPlaced")
        def bet(self, amount):
            self.balance -= amount

    parts = urlsplit(url)
    settings = {"HOST": parts.hostname, "PORT": parts.port, "USER": parts.username, "PASSWORD": parts.password}
    settings |= {"DBNAME": parts.path[1:], "POOL_SIZE": threads}
    environment = {f"POSTGRES_{name}": str(value) for name, value in settings.items()}
    with turn:  # It creates its tables as it starts, which two processes cannot do at once.
        application = Application(environment | {"PERSISTENCE_MODULE": "eventsourcing.postgres"})

    def work(_):
        accounts = [Account() for _ in range(10)]
        application.save(*accounts)
        all_ready.wait()
        started = time.perf_counter()
        for count, account in enumerate(itertools.cycle(accounts), 1):
            account.bet(5)
            application.save(account)
            if (taken := time.perf_counter() - started) >= seconds:
                return count / taken
        return None

    with ThreadPoolExecutor(threads) as pool:
        rate = sum(pool.map(work, range(threads)))
    application.close()
    return rate


class Eventsourcing:
    """The `eventsourcing` library, without HTTP, in whichever arrangement of processes and threads proves fastest."""

    ARRANGEMENTS = ((1, 1), (1, 4), (1, 8), (2, 1), (2, 4), (4, 1))

    def __init__(self, url):
        self._url = url
        self.best = max(self.ARRANGEMENTS, key=lambda arrangement: self._rate(*arrangement, seconds=2))

    def rate(self, seconds):
        return self._rate(*self.best, seconds)

    def _rate(self, processes, threads, seconds):
        context = get_context("spawn")
        with context.Manager() as shared, ProcessPoolExecutor(processes, context) as pool:
            arguments = self._url, threads, seconds, shared.Lock(), shared.Barrier(processes * threads)
            runs = [pool.submit(_eventsourcing_commands, *arguments) for _ in range(processes)]
            return sum(run.result() for run in runs)


_NOTHING = """
import socket, sys, uvicorn
from litestar import Litestar, post

@post("/v1/houses/main/nothing", status_code=200)
async def nothing() -> dict[str, int]:
    return {"position": 1}

config = uvicorn.Config(Litestar([nothing]), loop="uvloop", http="httptools", log_level="warning", access_log=False)
uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
"""


@contextlib.asynccontextmanager
async def route_that_does_nothing():
    """Gives a function of connections and seconds that measures it."""

    async def turn(line, run):
        await timed(run, line.post(b"/nothing", b"none"))

    with socket.create_server(("127.0.0.1", 0), backlog=256) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        process = subprocess.Popen(
            [sys.executable, "-c", _NOTHING, str(listener.fileno())], pass_fds=[listener.fileno()]
        )
        try:
            await drive(listener.getsockname()[1], 1, 0.1, turn)
            yield lambda connections, seconds: drive(listener.getsockname()[1], connections, seconds, turn)
        finally:
            process.terminate()
            await asyncio.to_thread(process.wait)
