"""Long work on the core that also takes bets."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from time import perf_counter
from typing import TypeVar

TURN_SECONDS = 0.002
"""What all long work together may take of one turn of the event loop, so that many reports delay a bet no more than one."""

T = TypeVar("T")

_waiting = 0


async def paced(items: Iterable[T]) -> AsyncIterator[T]:
    """The items, with a turn for everything else whenever the work on them has used up its share."""
    global _waiting
    until = perf_counter() + TURN_SECONDS / (_waiting + 1)
    for item in items:
        yield item
        if perf_counter() > until:
            _waiting += 1
            try:
                await asyncio.sleep(0)
            finally:
                _waiting -= 1
            until = perf_counter() + TURN_SECONDS / (_waiting + 1)
