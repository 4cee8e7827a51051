"""Connections to PostgreSQL. Nothing is ever left in a session, so a pooler in transaction mode may stand between."""

import asyncio
import copy
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext, suppress
from typing import TYPE_CHECKING, Any, Self, TypeAlias
from weakref import WeakSet

import asyncpg
import structlog

from bryony_domain.ledger.refusals import Rejection
from bryony_service.base.codes import DATABASE_UNAVAILABLE
from bryony_service.postgres.heartbeat import SILENCE_SECONDS, Heartbeat
from bryony_service.postgres.urls import DatabaseUrl

if TYPE_CHECKING:
    Connection: TypeAlias = asyncpg.Connection[asyncpg.Record] | asyncpg.pool.PoolConnectionProxy[asyncpg.Record]
    Pool: TypeAlias = asyncpg.Pool[asyncpg.Record]
else:
    Connection, Pool = asyncpg.Connection, asyncpg.Pool

CONNECT_SECONDS = 3
WAIT_SECONDS = 5
STATEMENT_SECONDS = 60
IDLE_LOCK_SECONDS = 5
LONG_WORK_SECONDS = 60
POOL_SIZE = 8

DURABLY = "set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), true)"
"""Has this transaction's commit wait for the disk. Every other setting does so already, and is kept."""

log = structlog.get_logger()

_OUTAGES = (
    OSError,  # Time-outs too.
    asyncpg.InternalClientError,
    asyncpg.PostgresConnectionError,
    asyncpg.InvalidAuthorizationSpecificationError,
    asyncpg.InvalidCatalogNameError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.InvalidTransactionStateError,  # A standby, or a transaction that sat idle for too long.
    asyncpg.ObjectNotInPrerequisiteStateError,  # A lock that was not had in time, or a database closed to connections.
    asyncpg.PostgresSystemError,
    asyncpg.TransactionRollbackError,
)


def is_outage(error: BaseException) -> bool:
    """Whether an error says nothing about the request that met it."""
    if isinstance(error, asyncpg.InterfaceError):
        # asyncpg has this one class both for a connection that has gone and for a call that is wrong.
        return any(gone in str(error) for gone in ("is closed", "is closing", "has been released"))
    return isinstance(error, _OUTAGES)


def outage() -> Rejection:
    return DATABASE_UNAVAILABLE("The database did not answer. Send the same request again, under its key.")


async def connect(url: str) -> "asyncpg.Connection[asyncpg.Record]":
    """One connection, for work outside a node."""
    return await DatabaseUrl(url).connect(CONNECT_SECONDS, statement_cache_size=0)


async def has_citus(connection: Connection) -> bool:
    return bool(await connection.fetchval("SELECT true FROM pg_extension WHERE extname = 'citus'"))


class _CitusConnection(asyncpg.Connection):
    citus = True


def on_citus(connection: Connection) -> bool:
    """For a node's own connections, without asking the server."""
    return hasattr(connection, "citus")


@contextmanager
def committing(connection: Connection) -> Iterator[float]:
    """Hang up on a commit that takes too long, or whose task is cancelled. Gives asyncpg a time-out too late to matter.

    asyncpg would cancel the statement. If that is waiting for a synchronous standby, PostgreSQL stops waiting and shows
    the commit to every node, though a failover would take it back.
    """
    with _hanging_up(connection, STATEMENT_SECONDS):
        yield 2 * STATEMENT_SECONDS


@contextmanager
def _hanging_up(connection: Connection, seconds: float) -> Iterator[None]:
    alarm = asyncio.get_running_loop().call_later(seconds, connection.terminate)
    try:
        yield
    except asyncio.CancelledError:
        # asyncpg has only scheduled its cancel request, and this takes it back.
        with suppress(asyncpg.InterfaceError):
            connection.terminate()
        raise
    finally:
        alarm.cancel()


@asynccontextmanager
async def transaction(connection: Connection) -> AsyncIterator[None]:
    """A transaction that a frozen node cannot keep open, and that waits only so long for another's lock."""
    try:
        await connection.execute(
            f"""BEGIN ISOLATION LEVEL READ COMMITTED;
                SET LOCAL idle_in_transaction_session_timeout = '{IDLE_LOCK_SECONDS}s';
                SET LOCAL lock_timeout = '{2 * IDLE_LOCK_SECONDS}s';
                SELECT {DURABLY}"""
        )
        yield
    except BaseException:
        # Hanging up rolls back, and unlike ROLLBACK it cannot wait on a server that has gone quiet.
        with suppress(asyncpg.InterfaceError):
            connection.terminate()
        raise
    with committing(connection) as timeout:
        await connection.execute("COMMIT", timeout=timeout)


async def allow_long_work(connection: Connection) -> None:
    """Deciding something for every guest can take so long that the node would be taken for frozen."""
    await connection.execute(f"SET LOCAL idle_in_transaction_session_timeout = '{LONG_WORK_SECONDS}s'")


