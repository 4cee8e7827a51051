"""Tokens' secrets. Only a keyed hash is stored, so neither reading nor writing the database yields a token."""

import secrets
from collections.abc import Sequence
from hashlib import blake2b

from bryony_domain.core.events import Event, Fact
from bryony_service.base.ids import new_id
from bryony_service.postgres.database import Connection, Database
from bryony_service.store.texts import write_note


def digest(key: bytes, secret: bytes) -> bytes:
    return blake2b(secret, key=key, digest_size=32).digest()


class NewToken:
    """A token's id and secret. `store` is the `after` of the order that issues it."""

    def __init__(
        self, house: str, key: bytes, name: str | None, player: str | None = None, id: str | None = None
    ) -> None:
        self.id = id or new_id("tok")
        self.secret = "bry_" + secrets.token_urlsafe(32)
        self._house, self._key, self._name, self._player = house, key, name, player

    async def store(self, connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await connection.execute(
            "INSERT INTO credentials (house, digest, token) VALUES ($1, $2, $3)",
            self._house,
            digest(self._key, self.secret.encode()),
            self.id,
        )
        if self._name is not None:
            await write_note(connection, self._house, self.id, self._player, self._name)

    async def is_stored(self, database: Database) -> bool:
        """For an order that was answered from memory: a commit whose fate was unknown may have been this one's."""
        async with database.reading() as connection:
            return await token_with(connection, self._house, digest(self._key, self.secret.encode())) is not None


async def token_with(connection: Connection, house: str, digest: bytes) -> str | None:
    token: str | None = await connection.fetchval(
        "SELECT token FROM credentials WHERE house = $1 AND digest = $2", house, digest
    )
    return token
