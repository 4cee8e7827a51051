"""All that touches a house's books on this node.

One task takes the orders that are waiting, commits them together, and only then answers them. While it waits for the
database, `submit` decides the next orders at once. Reads wait their turn until the books hold nothing uncommitted, so
nobody ever sees what is not yet durable.
"""

import asyncio
import secrets
import time
from collections import deque
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, TypeVar

import structlog

from bryony_domain.core.books import Books, Missing
from bryony_domain.tables.draws import KeyedChance
from bryony_service.base import clock, metrics
from bryony_service.base.answers import Answer
from bryony_service.base.codes import OVERLOADED, SHUTTING_DOWN
from bryony_service.base.cosignatures import ED25519
from bryony_service.base.ids import new_id
from bryony_service.base.installation import HouseKeys
from bryony_service.postgres.database import Connection, Database, is_outage, outage, transaction
from bryony_service.store.head import Head, LogDamaged, lock_head, read_head
from bryony_service.store.last_head import LastHead
from bryony_service.writer.batch import Batch
from bryony_service.writer.cache import Cache, Overtaken
from bryony_service.writer.commit import LONG_COMMIT, Commit
from bryony_service.writer.feed import Feed
from bryony_service.writer.orders import Order
from bryony_service.writer.timers import Timers

QUEUE_LIMIT = 10_000
READS_LIMIT = 30_000
"""Apart from the orders' limit, since one command can set every open stream reading at once."""
BATCH_LIMIT = 1_000
SMALLEST_HALF = 12
"""Fewer commands than this are not worth a commit of their own."""
LOOK_SECONDS = 0.005
"""Reads give way to commands after this long."""
EARLY_SECONDS = 0.1
"""A batch's events share the time at which it was begun. One that was begun longer ago than this is decided again."""
TURNS_A_CONNECTION = 16
"""A busy house gives its connection back after this many batches, so that other houses get their turn."""
WARY_BATCHES = 20
"""After it has been overtaken, a writer takes the lock for this many batches before it chances doing without."""

log = structlog.get_logger()

T = TypeVar("T")
_Read = tuple[Callable[[Books], Any], asyncio.Future[Any]]


