"""Taking a backup: every row of some houses, as they stood at one moment, while play goes on."""

import asyncio
from collections.abc import Sequence
from typing import IO

import asyncpg

from bryony_service.backups.files import FORMAT, BackupError, BackupHeading, BackupWriter
from bryony_service.backups.tables import SETTINGS, house_tables, quoted
from bryony_service.base import clock
from bryony_service.base.installation import Installation
from bryony_service.base.signed_notes import Signer
from bryony_service.postgres.database import Connection, connect
from bryony_service.store.head import LogDamaged, check_seal, head_of

SILENCE_LIMIT = 60
"""Seconds. A copy takes as long as it takes, but rows must keep coming."""


async def take(installation: Installation, url: str, houses: Sequence[str], file: IO[bytes]) -> BackupHeading:
    """Of these houses, or of all if none is named. It only reads, so the schema may be behind this release's."""
    # Not from a node's pool, whose connections are few and whose statements must be short.
    connection = await connect(url)
    silence = _Silence(connection)
    try:
        silence.restart()
        return await _take(connection, silence, installation, houses, file)
    except Exception:
        if silence.too_long:
            raise BackupError(f"The database sent nothing for {SILENCE_LIMIT} seconds.") from None
        raise
    finally:
        silence.stop()
        connection.terminate()


class _Silence:
    """Hangs up on a connection that has gone quiet. Cancelling its statement would wait for the server to agree."""

    def __init__(self, connection: Connection) -> None:
        self.too_long = False
        self._connection = connection
        self._alarm: asyncio.TimerHandle | None = None

    def restart(self) -> None:
        self.stop()
        self._alarm = asyncio.get_running_loop().call_later(SILENCE_LIMIT, self._hang_up)

    def stop(self) -> None:
        if self._alarm:
            self._alarm.cancel()

    def _hang_up(self) -> None:
        self.too_long = True
        self._connection.terminate()


async def _take(
    connection: Connection, silence: _Silence, installation: Installation, houses: Sequence[str], file: IO[bytes]
) -> BackupHeading:
    await connection.execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {SETTINGS}")
    heads = await _heads(connection, houses)
    if missing := sorted(set(houses) - {row["house"] for row in heads}):
        raise BackupError(f"This installation has no house {missing[0]!r}. `bryony houses list` names them.")
    if not heads:
        raise BackupError("This database has no house in it. Check --data and --database-url.")
    checkpoints = _checkpoints(installation, heads)
    revision = await connection.fetchval("SELECT version_num FROM alembic_version")
    heading = BackupHeading(FORMAT, revision, clock.now(), installation.fingerprint.hex(), checkpoints)
    writer = BackupWriter(file, installation.backup_key)

    async def write(rows: bytes) -> None:
        silence.stop()  # A slow disk or pipe is not the database's silence.
        await asyncio.to_thread(writer.write, rows)
        silence.restart()

    writer.begin(heading)
    for table in await house_tables(connection):
        writer.begin(table)
        silence.restart()
        await connection.copy_from_query(
            f"SELECT {quoted(*table.columns)} FROM {quoted(table.table)} WHERE house = ANY($1::text[])",
            list(checkpoints),
            output=write,
        )
        writer.end_rows()
    # Citus has a snapshot on each worker. After a move, the rows may be of a later moment, or not be seen at all.
    if await _heads(connection, houses) != heads:
        raise BackupError("A house was moved to another server while it was being read. Try again.")
    silence.stop()
    await asyncio.to_thread(writer.finish)
    return heading


async def _heads(connection: Connection, houses: Sequence[str]) -> list[asyncpg.Record]:
    if await connection.fetchval("SELECT to_regclass('heads') IS NULL"):
        return []
    return await connection.fetch(
        """SELECT house, salt, fingerprint, size, frontier, seal, at, xmin::text FROM heads
           WHERE size > 0 AND (house = ANY($1) OR cardinality($1::text[]) = 0) ORDER BY house""",
        houses,
    )


def _checkpoints(installation: Installation, heads: list[asyncpg.Record]) -> dict[str, str]:
    installation.require({row["fingerprint"] for row in heads})
    checkpoints = {}
    for row in heads:
        name, head = row["house"], head_of(row)
        keys = installation.keys(name, row["salt"])
        try:
            check_seal(keys.seal, name, head)
        except LogDamaged:
            raise BackupError(
                f"The seal on the log of {name} is wrong, so no checkpoint can be signed for it. "
                "Keep the evidence with pg_dump, and back up the other houses by name."
            ) from None
        checkpoints[name] = Signer.of_house(name, keys.signing).checkpoint(head.tree)
    return checkpoints