class Database:
    """Writers have a pool of their own, so that no number of slow reads can keep a bet waiting."""

    def __init__(self, url: str, pooled: bool, citus: bool, standby: bool) -> None:
        self.url = url
        self.citus = citus
        self.lost: set[str] = set()
        """The houses whose Citus worker does not answer. Waiting for it, they would take every connection."""
        self._house: str | None = None
        self._pooled = pooled
        self._standby = standby
        """It was opened on one. Otherwise it must never reach one, whose shorter log would stop the houses."""
        self._connections: WeakSet[asyncpg.Connection[asyncpg.Record]] = WeakSet()
        self.heartbeat = Heartbeat(lambda: self._connect(timeout=STATEMENT_SECONDS), self.hang_up, IDLE_LOCK_SECONDS)
        self._writers = self._pool(POOL_SIZE)
        self._readers = self._pool(POOL_SIZE)
        self._polls = self._pool(1)

    @classmethod
    async def open(cls, url: str) -> Self:
        probe = await connect(url)
        try:
            # A pooler makes up the process id that it reports at sign-in. Behind one, no statement stays prepared.
            pooled = probe.get_server_pid() != await probe.fetchval("SELECT pg_backend_pid()")
            citus = await has_citus(probe)
            if await probe.fetchval("SELECT current_setting('fsync') = 'off'"):
                log.error("the database has fsync off", why="A power cut can lose answered commands, or all of it.")
            standby = await probe.fetchval("SELECT pg_is_in_recovery()")
        finally:
            await probe.close()
        database = cls(url, pooled, citus, standby)
        await database._writers
        await database._readers
        await database._polls
        return database

    def for_house(self, house: str) -> Self:
        """The same connections, but refused while this house is lost."""
        own = copy.copy(self)
        own._house = house
        return own

    @property
    def _out_of_reach(self) -> bool:
        return self.heartbeat.silent or self._house in self.lost

    async def _connect(
        self, *_: Any, timeout: float | None = None, **options: Any
    ) -> "asyncpg.Connection[asyncpg.Record]":
        connection = await DatabaseUrl(self.url).connect(
            timeout or CONNECT_SECONDS,
            primary=not self._standby,
            command_timeout=STATEMENT_SECONDS,
            statement_cache_size=0 if self._pooled else 256,
            server_settings={"application_name": "bryony"},
            **options,
        )
        self._connections.add(connection)
        return connection

    def _pool(self, size: int) -> Pool:
        return asyncpg.create_pool(
            min_size=0,
            max_size=size,
            connect=self._connect,
            reset=_drop_if_read_only,
            connection_class=_CitusConnection if self.citus else asyncpg.Connection,
        )

    def hang_up(self) -> None:
        """Fail all that waits on a server which has gone quiet."""
        for connection in list(self._connections):
            connection.terminate()

    def writing(self) -> "asyncpg.pool.PoolAcquireContext[asyncpg.Record]":
        if self._out_of_reach:
            raise TimeoutError
        return self._writers.acquire(timeout=WAIT_SECONDS)

    def reading(self) -> AbstractAsyncContextManager[Connection]:
        """For everything but the writers. An outage becomes a 503."""
        return self._borrow(self._readers)

    def glancing(self) -> AbstractAsyncContextManager[Connection]:
        """For the quick look-ups that bets and timers depend on, which must not queue behind reports."""
        return self._borrow(self._writers)

    async def poll(self, statement: str, *arguments: object) -> list[asyncpg.Record]:
        """A quick question about many houses. The heartbeat reaches no Citus worker, so this must notice a silent one."""
        async with self._borrow(self._polls if self.citus else self._writers) as connection:
            # Cancelling would wait for that worker too.
            with _hanging_up(connection, SILENCE_SECONDS) if self.citus else nullcontext():
                return await connection.fetch(statement, *arguments)

    @asynccontextmanager
    async def snapshot(self, house: str) -> AsyncIterator[Connection]:
        """For reading several of a house's tables as they stood at one moment."""
        async with self.reading() as connection, connection.transaction(isolation="repeatable_read", readonly=True):
            # Citus has a snapshot on each worker. After a move, the head is another row, and the moment a later one.
            version = "SELECT xmin::text, size FROM heads WHERE house = $1"
            first = await connection.fetchrow(version, house) if on_citus(connection) else None
            yield connection
            if first and first != await connection.fetchrow(version, house):
                raise DATABASE_UNAVAILABLE("The house was moved while it was being read. Try again.")

    @asynccontextmanager
    async def _borrow(self, pool: Pool) -> AsyncIterator[Connection]:
        if self._out_of_reach:
            raise outage()
        try:
            async with pool.acquire(timeout=WAIT_SECONDS) as connection:
                yield connection
        except Exception as error:
            if is_outage(error):
                raise outage() from error
            raise

    async def close(self) -> None:
        await self.heartbeat.close()
        self._writers.terminate()
        self._readers.terminate()
        self._polls.terminate()


async def _drop_if_read_only(connection: Any) -> None:
    """A session that began in a read-only spell stays so. There is nothing else to reset, which would cost a round trip."""
    if getattr(connection.get_settings(), "default_transaction_read_only", "off") == "on":
        connection.terminate()
