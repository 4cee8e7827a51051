"""Deciding all the orders that were waiting, in turn, against the cached books."""

import asyncio
from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import replace
from itertools import islice
from typing import Any

import msgspec
import structlog
from msgspec import Struct

from bryony_domain.core.books import HOUSE, Missing, Record
from bryony_domain.core.events import Fact
from bryony_domain.house import tokens
from bryony_domain.house.approvals import approval_id
from bryony_domain.house.roles import OPERATOR, TIMER
from bryony_domain.house.upgrades import upgrade_due
from bryony_domain.ledger.refusals import Refusal, Rejection, Unauthorized
from bryony_domain.tables.draws import Chance
from bryony_service.base.answers import Answer, Waiting, rejected
from bryony_service.base.codes import BATCH_UNDONE, IDEMPOTENCY_KEY_REUSED
from bryony_service.postgres.database import Connection
from bryony_service.store.answers import Remembered, recall
from bryony_service.store.rows import Row
from bryony_service.writer.cache import Cache, Overtaken
from bryony_service.writer.commit import Commit
from bryony_service.writer.feed import Feed, TableSnapshot
from bryony_service.writer.orders import Decider, Order, refusing
from bryony_service.writer.timers import Timers

log = structlog.get_logger()

_encode = msgspec.json.Encoder().encode

_NO_ROWS: Set[Row] = frozenset()
_KEY_REUSED = rejected(
    IDEMPOTENCY_KEY_REUSED("This Idempotency-Key was used for another request. Give each request its own.")
)


