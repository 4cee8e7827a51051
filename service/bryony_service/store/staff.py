"""What stays out of the log about staff: their names, invitations, passwords and one-time codes."""

import secrets
from hashlib import blake2b

import msgspec
import structlog
from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from msgspec import Struct

from bryony_service.base.names import name_key
from bryony_service.postgres.database import Connection

log = structlog.get_logger()

_NONCE_BYTES = 12


class Secrets(Struct, frozen=True):
    password_hash: str
    code_secret: str | None = None


async def staff_named(connection: Connection, house: str, name: str) -> dict[str, str]:
    """Each one's name as it is written, by id. Leavers are among them."""
    rows = await connection.fetch(
        "SELECT subject, text FROM notes WHERE house = $1 AND subject > 'stf_' AND subject < 'stf`'", house
    )
    wanted = name_key(name)
    return {id: written for id, written in rows if name_key(written) == wanted}


def invitation(key: bytes, staff: str, since: int, until: str) -> str:
    """It is stored nowhere: the house works it out again from the member of staff's record."""
    proof = blake2b(f"{staff} {since} {until}".encode(), key=key, person=b"bryony/1/invite", digest_size=16)
    return f"{staff}.{proof.hexdigest()}"


def _cipher(key: bytes) -> AESGCM:
    return AESGCM(blake2b(key=key, person=b"bryony/1/staff", digest_size=32).digest())


async def write_secrets(connection: Connection, house: str, key: bytes, staff: str, since: int, held: Secrets) -> None:
    """Encrypted, and bound to the event that set them.

    So whoever reads the database has no hash to guess at, and whoever writes it can neither set a password, nor move one
    to another person, nor bring an old one back.
    """
    nonce = secrets.token_bytes(_NONCE_BYTES)
    await connection.execute(
        """INSERT INTO passwords (house, staff, sealed) VALUES ($1, $2, $3)
           ON CONFLICT (house, staff) DO UPDATE SET sealed = excluded.sealed""",
        house,
        staff,
        nonce + _cipher(key).encrypt(nonce, msgspec.json.encode(held), f"{staff} {since}".encode()),
    )


async def read_secrets(connection: Connection, house: str, key: bytes, staff: str, since: int) -> Secrets | None:
    sealed = await connection.fetchval("SELECT sealed FROM passwords WHERE house = $1 AND staff = $2", house, staff)
    if sealed is None:
        return None
    try:
        opened = _cipher(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], f"{staff} {since}".encode())
    except (InvalidTag, ValueError):
        log.error("a changed credential was refused", house=house, staff=staff)
        return None
    return msgspec.json.decode(opened, type=Secrets)


async def forget_secrets(connection: Connection, house: str, staff: str) -> None:
    await connection.execute("DELETE FROM passwords WHERE house = $1 AND staff = $2", house, staff)


async def end_session(connection: Connection, house: str, session: str, until: str) -> None:
    """One that was begun with a token, which outlives it. It is remembered for as long as its cookie could last."""
    await connection.execute(
        "INSERT INTO ended_sessions (house, session, until) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
        *(house, session, until),
    )


async def has_ended(connection: Connection, house: str, session: str) -> bool:
    return bool(
        await connection.fetchval("SELECT true FROM ended_sessions WHERE house = $1 AND session = $2", house, session)
    )
