"""Stream tickets, for a browser's EventSource, which can send no header.

A ticket stands for its token at one stream, for one viewer, for a minute: an address in a proxy's log soon opens
nothing. It is signed and stored nowhere, so every node honours it.
"""

import re
from datetime import UTC, datetime
from hashlib import blake2b
from hmac import compare_digest
from urllib.parse import parse_qsl

from bryony_domain.core.times import stamp
from bryony_domain.house import tokens
from bryony_domain.house.roles import Actor
from bryony_domain.ledger.codes import UNAUTHORIZED
from bryony_service.base import clock
from bryony_service.base.codes import BAD_TICKET, TICKET_EXPIRED
from bryony_service.node.house import House
from bryony_service.web.api.reading import MAX_QUERY

SECONDS = 60

_read = re.compile(r"(tok_\w{1,60})\.(\d{1,11})\.([0-9a-f]{40})", re.ASCII).fullmatch


def issue(house: House, token: str, path: str, viewer: str | None) -> tuple[str, str]:
    """A ticket, and when it expires."""
    expires = int(_now()) + SECONDS
    signature = _sign(house, token, expires, path, viewer)
    return f"{token}.{expires}.{signature}", stamp(datetime.fromtimestamp(expires, UTC))


async def holder(house: House, path: str, query: bytes) -> Actor:
    """Whose ticket is in this query."""
    given = dict(parse_qsl(query[:MAX_QUERY].decode(errors="replace")))
    if "ticket" not in given:
        raise UNAUTHORIZED("Send `Authorization: Bearer TOKEN`, or a `ticket` from /stream-ticket.")
    parts = _read(given["ticket"])
    if not parts or not compare_digest(parts[3], _sign(house, parts[1], int(parts[2]), path, given.get("as"))):
        raise BAD_TICKET("A ticket opens only the stream, and the `as`, that it was asked for.")
    if _now() >= int(parts[2]):
        raise TICKET_EXPIRED(f"A ticket lasts {SECONDS} seconds. Get another, and resume with `after`.")
    return await house.writer.read(lambda books: tokens.actor(books, parts[1]))


def _now() -> float:
    return datetime.fromisoformat(clock.now()).timestamp()


def _sign(house: House, token: str, expires: int, path: str, viewer: str | None) -> str:
    # `person` keeps this apart from the digests of tokens' secrets, which are made with the same key.
    signed = repr((token, expires, path, viewer)).encode()
    return blake2b(signed, key=house.keys.token, person=b"stream-ticket", digest_size=20).hexdigest()