class Batch:
    """One attempt at a commit. Unless it is `locked`, it counts on the cache being current and every key being new."""

    def __init__(self, connection: Connection, cache: Cache, feed: Feed, chance: Chance, commit: Commit, locked: bool):
        self.connection = connection
        self._cache = cache
        self._books = cache.books
        self._feed = feed
        self._chance = chance
        self.locked = locked
        self._known: dict[bytes, Remembered] = {}
        self._unchecked: list[bytes] = []
        self.mark = cache.books.mark()
        self.commit = commit
        self.snapshots: list[TableSnapshot] = []
        self.answers: list[tuple[Order, Answer[Any] | Exception]] = []
        self.outcomes: Counter[str] = Counter()

    async def time_out(self, timers: Timers) -> None:
        for stream, command in timers.due(self._books, self.commit.at):
            try:
                await self._until_whole(_order(TIMER, stream, command))
            except _Failed as failed:
                log.error("timer failed", stream=stream, exc_info=failed.error)
                timers.postpone(stream, self.commit.at)

    async def upgrade(self) -> None:
        if raised := upgrade_due(self._books):
            try:
                await self._until_whole(_order(OPERATOR, HOUSE, raised))
            except _Failed as failed:
                log.error("upgrade failed", exc_info=failed.error)

    async def decide(self, orders: Sequence[Order]) -> None:
        assert not self.answers or self.answers[-1][0] is orders[len(self.answers) - 1], "the early ones come first"
        if self.locked:
            self._known = await self._recall([order.key for order in orders if order.key])
            await self._fetch_together([order.creates for order in orders if order.creates])
        await self._in_turn(orders[len(self.answers) :])
        # A key that will be stored is checked by its insert. These will not be, and may have an earlier answer.
        if self._unchecked and await self._recall(self._unchecked):
            raise Overtaken

    def decide_early(self, order: Order) -> bool:
        """Decide the next order without the database, if it is accepted so. If not, it is left for `decide`."""
        if order.before or order.after or order.atomic:
            return False
        mark = self._books.mark()
        try:
            presumed = self._presume(order, order.creates)
            answer, _ = self._decide(order)
        except Exception:
            self._books.undo(mark)
            return False
        self.commit.new |= presumed
        self.answers.append((order, answer))
        return True

    async def _in_turn(self, orders: Sequence[Order]) -> None:
        queue = iter(orders)
        for order in queue:
            if order.atomic:
                await self._all_or_none([order, *islice(queue, order.followers)])
                continue
            try:
                answer: Answer[Any] | Exception = await self._until_whole(order)
            except _Failed as failed:
                answer = self._refuse(order, failed.error)
            self.answers.append((order, answer))

    async def _all_or_none(self, orders: list[Order]) -> None:
        """Of orders that are undone, only the refusal is remembered. So a repeat of them all meets it again."""
        books, commit, outcomes = self._books, self.commit, self.outcomes.copy()
        marks, presumed = (books.mark(), commit.mark()), len(commit.new)
        answers, snapshots, known = len(self.answers), len(self.snapshots), len(self._known)
        answer: Answer[Any] | Exception
        for order in orders:
            try:
                if not (answer := await self._until_whole(order)).ok:
                    break
            except _Failed as failed:
                answer = failed.error
                break
            self.answers.append((order, answer))
        else:
            return
        if len(commit.new) > presumed:
            raise Overtaken  # The refusal may rest on a record presumed new, which no insert will now bear out.
        refused = len(self.answers) - answers
        books.undo(marks[0])
        commit.undo(marks[1])
        del self.answers[answers:], self.snapshots[snapshots:]
        while len(self._known) > known:
            self._known.popitem()
        self.outcomes = outcomes
        # The others are still looked up by their keys: one that acted in an earlier request must say so.
        await self._in_turn([_undone(each, refused) for each in orders[:refused]])
        self.answers.append((order, self._refuse(order, answer) if isinstance(answer, Exception) else answer))
        await self._in_turn([_undone(each, refused) for each in orders[refused + 1 :]])

    async def _recall(self, keys: list[bytes]) -> dict[bytes, Remembered]:
        return await recall(self.connection, self.commit.house, self._cache.seal_key, keys)

    async def _fetch_together(self, records: list[tuple[type[Record], str]]) -> None:
        for kind in {kind for kind, _ in records}:
            try:
                self._books.need(kind.kind, [id for each, id in records if each is kind])
            except Missing as missing:
                await self._cache.fetch(self.connection, missing, may_move=False)

    async def _until_whole(self, order: Order) -> Answer[Any]:
        """Decide an order, fetching whatever it turns out to need."""
        if order.before and order.key not in self._known:
            try:
                await order.before(self.connection)
            except Rejection as rejection:
                order = Order(order.actor, refusing(rejection))
        creates = order.creates
        while True:
            mark = self._books.mark()
            presumed = self._presume(order, creates)
            try:
                # One that is committed alone may be for every guest. The books are still this task's, since it waits.
                answer, decider = await asyncio.to_thread(self._decide, order) if order.before else self._decide(order)
                break
            except Missing as missing:
                self._books.undo(mark)
                await self._cache.fetch(self.connection, missing, may_move=False)
            except Exception as error:
                self._books.undo(mark)
                if not presumed:
                    raise _Failed(error) from None
                creates = None  # No insert will bear this refusal out, so look for the record and decide again.
        self.commit.new |= presumed
        if decider and order.after:
            await order.after(self.connection, decider.events)
        return answer

    def _presume(self, order: Order, creates: tuple[type[Record], str] | None) -> Set[Row]:
        if creates and order.key not in self._known and self._books.presume_absent(*creates):
            return {(creates[0].kind, creates[1])}
        return _NO_ROWS

    def _decide(self, order: Order) -> tuple[Answer[Any], Decider | None]:
        books = self._books
        tokens.actor(books, order.actor, self.commit.at)  # A revoked token learns nothing but that.
        if order.key in self._known:
            self.outcomes["repeated"] += 1
            return _again(order, *self._known[order.key]), None
        decider = Decider(books, self._chance, order.actor, self.commit.at, self._feed)
        result = order.work(decider)
        if decider.waits:
            result = Waiting(decider.position, approval_id(decider.events[0].position))
        answer: Answer[Any] = Answer(202 if type(result) is Waiting else order.status, _encode(result))
        self.commit.add(decider.commands, books)
        self.commit.refs += decider.refs
        self.snapshots += decider.snapshots
        self._remember(order, answer, "accepted")
        return answer, decider

    def _refuse(self, order: Order, error: Exception) -> Answer[Any] | Exception:
        if isinstance(error, Refusal):
            self._remember(order, answer := rejected(error), "refused")
            return answer
        if order.key and not self.locked and not isinstance(error, Unauthorized):
            self._unchecked.append(order.key)
        self.outcomes["rejected" if isinstance(error, Rejection) else "failed"] += 1
        return error

    def _remember(self, order: Order, answer: Answer[Any], outcome: str) -> None:
        self.outcomes[outcome] += 1
        if order.key:
            self._known[order.key] = order.fingerprint, answer
            self.commit.remember(order, answer)


class _Failed(Exception):
    """One order has failed, and the rest of the batch goes on."""

    def __init__(self, error: Exception) -> None:
        self.error = error


class _Nothing(Struct):
    pass


def _again(order: Order, fingerprint: bytes | None, first: Answer[Any]) -> Answer[Any]:
    if fingerprint is None:
        return first
    return Answer(first.status, first.body, replayed=True) if fingerprint == order.fingerprint else _KEY_REUSED


def _order(actor: str, stream: str, command: Fact) -> Order:
    def work(decider: Decider) -> Struct:
        decider.decide(stream, command)
        return _Nothing()

    return Order(actor, work)


def _undone(order: Order, refused: int) -> Order:
    cause = f"commands[{refused}]"
    undone = BATCH_UNDONE(f"`{cause}` was refused, so this command did nothing.", field=cause)
    return replace(order, work=refusing(undone), creates=None, atomic=False)
