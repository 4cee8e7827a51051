"""Questions that anyone may ask, such as whose token this is. However many ask at once, one query answers them all."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Lookups(Generic[K, V]):
    def __init__(self, fetch: Callable[[list[K]], Awaitable[Mapping[K, V]]]) -> None:
        self._fetch = fetch
        self._waiting: list[tuple[K, asyncio.Future[V | None]]] = []
        self._task: asyncio.Task[None] | None = None

    def find(self, key: K) -> asyncio.Future[V | None]:
        """The answer comes from a query that starts after this call, so it is never stale."""
        found: asyncio.Future[V | None] = asyncio.Future()
        self._waiting.append((key, found))
        if self._task is None:
            self._task = asyncio.create_task(self._drain())
        return found

    async def _drain(self) -> None:
        while self._waiting:
            asked, self._waiting = self._waiting, []
            try:
                values = await self._fetch(list({key for key, _ in asked}))
            except Exception as error:
                for _, found in asked:
                    if not found.done():
                        found.set_exception(error)
            else:
                for key, found in asked:
                    if not found.done():
                        found.set_result(values.get(key))
        self._task = None
