"""A node's task that delivers notices: in order, at least once, and with no part in any command."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Iterator

import structlog

from bryony_service.base.answers import Unavailable
from bryony_service.node.house import House
from bryony_service.node.node import Node
from bryony_service.node.raising import raise_notices
from bryony_service.reports.notices import RAISED, Place, notices_after
from bryony_service.store import webhooks
from bryony_service.store.webhooks import Lease, WebhookRow
from bryony_service.webhooks import sending

POLL_SECONDS = 0.5
DELIVERIES_AT_ONCE = 100
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 300
_PAGE = 200
_RELEASE_SECONDS = 2

log = structlog.get_logger()


def pause_after(failures: int) -> float:
    return float(min(FIRST_PAUSE_SECONDS * 2 ** min(failures - 1, 20), LONGEST_PAUSE_SECONDS))


class Deliverer:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._under_way: set[asyncio.Task[None]] = set()
        self._raised_at: dict[str, float] = {}

    async def keep(self) -> None:
        if not self._node.webhook_origins:
            return
        self._client = await asyncio.to_thread(sending.new_client)  # It reads the trusted certificates.
        try:
            while True:
                with _logging_failures():
                    await self._start_the_due()
                await asyncio.sleep(POLL_SECONDS)
        finally:
            for task in self._under_way:
                task.cancel()
            await asyncio.gather(*self._under_way, return_exceptions=True)
            await self._client.aclose()

    async def _start_the_due(self) -> None:
        room = DELIVERIES_AT_ONCE - len(self._under_way)
        for house, id in await webhooks.find_due(self._node.database, self._node.webhook_origins, RAISED, room):
            self._under_way.add(task := asyncio.create_task(self._take_a_turn(house, id)))
            task.add_done_callback(self._under_way.discard)

    async def _take_a_turn(self, name: str, id: str) -> None:
        with _logging_failures():
            house = await self._node.house(name)
            lease, leased = Lease(house.database, name, id, secrets.token_hex(8)), time.monotonic()
            try:
                if row := await lease.take():
                    await self._deliver(house, row, lease, leased)
            except asyncio.CancelledError:
                async with asyncio.timeout(_RELEASE_SECONDS):
                    await lease.release()  # Another node need not wait for it to run out.
                raise

    async def _deliver(self, house: House, row: WebhookRow, lease: Lease, leased: float) -> None:
        if sending.origin_of(row.url) not in self._node.webhook_origins:
            await lease.fail("The operator has not listed its origin.", LONGEST_PAUSE_SECONDS)
            return
        if RAISED.intersection(row.types) and leased - self._raised_at.get(house.name, 0) >= webhooks.RAISING_SECONDS:
            self._raised_at[house.name] = leased
            await raise_notices(house)
        size = await house.writer.read(lambda books: books.position)
        notices = await house.query(notices_after, Place.of(row.after), size, row.types, _PAGE)
        secret = sending.secret_of(house.keys, row.id, row.url)
        for notice in notices:
            # An attempt must be over before the lease is, or two nodes could be sending at once.
            if time.monotonic() + sending.ANSWER_SECONDS + 1 > leased + webhooks.LEASE_SECONDS:
                await lease.release()
                return
            if why := await sending.send(self._client, row.url, secret, notice, sending.ANSWER_SECONDS):
                log.warning("webhook failed", house=house.name, webhook=row.id, failures=row.failures + 1, why=why)
                await lease.fail(why, pause_after(row.failures + 1))
                return
            leased = time.monotonic()
            if (advanced := await lease.advance(row.after, notice.id)) is None:
                await lease.release()
                return
            row = advanced
        await lease.release(row.after, size if len(notices) < _PAGE else 0)


@contextlib.contextmanager
def _logging_failures() -> Iterator[None]:
    try:
        yield
    except Unavailable:
        pass
    except Exception as error:
        log.error("webhooks failed", exc_info=error)
