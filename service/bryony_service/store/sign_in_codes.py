"""Sign-in codes as people type them. Only a keyed hash of each is stored."""

import secrets
from collections.abc import Mapping
from hashlib import blake2b

from bryony_service.postgres.database import Connection
from bryony_service.store.credentials import store_credentials, token_with

# Crockford's base 32, which leaves out the letters that look like digits. Twelve of them hold 60 bits.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_GROUPS, _GROUP = 3, 4
_LOOKALIKES = str.maketrans("OIL", "011")


def new_code() -> str:
    return "-".join("".join(secrets.choice(_ALPHABET) for _ in range(_GROUP)) for _ in range(_GROUPS))


def _digest(key: bytes, typed: str) -> bytes:
    code = "".join(filter(str.isalnum, typed.upper().translate(_LOOKALIKES)))
    # Personalised, so that no bearer token hashes to this: a code must never pass for a token.
    return blake2b(code.encode(), key=key, person=b"sign-in code", digest_size=32).digest()


async def store_codes(connection: Connection, house: str, key: bytes, by_token: Mapping[str, str]) -> None:
    await store_credentials(connection, house, key, {_digest(key, code): token for token, code in by_token.items()})


async def token_with_code(connection: Connection, house: str, key: bytes, typed: str) -> str | None:
    return await token_with(connection, house, key, _digest(key, typed))
