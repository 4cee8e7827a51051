"""Restoring a backup, all or nothing.

The rows are loaded into a schema of their own, at the revision that they were taken from. There they are migrated, held
against their checkpoints and rid of their live rounds, where no node can see them. One commit then moves them in.
"""

import contextlib
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import IO
from urllib.parse import urlsplit

import asyncpg

from bryony_migrations import REVISIONS
from bryony_service.audit.inspection import inspect
from bryony_service.audit.verification import Progress
from bryony_service.audit.wording import count, printable
from bryony_service.backups.files import BackupError, BackupHeading, BackupReader
from bryony_service.backups.later_exports import read_later_exports
from bryony_service.backups.rewinds import Rewound, make_safe
from bryony_service.backups.tables import SETTINGS, house_tables, quoted
from bryony_service.base.installation import Installation
from bryony_service.node import upgrade
from bryony_service.node.house import House
from bryony_service.node.node import Node
from bryony_service.postgres import schema
from bryony_service.postgres.database import Connection, connect, transaction
from bryony_service.store.head import check_seal
from bryony_service.store.repair import badly_sealed, repair_books, stored_rows

STAGING = "bryony_restoring"
"""The schema in which houses wait until they are fit to be served."""

_RESTORE_LOCK = 0x726573746F7265  # "restore"


def examine(file: IO[bytes], installation: Installation) -> BackupHeading:
    """Read a backup through, and refuse it unless it is whole, this installation's, and of a known schema."""
    reader = BackupReader(file)
    heading = reader.heading
    if heading.fingerprint != installation.fingerprint.hex():
        raise BackupError(
            "This backup was made with another secret. Restore it into a new folder, and give the secret.key of the "
            "installation that it was taken from with --secret-file."
        )
    for _ in reader.tables(installation.backup_key):
        pass
    if heading.revision not in REVISIONS:
        raise BackupError(
            f"This backup's schema is at revision {heading.revision}, newer than this release knows ({REVISIONS[-1]}). "
            "Restore it with the release that wrote it, or a later one."
        )
    return heading


async def restore(
    file: IO[bytes],
    installation: Installation,
    url: str,
    houses: Sequence[str] = (),
    replay: bool = True,
    progress: Progress | None = None,
    later_exports: Sequence[IO[bytes]] = (),
) -> list[Rewound]:
    """The named houses, or all, of a backup that has been examined. `url` is the owner's, of a migrated database."""
    checkpoints = BackupReader(file).heading.checkpoints
    if missing := sorted(set(houses) - checkpoints.keys()):
        raise BackupError(f"This backup has no house {missing[0]!r}. It has: {', '.join(list(checkpoints)[:20])}.")
    names = sorted(set(houses) or checkpoints)
    async with contextlib.AsyncExitStack() as stack:
        connection = await connect(url)
        stack.callback(connection.terminate)
        await _require_room(connection, installation, names)
        staging = await stack.enter_async_context(_staging_schema(connection, url))
        await load(file, installation, staging)
        await upgrade.migrate(staging)
        async with Node.open(installation.folder, staging, sealing=False) as node:
            staged = [await node.house(name) for name in names]
            for house in staged:
                await _verify(house, checkpoints[house.name], replay, progress)
                house.writer.rest()
            lost = await read_later_exports(later_exports, staged, progress, may_have_forked=False)
            voided = [await make_safe(house, lost.get(house.name)) for house in staged]
        await _move_in(connection, installation, names)
        return voided


async def load(file: IO[bytes], installation: Installation, url: str) -> None:
    """Fill an empty schema with a backup's rows, at the backup's own revision."""
    reader = BackupReader(file)
    await schema.upgrade(url, reader.heading.revision)
    connection = await connect(url)
    try:
        await connection.execute(f"BEGIN; {SETTINGS}")
        known = {table.table for table in await house_tables(connection)}
        for table, rows in reader.tables(installation.backup_key):
            # One that no migration makes is the operator's own, and nothing here knows how to make it.
            if table.table in known:
                await connection.copy_to_table(table.table, columns=table.columns, source=_as_async(rows))
        await connection.execute(f"ANALYZE {quoted(*known)}; COMMIT")
    finally:
        connection.terminate()


async def _as_async(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    for chunk in chunks:
        yield chunk


async def _require_room(connection: Connection, installation: Installation, names: list[str]) -> None:
    installation.require({row[0] for row in await connection.fetch("SELECT DISTINCT fingerprint FROM heads")})
    if taken := await connection.fetchval("SELECT min(house) FROM heads WHERE house = ANY($1)", names):
        raise BackupError(
            f"There is a house {taken} here already, and a restore never overwrites one. "
            "Restore into a new folder or an empty database, or name other houses with --house."
        )


@contextlib.asynccontextmanager
async def _staging_schema(connection: "asyncpg.Connection[asyncpg.Record]", url: str) -> AsyncIterator[str]:
    """The URL of an empty schema, which is gone afterwards."""
    if connection.get_server_pid() != await connection.fetchval("SELECT pg_backend_pid()"):
        raise BackupError("A restore cannot go through a connection pooler. Give the address of PostgreSQL itself.")
    if not await connection.fetchval("SELECT pg_try_advisory_lock($1)", _RESTORE_LOCK):
        raise BackupError("Another restore into this database is under way. Wait for it to end.")
    try:
        # One that is there already was left by a restore that was killed.
        await connection.execute(f"DROP SCHEMA IF EXISTS {STAGING} CASCADE; CREATE SCHEMA {STAGING}")
    except asyncpg.InsufficientPrivilegeError:
        raise BackupError("This role may not create a schema. Restore as the database's owner.") from None
    try:
        yield f"{url}{'&' if urlsplit(url).query else '?'}search_path={STAGING}"
    finally:
        with contextlib.suppress(OSError, asyncpg.PostgresError, asyncpg.InterfaceError):
            await connection.execute(f"DROP SCHEMA {STAGING} CASCADE")


async def _verify(house: House, checkpoint: str, replay: bool, progress: Progress | None) -> None:
    head, held = await house.query(stored_rows)
    check_seal(house.keys.seal, house.name, head)
    if house.signer.checkpoint(head.tree) != checkpoint:
        raise BackupError(f"The log of {house.name} is not the one that the backup's checkpoint names.")
    if replay and not (found := await inspect(house, progress)).sound:
        first = found.differences[0]
        raise BackupError(
            f"When it was backed up, {house.name} had {count(found.count, 'difference')} from its own log. "
            f"The first is in {first.table}: {printable(first.detail)}\n"
            "Use an earlier backup, or restore this one with --no-replay and run `bryony rebuild` and `bryony check`."
        )
    if head.live and badly_sealed(house.keys.seal, held):  # No round could be voided over such rows.
        await repair_books(house.database, house.name, house.keys.seal)


async def _move_in(connection: Connection, installation: Installation, names: list[str]) -> None:
    tables = await house_tables(connection)
    async with transaction(connection):
        await connection.execute(SETTINGS)
        await _require_room(connection, installation, names)
        for table in tables:
            name, columns = quoted(table.table), quoted(*table.columns)
            await connection.execute(
                f"INSERT INTO {name} ({columns}) SELECT {columns} FROM {STAGING}.{name} WHERE house = ANY($1)", names
            )
        await connection.execute(f"ANALYZE {quoted(*(table.table for table in tables))}")
