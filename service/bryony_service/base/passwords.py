"""Hashing passwords, away from the event loop, and checking one-time codes."""

import asyncio
import unicodedata
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timedelta

import pyotp
from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from bryony_service.base.codes import TOO_MANY_SIGN_INS

HASHING_LIMIT = 32
"""Passwords that wait to be hashed, from browsers that the house does not know."""

_hasher = PasswordHasher()
# Each hash takes 64 MiB and a core, which the tables need too.
_thread = ThreadPoolExecutor(1, "passwords")
_waiting: set[object] = set()


@contextmanager
def place_in_queue(known: bool) -> Iterator[None]:
    """A `known` browser always gets one, so that strangers cannot crowd the staff out."""
    if len(_waiting) >= HASHING_LIMIT and not known:
        raise TOO_MANY_SIGN_INS("Too many people are signing in at once. Try again in a moment.", limit=HASHING_LIMIT)
    _waiting.add(place := object())
    try:
        yield
    finally:
        _waiting.remove(place)


async def hash_password(password: str) -> str:
    return await asyncio.wrap_future(_thread.submit(_hasher.hash, _as_meant(password)))


async def is_password(hashed: str | None, password: str) -> bool:
    """With no hash it takes as long to say no, so that the time does not tell who works here."""
    if hashed is None:
        await hash_password(password)
        return False
    try:
        return await asyncio.wrap_future(_thread.submit(_hasher.verify, hashed, _as_meant(password)))
    except VerifyMismatchError:
        return False


def _as_meant(password: str) -> str:
    """Keyboards differ in how they send a letter with an accent."""
    return unicodedata.normalize("NFKC", password)


def step_of(secret: str, code: str, at: str) -> int | None:
    """The period whose one-time code this is. The one before and the one after count too, since clocks differ."""
    codes, now = pyotp.TOTP(secret), datetime.fromisoformat(at)
    times = (now + timedelta(seconds=periods * codes.interval) for periods in (1, 0, -1))
    return next((codes.timecode(time) for time in times if codes.verify("".join(code.split()), for_time=time)), None)
