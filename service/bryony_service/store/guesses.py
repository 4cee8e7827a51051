"""Slowing down wrong guesses, on every node alike. Each guesser waits for their own mistakes, and nobody else's."""

import math
from hashlib import blake2b

from bryony_domain.core.times import later
from bryony_service.base import clock
from bryony_service.base.codes import TOO_MANY_GUESSES
from bryony_service.postgres.database import Database

_WAITS = (0, 0, 0, 0, 5, 10, 20, 40, 80, 160, 300, 900)
"""In seconds, after each wrong guess. The last holds for all that follow."""
_REMEMBERED_SECONDS = 24 * 3600


class Guesses:
    """Those of one guesser at one secret, which `about` names."""

    def __init__(self, database: Database, house: str, key: bytes, *about: str) -> None:
        self._database, self._house = database, house
        # Keyed, because people type passwords where their name belongs.
        self._id = blake2b(repr(about).encode(), key=key, person=b"bryony/1/guess", digest_size=16).digest()

    async def count(self) -> None:
        """A guess counts as wrong until it proves right, so that many at once gain nothing."""
        now = clock.now()
        async with self._database.reading() as connection:
            if await connection.fetchval(
                """INSERT INTO guesses (house, id, wrong, not_before, until) VALUES ($1, $2, 1, '', $3)
                   ON CONFLICT (house, id) DO UPDATE SET wrong = guesses.wrong + 1, until = excluded.until,
                       not_before = split_part($5, ',', least(guesses.wrong + 1, $6))
                   WHERE guesses.not_before <= $4 RETURNING true""",
                *(self._house, self._id, later(now, _REMEMBERED_SECONDS), now),
                # Not an array: a subscript in this SET crashes Citus 14's coordinator.
                ",".join(later(now, wait) if wait else "" for wait in _WAITS),
                len(_WAITS),
            ):
                return
            not_before = await connection.fetchval(
                "SELECT not_before FROM guesses WHERE house = $1 AND id = $2", self._house, self._id
            )
        seconds = math.ceil(clock.seconds_until(not_before or now))
        raise TOO_MANY_GUESSES(
            f"There have been too many wrong tries. Try again in {max(seconds, 1)} s.", until=not_before
        )

    async def forgive(self) -> None:
        async with self._database.reading() as connection:
            await connection.execute("DELETE FROM guesses WHERE house = $1 AND id = $2", self._house, self._id)
