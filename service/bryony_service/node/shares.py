"""Each caller's share of a node, so that none can take it from the rest.

Staff and clients are trusted to be busy, and only their reads under way are bounded. A guest's token is on a stranger's
phone: its requests are rate-limited, and its reads get a part of the node's time and memory.
"""

import asyncio
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic

from bryony_domain.audit.significant import CHANGES
from bryony_domain.house.limits import LimitsSet, SelfExcluded
from bryony_domain.ledger.refusals import Rejection
from bryony_service.base import clock
from bryony_service.base.answers import TooMany, Unavailable

TOO_MANY_COMMANDS = TooMany.declare("too_many_commands", "A guest has sent too many commands of one kind today.")

READS_AT_ONCE = 16
LONG_REPLIES = 64
GUEST_LONG_REPLIES = 3
GUEST_REQUESTS_A_SECOND = 100
GUEST_BURST = 200
GUEST_PERCENT = 20
GUEST_BURST_SECONDS = 1
GUEST_UNSENT_BYTES = 8 << 20
GUEST_CHANGES_A_DAY = 20
GUEST_COMMANDS_A_DAY = 2_000

_STILL_TAKEN = {
    LimitsSet.event_type: "You can still lower a limit by a tenth or more, and staff can lower it by less.",
    SelfExcluded.event_type: "Your exclusion stands, and you can still make it longer by a tenth or more.",
}
_SENT_A_SECOND = 200e6
"""The bytes whose copying counts as a second of a node's time."""


class Bucket:
    """A token bucket that can be overdrawn, since what a read costs is known only afterwards."""

    def __init__(self, a_second: float, burst: float) -> None:
        self._a_second = a_second
        self._seconds_to_fill = burst / a_second
        self._full_at = 0.0

    def take(self, amount: float) -> None:
        self._full_at = max(self._full_at, monotonic()) + amount / self._a_second

    @property
    def wait(self) -> float:
        """The seconds until it is no longer overdrawn."""
        return self._full_at - self._seconds_to_fill - monotonic()


@dataclass(slots=True)
class ReadTurn:
    """One read."""

    waited: float = 0
    """The seconds that it spent behind other people's commits, which are not held against it."""


class Share:
    """That of a member of staff, of a client, or of all who have no token."""

    def __init__(self, reads: int = READS_AT_ONCE, long_replies: int = LONG_REPLIES) -> None:
        self._reads = asyncio.Semaphore(reads)
        self.long_replies = asyncio.Semaphore(long_replies)
        """For replies that hold memory for as long as their reader takes."""

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[ReadTurn]:
        async with self._reads:
            yield ReadTurn()

    async def metered(self, chunks: AsyncGenerator[bytes, None]) -> AsyncGenerator[bytes, None]:
        """A long reply, of which each chunk is made in a turn of its own."""
        async with aclosing(chunks), self.long_replies:
            while True:
                async with self.turn():
                    chunk = await anext(chunks, None)
                if chunk is None:
                    return
                yield chunk


class GuestShare(Share):
    """That of all of one player's tokens."""

    def __init__(self) -> None:
        super().__init__(1, GUEST_LONG_REPLIES)
        self._requests = Bucket(GUEST_REQUESTS_A_SECOND, GUEST_BURST)
        self._time = Bucket(GUEST_PERCENT / 100, GUEST_BURST_SECONDS)
        self._unsent = 0
        self._sent = asyncio.Event()
        self._date = ""
        self._commands: Counter[str] = Counter()

    async def admit(self, requests: int = 1) -> None:
        """Wait until another request is due. Refusing it would only bring the next one sooner."""
        sending_for.set(self)
        self._requests.take(requests)
        if (wait := self._requests.wait) > 0:
            await asyncio.sleep(wait)

    def refund(self) -> None:
        """For a request that moved coin, as a bet does. The rules bound those."""
        self._requests.take(-1)

    def charge(self, requests: int) -> None:
        """For commands that may have been refunded, and were then undone."""
        self._requests.take(requests)

    def count(self, kind: str) -> None:
        """One more command that no round bounds, and that will be stored. No kind uses up another's allowance."""
        if (date := clock.now()[:10]) != self._date:
            self._date, self._commands = date, Counter()
        most = GUEST_CHANGES_A_DAY if kind in CHANGES else GUEST_COMMANDS_A_DAY
        if self._commands[kind] >= most:
            advice = _STILL_TAKEN.get(kind, "Ask a member of staff, or try tomorrow.")
            raise TOO_MANY_COMMANDS(f"You have done this {most:,} times today. {advice}", limit=most)
        self._commands[kind] += 1

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[ReadTurn]:
        async with self._reads:
            if (wait := self._time.wait) > 0:
                await asyncio.sleep(wait)
            while self._unsent > GUEST_UNSENT_BYTES:
                self._sent.clear()
                await self._sent.wait()
            # By the clock on the wall, so that what the database and threads do for it counts too.
            started, turn = monotonic(), ReadTurn()
            try:
                yield turn
            except Rejection as rejection:
                if isinstance(rejection, Unavailable):
                    started = monotonic()
                raise
            finally:
                self._time.take(max(monotonic() - started - turn.waited, 0))

    @contextmanager
    def sending(self, size: int) -> Iterator[None]:
        self._time.take(size / _SENT_A_SECOND)
        self._unsent += size
        try:
            yield
        finally:
            self._unsent -= size
            self._sent.set()


sending_for: ContextVar[GuestShare | None] = ContextVar("sending_for", default=None)
"""The guest whose request this task serves, if it is a guest's."""