class Writer:
    def __init__(self, database: Database, house: str, keys: HouseKeys, not_before: str) -> None:
        self._database = database
        self._house = house
        self._chance = KeyedChance(keys.seed, lambda: (new_id("rnd"), secrets.token_hex(16)), ED25519)
        self.feed = Feed()
        self.timers = Timers(not_before)
        self.last_head = LastHead(house, keys.seal)
        self._cache = Cache(house, keys.seal, self.last_head, self.feed, self.timers.note)
        self._orders: deque[Order] = deque()
        self._reads: list[_Read] = []
        self._stale = False
        """The head must be read again before the next reads are answered."""
        self._wary = 0
        self._early: Batch | None = None
        """The first of the orders that wait, decided while the database was busy with the commit before theirs."""
        self._deciding_early = False
        self._task: asyncio.Task[None] | None = None
        self._alarm: tuple[str, asyncio.TimerHandle] | None = None
        self._closed = False
        self._damaged: LogDamaged | None = None
        self.upgrades = False
        """Whether it raises the house to this release's versions. A tool must not: an older release may be serving."""
        self.on_commit: Callable[[], None] = lambda: None
        self.last_used = time.monotonic()

    @property
    def size(self) -> int:
        """The length of the log, as far as this node knows."""
        return self._cache.longest

    @property
    def damaged(self) -> bool:
        return self._damaged is not None

    @property
    def waiting(self) -> int:
        return len(self._orders) + len(self._reads)

    def submit(self, order: Order) -> asyncio.Future[Answer[Any]]:
        """A refusal by the rules is an answer like any other. All else that goes wrong is raised."""
        self._admit(len(self._orders), QUEUE_LIMIT)
        self._orders.append(order)
        self._start()
        self._decide_early()
        return order.answered

    def submit_together(self, orders: Sequence[Order], atomic: bool) -> None:
        """For one commit, so that no failure lets a later order act before an earlier one. None has a `before` or `after`."""
        self._admit(len(self._orders) + len(orders) - 1, QUEUE_LIMIT)
        for followers, order in enumerate(reversed(orders)):
            order.followers, order.atomic = followers, atomic
        self._orders += orders
        self._start()
        self._decide_early()

    def read(self, look: Callable[[Books], T], fresh: bool = True) -> asyncio.Future[T]:
        """Look at the books. If `fresh`, they reflect every write answered so far, on any node.

        `look` starts again whenever the books lack something, and must not keep them.
        """
        self._admit(len(self._reads), READS_LIMIT)
        seen: asyncio.Future[T] = asyncio.Future()
        self._reads.append((look, seen))
        self._stale |= fresh
        self._start()
        return seen

    def head(self) -> asyncio.Future[Head]:
        """The committed head, whose seal has been checked."""
        return self.read(lambda _: self.loaded_head())

    def nudge(self) -> None:
        """Another node has written, or a deadline has passed."""
        if not self._closed and not self._damaged:
            self._stale = True
            self._start()

    def stop(self, damage: LogDamaged) -> None:
        """Refuse everything, until the node is started again."""
        log.error("house stopped", house=self._house, why=damage.detail)
        self._damaged = damage
        self.feed.end()

    def resume_clocks(self, not_before: str) -> None:
        self.timers.not_before = not_before
        self.timers.note_all(self._cache.books)

    def rest(self) -> None:
        """Give back the memory of a house that nobody is using, and leave its deadlines to the node's poll."""
        if self._task is None and self._cache.head is not None:
            self._cache.drop()
            self._set_alarm(None)

    async def close(self) -> None:
        """Finish all that was accepted, and take no more."""
        self._closed = True
        if self._task:
            await self._task
        self._set_alarm(None)

    def _admit(self, waiting: int, limit: int) -> None:
        if self._damaged:
            raise self._damaged.with_traceback(None)
        if self._closed:
            raise SHUTTING_DOWN("This node is stopping. Send the same request again.")
        if waiting >= limit:
            raise OVERLOADED(f"{limit} requests are waiting for this house. Try again shortly.", limit=limit)

    def _start(self) -> None:
        if self._task is None:
            self._task = asyncio.create_task(self._drain())

    def _decide_early(self) -> None:
        """They stay in the queue, so that giving up the early batch is only a matter of undoing it."""
        batch, waiting = self._early, min(len(self._orders), BATCH_LIMIT)
        while self._deciding_early and batch and len(batch.answers) < waiting:
            self._deciding_early = batch.decide_early(self._orders[len(batch.answers)])

    async def _drain(self) -> None:
        while self._orders or self._reads or self._stale:
            # If all went at once, this process would only wait for the database, and then the database for it.
            half = max(len(self._orders) // 2, SMALLEST_HALF)
            await self._serve(*self._take(min(half, BATCH_LIMIT)), turns=TURNS_A_CONNECTION)
            await asyncio.sleep(0)
        self.last_used = time.monotonic()
        self._task = None

    def _take(self, at_most: int = BATCH_LIMIT) -> tuple[list[Order], list[_Read], bool]:
        reads, self._reads = self._reads, []
        stale, self._stale = self._stale, False
        return self._next_batch(at_most), reads, stale

    def _next_batch(self, at_most: int) -> list[Order]:
        """An order with a `before` makes a batch of its own."""
        orders = self._orders
        if orders and orders[0].before:
            return [orders.popleft()]
        batch: list[Order] = []
        while orders and not orders[0].before and (len(batch) < at_most or batch[-1].followers):
            batch.append(orders.popleft())
        return batch

    async def _serve(
        self, orders: Sequence[Order], reads: list[_Read], stale: bool, again: bool = True, turns: int = 1
    ) -> None:
        """Answer these, and up to `turns` batches in all on the same connection. An outage may be tried `again`, once."""
        if self._damaged:
            _fail(orders, reads, self._damaged)
            return
        if not orders and not stale and self._cache.head:
            reads = self._look_in_memory(reads)
            if not reads:
                return
        try:
            async with self._database.writing() as connection:
                await self._turn(connection, orders, reads, last=turns == 1)
                # With no pause between, so that the database works on one batch while the last one's answers go out.
                while self._orders and (turns := turns - 1):
                    orders, reads, _ = self._take()
                    await self._turn(connection, orders, reads, last=turns == 1)
            self._set_alarm(self.timers.earliest)
        except Exception as error:
            # Whatever happened, and even if the commit went through, the database knows and the cache does not.
            self._cache.drop()
            self._early = None
            await self._recover(error, [order for order in orders if not order.answered.done()], reads, again)

    async def _turn(self, connection: Connection, orders: Sequence[Order], reads: list[_Read], last: bool) -> None:
        if not orders:
            await self._cache.catch_up(connection, await read_head(connection, self._house))
        if orders or self._timer_is_due():
            # Reads must find the books at the head, and so must whoever next takes a connection.
            await self._commit(connection, orders, decide_early=not reads and not last)
        for read in self._look_in_memory(reads):
            while missing := self._look(read):
                await self._cache.fetch(connection, missing, may_move=True)
            self._cache.trim()

    async def _recover(self, error: Exception, orders: list[Order], reads: list[_Read], again: bool) -> None:
        if isinstance(error, LogDamaged):
            self.stop(error)
        elif is_outage(error):
            log.warning("database unavailable", house=self._house, error=type(error).__name__)
            if again and not isinstance(error, TimeoutError) and all(order.key for order in orders):
                # The keys tell what became of the commit.
                await self._serve(orders, reads, stale=True, again=False)
                return
            error = outage()
        else:
            log.error("batch failed", house=self._house, exc_info=error)
            queue = iter(orders)
            requests = [[order, *islice(queue, order.followers)] for order in queue]
            if len(requests) + bool(reads) > 1:
                # One bad request must not fail the others.
                for request in requests:
                    await self._serve(request, [], stale=True)
                await self._serve([], reads, stale=True)
                return
            metrics.COMMANDS.labels("failed").inc(len(orders))
        _fail(orders, reads, error)

    def _look_in_memory(self, reads: list[_Read]) -> list[_Read]:
        """Answer the reads that need nothing fetched, and give back those that do. The rest wait for the next commit."""
        until, lacking = time.perf_counter() + LOOK_SECONDS, []
        for number, read in enumerate(reads, 1):
            if self._look(read):
                lacking.append(read)
            if time.perf_counter() > until and number < len(reads):
                self._reads[:0] = reads[number:]
                del reads[number:]
                break
        return lacking

    def _look(self, read: _Read) -> Missing | None:
        """Answer a read, or give what the books lack for it."""
        look, seen = read
        if not seen.done():
            try:
                seen.set_result(look(self._cache.books))
            except Missing as missing:
                return missing
            except Exception as error:
                seen.set_exception(error)
        return None

    async def _commit(self, connection: Connection, orders: Sequence[Order], decide_early: bool) -> None:
        started = time.perf_counter()
        attempt, early, self._early = None, self._early, None
        unlocked = self._cache.is_latest and not any(order.before or order.after for order in orders)
        if early and (not unlocked or self._timer_is_due() or -clock.seconds_until(early.commit.at) > EARLY_SECONDS):
            self._undo(early)
            early = None
        if self._wary:
            self._wary -= 1
        elif unlocked:
            attempt = await self._without_the_lock(early or self._begin(connection), orders, decide_early)
        batch, head = attempt or await self._under_the_lock(connection, orders)
        metrics.EVENTS.inc(head.size - batch.commit.head.size)
        self._advance(head, batch)
        for order, answer in batch.answers:
            if order.answered.done():
                continue
            if isinstance(answer, Exception):
                order.answered.set_exception(answer)
            else:
                order.answered.set_result(answer)
        self.feed.publish(batch.snapshots)
        self.on_commit()
        for outcome, count in batch.outcomes.items():
            metrics.COMMANDS.labels(outcome).inc(count)
        metrics.BATCHES.observe(len(orders))
        metrics.COMMITS.observe(time.perf_counter() - started)

    def _advance(self, head: Head, batch: Batch) -> None:
        if self._early and self._early.answers:
            self._cache.reach(head, batch.commit.live_sums)
            self._early.mark, self._early.commit.head = self._cache.books.rule_off_until(self._early.mark), head
        else:
            self._cache.advance(head, batch.commit.live_sums)
            self._early = None

    async def _without_the_lock(
        self, batch: Batch, orders: Sequence[Order], decide_early: bool
    ) -> tuple[Batch, Head] | None:
        try:
            return await self._attempt(batch, orders, decide_early)
        except Overtaken:
            self._undo(batch)
            self._early, self._wary = None, WARY_BATCHES
            metrics.OVERTAKEN.inc()
            return None

    def _undo(self, batch: Batch) -> None:
        books = self._cache.books
        changed = books.changed()
        books.undo(batch.mark)
        self.timers.note(books, changed)

    async def _under_the_lock(self, connection: Connection, orders: Sequence[Order]) -> tuple[Batch, Head]:
        async with transaction(connection):
            await self._cache.catch_up(connection, await lock_head(connection, self._house))
            return await self._attempt(self._begin(connection, locked=True), orders, decide_early=False)

    def _begin(self, connection: Connection, locked: bool = False) -> Batch:
        commit = Commit(self._house, self.loaded_head(), at=max(clock.now(), self._cache.books.at))
        return Batch(connection, self._cache, self.feed, self._chance, commit, locked)

    async def _attempt(self, batch: Batch, orders: Sequence[Order], decide_early: bool) -> tuple[Batch, Head]:
        commit, connection, books = batch.commit, batch.connection, self._cache.books
        if not batch.answers:
            await batch.time_out(self.timers)
            if self.upgrades:
                await batch.upgrade()
        await batch.decide(orders)
        if commit.empty:
            if not batch.locked and await read_head(connection, self._house) != commit.head:
                raise Overtaken
            return batch, commit.head
        changed = books.changed()
        self.timers.note(books, changed)
        # A long commit is prepared in a thread, which must have the books to itself.
        if decide_early and books.position - commit.head.size <= LONG_COMMIT:
            self._early, self._deciding_early = self._begin(connection), True
        try:
            return batch, await commit.write(connection, self._cache, changed, self.timers.earliest)
        finally:
            self._deciding_early = False

    def loaded_head(self) -> Head:
        """The head that the books stand at, for a look that needs both."""
        assert self._cache.head is not None
        return self._cache.head

    def _timer_is_due(self) -> bool:
        due = self.timers.earliest
        return due is not None and due <= max(clock.now(), self._cache.books.at)

    def _set_alarm(self, due: str | None) -> None:
        if self._alarm:
            if self._alarm[0] == due:
                return
            self._alarm[1].cancel()
        self._alarm = None
        if due is not None and not self._closed:
            seconds = 0 if self._timer_is_due() else max(clock.seconds_until(due), 0.001)
            self._alarm = due, asyncio.get_running_loop().call_later(seconds, self._ring)

    def _ring(self) -> None:
        self._alarm = None
        self.nudge()


def _fail(orders: Sequence[Order], reads: list[_Read], error: Exception) -> None:
    for future in (*(order.answered for order in orders), *(seen for _, seen in reads)):
        if not future.done():
            future.set_exception(error)
