"""Tokens' secrets. Only a keyed hash is stored, so neither reading nor writing the database yields a token."""

import secrets
from base64 import urlsafe_b64encode
from collections.abc import Mapping, Sequence
from hashlib import blake2b

import structlog

from bryony_domain.core.events import Event, Fact
from bryony_service.base.ids import new_id
from bryony_service.postgres.database import Connection, Database
from bryony_service.store.seals import credential_seal
from bryony_service.store.texts import write_note

log = structlog.get_logger()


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

    def derive_from(self, seed: str) -> None:
        """Take a secret that the house can work out again, but only from `seed`."""
        derived = blake2b(f"{self.id} {seed}".encode(), key=self._key, person=b"bryony/1/token", digest_size=32)
        self.secret = "bry_" + urlsafe_b64encode(derived.digest()).decode().rstrip("=")

    async def store(self, connection: Connection, _: Sequence[Event[Fact]]) -> None:
        await store_credentials(connection, self._house, self._key, {digest(self._key, self.secret.encode()): self.id})
        if self._name is not None:
            await write_note(connection, self._house, self.id, self._player, self._name)

    async def is_stored(self, database: Database) -> bool:
        """For an order that was answered from memory: a commit whose fate was unknown may have been this one's."""
        async with database.reading() as connection:
            return (
                await token_with(connection, self._house, self._key, digest(self._key, self.secret.encode()))
                is not None
            )


async def store_credentials(connection: Connection, house: str, key: bytes, tokens: Mapping[bytes, str]) -> None:
    """`tokens` is by the digest of each one's secret."""
    await connection.execute(
        """INSERT INTO credentials (house, digest, token, seal)
           SELECT house, new.* FROM heads, unnest($2::bytea[], $3::text[], $4::bigint[]) new WHERE house = $1""",
        house,
        list(tokens),
        list(tokens.values()),
        [credential_seal(key, *row) for row in tokens.items()],
    )


async def tokens_with(connection: Connection, house: str, key: bytes, digests: Sequence[bytes]) -> dict[bytes, str]:
    """A row that has been made to name another token names none."""
    found = {}
    for hashed, token, seal in await connection.fetch(
        "SELECT digest, token, seal FROM credentials WHERE house = $1 AND digest = ANY($2::bytea[])", house, digests
    ):
        if seal == credential_seal(key, hashed, token):
            found[hashed] = token
        else:
            log.error("a changed credential was refused", house=house, token_id=token)
    return found


async def token_with(connection: Connection, house: str, key: bytes, digest: bytes) -> str | None:
    return (await tokens_with(connection, house, key, [digest])).get(digest)
