"""Whether the database is alive, asked on a connection that does nothing else.

A server that is down refuses at once, but one that is frozen or cut off says nothing, just like one at work on a long
statement. Only a question that needs no work tells them apart.
"""

import asyncio
import contextlib
import itertools
from collections.abc import Awaitable, Callable

import asyncpg
import structlog

BEAT_SECONDS = 0.5
SILENCE_SECONDS = 3
_TICK_SECONDS = 0.1
_BEATS_PER_SWEEP = 4

log = structlog.get_logger()


class Heartbeat:
    def __init__(
        self,
        connect: Callable[[], Awaitable["asyncpg.Connection[asyncpg.Record]"]],
        on_silence: Callable[[], None],
        idle_lock_seconds: float,
    ) -> None:
        self.silent = False
        """The last question got no answer, not even a refusal."""
        self._connect = connect
        self._on_silence = on_silence
        self._idle_lock_seconds = idle_lock_seconds
        self._connection: asyncpg.Connection[asyncpg.Record] | None = None
        self._asked = asyncio.Event()
        self._next: asyncio.Future[bool] = asyncio.Future()
        self._task = asyncio.create_task(self._keep_beating())

    async def takes_writes(self) -> bool:
        """As found by a question that is put after this call."""
        if self.silent:
            return False
        self._asked.set()
        return await asyncio.shield(self._next)

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        self._hang_up()

    async def _keep_beating(self) -> None:
        for beat in itertools.count(1):
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(BEAT_SECONDS):
                    await self._asked.wait()
            self._asked.clear()
            verdict, self._next = self._next, asyncio.Future()
            verdict.set_result(await self._beat(sweep=beat % _BEATS_PER_SWEEP == 0))

    async def _beat(self, sweep: bool) -> bool:
        question = asyncio.create_task(self._ask(sweep))
        try:
            # Counted in ticks, so that a while for which this process was itself busy or stopped counts as one.
            for _ in range(round(SILENCE_SECONDS / _TICK_SECONDS)):
                if (await asyncio.wait([question], timeout=_TICK_SECONDS))[0]:
                    self.silent = False
                    if question.exception() is None and question.result():
                        return True
                    # Even if it answered: a session that began in a read-only spell would never see the spell end.
                    self._hang_up()
                    return False
            if not self.silent:
                log.warning("database silent", seconds=SILENCE_SECONDS)
            self.silent = True
            self._on_silence()
            return False
        finally:
            if not question.done():
                # In this order: cancelling a query on a live connection would wait for the server to agree.
                self._hang_up()
                question.cancel()
                await asyncio.gather(question, return_exceptions=True)

    async def _ask(self, sweep: bool) -> bool:
        if self._connection is None or self._connection.is_closed():
            self._connection = await self._connect()
        if sweep:
            await self._free_locks(self._connection)
        return bool(await self._connection.fetchval("SELECT current_setting('transaction_read_only') = 'off'"))

    async def _free_locks(self, connection: "asyncpg.Connection[asyncpg.Record]") -> None:
        """End the session of a node that froze in the middle of a statement, if it holds up another.

        PostgreSQL's own time-outs reach a session between statements, but not one that waits for the rest of a
        statement to arrive, or for its rows to be read.
        """
        with contextlib.suppress(asyncpg.InsufficientPrivilegeError):
            if await connection.fetch(
                """SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                   WHERE usename = current_user AND datname = current_database() AND application_name = 'bryony'
                     AND state = 'active' AND wait_event_type = 'Client'
                     AND state_change < now() - make_interval(secs => $1)
                     AND pid = ANY(ARRAY(SELECT unnest(pg_blocking_pids(pid)) FROM pg_stat_activity
                                         WHERE wait_event_type = 'Lock'))""",
                self._idle_lock_seconds,
            ):
                log.warning("ended the session of a frozen node")

    def _hang_up(self) -> None:
        if self._connection is not None:
            self._connection.terminate()
            self._connection = None
