"""Deleting what was to be kept only for a while."""

from bryony_service.postgres.database import Connection
from bryony_service.store.register import release_refs


async def forget_expired(connection: Connection, at: str) -> None:
    for table in ("retained", "guesses", "ended_sessions"):
        await connection.execute(f"DELETE FROM {table} WHERE until <= $1", at)
    for (house,) in await connection.fetch("SELECT DISTINCT house FROM held_refs"):
        await release_refs(connection, house, at)
