"""A session is a token, sealed in a cookie that only the house can open.

So every node knows every session, and a session is worth no more than its token still is. A code or a password gives a
token that only the session holds, and that ends with it. Other sessions are listed in the database once signed out.
"""

import base64
import secrets
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Literal

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from bryony_domain.core.times import later
from bryony_domain.ledger.refusals import NotFound
from bryony_service.base import clock
from bryony_service.node.house import House
from bryony_service.node.node import Node
from bryony_service.store.staff import end_session, has_ended

# A browser may hold one session of each side, so that trying a guest's card does not sign a cashier out.
Side = Literal["staff", "guest"]
SIDES: tuple[Side, ...] = ("staff", "guest")
SESSION_SECONDS: dict[Side, int] = {"staff": 24 * 3600, "guest": 7 * 24 * 3600}
PASS_SECONDS = 3600

_NONCE_BYTES = 12


def _cipher(house: House) -> AESGCM:
    return AESGCM(blake2b(key=house.keys.token, person=b"bryony/1/console", digest_size=32).digest())


def seal(house: House, purpose: str, text: str, seconds: int) -> str:
    nonce, expires = secrets.token_bytes(_NONCE_BYTES), later(clock.now(), seconds)
    sealed = nonce + _cipher(house).encrypt(nonce, f"{expires} {text}".encode(), purpose.encode())
    return f"{house.name}.{base64.urlsafe_b64encode(sealed).decode().rstrip('=')}"


async def unseal(node: Node, purpose: str, sealed: str) -> tuple[House, str] | None:
    """The house and the text, unless this was made elsewhere, for another purpose, or too long ago."""
    name, _, encoded = sealed.partition(".")
    try:
        house, raw = await node.house(name), base64.urlsafe_b64decode(encoded + "==")
        opened = _cipher(house).decrypt(raw[:_NONCE_BYTES], raw[_NONCE_BYTES:], purpose.encode())
    except (NotFound, ValueError, InvalidTag):
        return None
    expires, _, text = opened.decode().partition(" ")
    return (house, text) if expires > clock.now() else None


@dataclass(frozen=True, slots=True)
class ConsoleSession:
    side: Side
    house: House
    token: str = field(repr=False)
    own_token: bool = False
    """Then nobody holds the token but this session, and signing out ends it."""
    csrf: str = field(repr=False, default_factory=lambda: secrets.token_urlsafe(18))

    def sealed(self) -> str:
        return seal(self.house, self.side, f"{self.csrf} {self.own_token:d} {self.token}", SESSION_SECONDS[self.side])

    @classmethod
    async def unsealed(cls, node: Node, side: Side, sealed: str) -> "ConsoleSession | None":
        if (opened := await unseal(node, side, sealed)) is None:
            return None
        csrf, own_token, token = opened[1].split(" ", 2)
        session = cls(side, house := opened[0], token, own_token == "1", csrf)
        if not session.own_token:
            async with house.database.glancing() as connection:
                if await has_ended(connection, house.name, session._id):
                    return None
        return session

    async def end(self) -> None:
        """So that a copy of its cookie is worth nothing, though its token lives on."""
        until = later(clock.now(), SESSION_SECONDS[self.side])
        await self.house.query(end_session, self._id, until)

    @property
    def _id(self) -> str:
        return blake2b(self.csrf.encode(), digest_size=16).hexdigest()


def sign_in_link(node: Node, house: House, token: str) -> str:
    """A link that signs in as `token` for an hour, and does not show it."""
    return f"{node.public_url}/console/enter?pass={seal(house, 'pass', token, PASS_SECONDS)}"
