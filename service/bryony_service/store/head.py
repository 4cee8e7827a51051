"""A house's head: how long its log is, the frontier of its tree, and the seal that says the house built it."""

import hmac
from typing import NamedTuple

import asyncpg

from bryony_domain.audit.merkle import HASH_BYTES, Frontier, TreeHead
from bryony_service.base.answers import Unavailable
from bryony_service.base.codes import LOG_DAMAGED
from bryony_service.postgres.database import Connection


class Head(NamedTuple):
    size: int
    frontier: bytes
    seal: bytes
    """A keyed hash of all the rest, followed by `live`."""
    at: str

    @property
    def live(self) -> bytes:
        """The digest of the live rounds' events. It is empty in a head that 0.1.0 wrote, whose house has no sealed rows."""
        return self.seal[HASH_BYTES:]

    @property
    def tree(self) -> TreeHead:
        return TreeHead(self.size, Frontier(self.size, self.frontier).root())


class LogDamaged(Unavailable):
    """The stored log is not one that this house built. Nothing is added to it, and nothing signed."""

    def __init__(self, why: str) -> None:
        super().__init__(LOG_DAMAGED.name, f"The house has stopped, because {why}. Its operator must look into it.")


def sealed(key: bytes, house: str, size: int, frontier: bytes, at: str, live: bytes) -> Head:
    covered = f"{house} {size} {live.hex()} {frontier.hex()} {at}".encode()
    if not live:
        covered = f"{house}\n{size}\n".encode() + frontier
    return Head(size, frontier, hmac.digest(key, covered, "sha256") + live, at)


def check_seal(key: bytes, house: str, head: Head) -> None:
    if not hmac.compare_digest(head.seal, sealed(key, house, head.size, head.frontier, head.at, head.live).seal):
        raise LogDamaged("the seal on its log is wrong")


def head_of(row: asyncpg.Record | None) -> Head:
    if row is None:
        raise LogDamaged("its head is missing from the database")
    return Head(row["size"], row["frontier"], row["seal"], row["at"])


async def read_head(connection: Connection, house: str) -> Head:
    return head_of(await connection.fetchrow("SELECT size, frontier, seal, at FROM heads WHERE house = $1", house))


async def lock_head(connection: Connection, house: str) -> Head:
    # Citus holds a shard in place for a write, but would move it from under SELECT FOR UPDATE and leave the lock behind.
    row = await connection.fetchrow(
        "UPDATE heads SET size = size WHERE house = $1 RETURNING size, frontier, seal, at", house
    )
    return head_of(row)


async def houses_with_events(connection: Connection) -> list[str]:
    return [row[0] for row in await connection.fetch("SELECT house FROM heads WHERE size > 0 ORDER BY house")]
