"""A node's copy of a house's books: fetched as they are needed, and kept level with the log."""

from collections.abc import Callable

from bryony_domain.audit.lines import UNREADABLE
from bryony_domain.audit.merkle import Frontier, leaf_hash
from bryony_domain.core.books import BALANCE, HOUSE, ROUND, Books, Missing
from bryony_domain.core.events import Event, Fact
from bryony_domain.rules import decode
from bryony_domain.tables.round import LiveRound
from bryony_service.postgres.database import Connection
from bryony_service.store.head import Head, LogDamaged, check_seal, head_of
from bryony_service.store.last_head import LastHead
from bryony_service.store.log import in_stream
from bryony_service.store.rows import Row, unsealed
from bryony_service.store.seals import LiveEvents
from bryony_service.writer.feed import Command, Feed

FOLLOW_AT_MOST = 20_000
"""A node that is more events behind than this starts afresh."""

_ALWAYS_HELD = (HOUSE, LiveRound.kind, ROUND)


class Overtaken(Exception):
    """The batch must be decided again, under the lock.

    Another node has written, a key or a ref has been used before, or the batch removes a record.
    """


class Cache:
    def __init__(
        self, house: str, seal_key: bytes, last: LastHead, feed: Feed, changed: Callable[[Books, set[Row]], None]
    ):
        self._house = house
        self.seal_key = seal_key
        self._last = last
        self._feed = feed
        self._changed = changed
        self.books = Books("partial")
        self.live = LiveEvents(seal_key)
        self.head: Head | None = None
        """The last committed head that the books reflect, or None if they are not loaded."""
        self.longest = 0
        """The greatest size that this node has seen committed."""

    @property
    def is_latest(self) -> bool:
        """Whether the books are loaded, and this node has seen no later head, as an export may."""
        return self.head is not None and self.head == self._last.head

    def drop(self) -> None:
        self.books, self.head = Books("partial"), None

    def advance(self, head: Head, live_sums: dict[str, int]) -> None:
        """Accept the books as they stand, at this committed head."""
        self.reach(head, live_sums)
        self.books.rule_off()
        self.trim()

    def reach(self, head: Head, live_sums: dict[str, int]) -> None:
        """Accept a committed head, though the books may have gone on beyond it."""
        self.head, self.longest = head, head.size
        self._last.note(head)
        self.live.take(live_sums)

    def trim(self) -> None:
        books = self.books
        for kind in books.overfull():
            if kind not in _ALWAYS_HELD:
                books.by_kind[kind].clear()
                books.complete.discard(kind)

    async def catch_up(self, connection: Connection, head: Head) -> None:
        if head == self.head and self.is_latest:
            return
        check_seal(self.seal_key, self._house, head)
        if self.head and self.is_latest and head.live and 0 < head.size - self.head.size <= FOLLOW_AT_MOST:
            await self._follow(connection, self.head, head)
        else:
            await self._load(connection)

    async def _follow(self, connection: Connection, old: Head, new: Head) -> None:
        rows = await connection.fetch(
            "SELECT line, ends_command FROM events WHERE house = $1 AND position > $2 AND position <= $3 ORDER BY position",
            self._house,
            old.size,
            new.size,
        )
        frontier = Frontier(old.size, old.frontier)
        hashes = [leaf_hash(line) for line, _ in rows]
        frontier.extend(hashes)
        if (frontier.size, frontier.packed) != (new.size, new.frontier):
            raise LogDamaged(f"the events after position {old.size} do not lead to its head")
        books, snapshots, leaves = self.books, [], []
        command: Command = []
        books.mode = "following"
        for (line, ends_command), hash in zip(rows, hashes, strict=True):
            command.append(event := _read(line))
            leaves.append((event.position, event.stream, event.round, hash))
            books.evolve(event)
            if ends_command:
                try:
                    snapshots += self._feed.snapshots(books, command)
                except Missing:
                    self._feed.interrupt()
                command = []
        books.mode = "partial"
        self._changed(books, books.changed())
        self.advance(new, self.live.sums_after(books, leaves))
        self._feed.publish(snapshots)

    async def _load(self, connection: Connection) -> None:
        self.drop()
        rows = await connection.fetch(
            """SELECT size, frontier, heads.seal, at, kind, id, value, records.seal AS row_seal
               FROM heads LEFT JOIN records ON records.house = heads.house AND kind = ANY($2)
               WHERE heads.house = $1""",
            self._house,
            [HOUSE, LiveRound.kind],
        )
        head = head_of(rows[0] if rows else None)
        await self._last.accept(connection, head)
        if not head.live:
            raise LogDamaged(
                "its head is one that 0.1.0 wrote, which only `bryony after-rewind` accepts once an installation is upgraded"
            )
        books = Books("partial")
        books.complete |= {HOUSE, LiveRound.kind}
        for row in rows:
            if row["kind"] is not None:
                books.by_kind[row["kind"]][row["id"]] = unsealed(self.seal_key, *row[4:])
        live_sums = await self._replay_rounds(connection, books, head)
        books.position, books.at = head.size, head.at
        self.books = books
        self._changed(books, {(HOUSE, HOUSE)})
        self.advance(head, live_sums)
        self._feed.interrupt()

    async def _replay_rounds(self, connection: Connection, books: Books, head: Head) -> dict[str, int]:
        live = books.every(LiveRound)
        rows = await connection.fetch(
            f"""SELECT position, live.stream, live.round, line
               FROM unnest($3::text[], $4::text[], $5::bigint[]) AS live (stream, round, first),
               LATERAL (SELECT position, line FROM events
                        WHERE house = $1 AND {in_stream("live.stream")} AND position BETWEEN live.first AND $2
                          AND round = live.round
                        ORDER BY position) AS own
               ORDER BY position""",
            self._house,
            head.size,
            [pointer.id for pointer in live],
            [pointer.round for pointer in live],
            [pointer.first for pointer in live],
        )
        self.live = LiveEvents(self.seal_key)
        sums = self.live.sums_after(books, ((at, table, round, leaf_hash(line)) for at, table, round, line in rows))
        if self.live.digest(sums) != head.live:
            raise LogDamaged("the events of a live round were changed in the database")
        # The stored rows reflect these events already, so the replay has books of its own.
        replay = scratch_books(books)
        for row in rows:
            replay.evolve(_read(row["line"]))
            replay.rule_off()
        books.rounds.update(replay.rounds)
        return sums

    async def fetch(self, connection: Connection, missing: Missing, may_move: bool) -> None:
        """Fetch what the books lack. The head comes in the same statement, since the rows are right only at that head."""
        if missing.kind == BALANCE:
            rows = await connection.fetch(
                """SELECT size, frontier, heads.seal, at, account AS id, balance AS value, balances.seal AS row_seal
                   FROM heads LEFT JOIN balances ON balances.house = heads.house AND account = ANY($2)
                   WHERE heads.house = $1""",
                self._house,
                missing.ids,
            )
        else:
            wanted, ids = ("", ()) if missing.ids is None else ("AND id = ANY($3)", (missing.ids,))
            rows = await connection.fetch(
                f"""SELECT size, frontier, heads.seal, at, id, value, records.seal AS row_seal
                    FROM heads LEFT JOIN records ON records.house = heads.house AND kind = $2 {wanted}
                    WHERE heads.house = $1""",
                self._house,
                missing.kind,
                *ids,
            )
        head = head_of(rows[0] if rows else None)
        if head != self.head:
            if not may_move:
                raise Overtaken
            await self.catch_up(connection, head)
            if head != self.head:
                return
        held = self.books.by_kind[missing.kind]
        for row in rows:
            if row["id"] is not None and row["id"] not in held:
                held[row["id"]] = unsealed(self.seal_key, missing.kind, *row[4:])
        for id in missing.ids or ():
            held.setdefault(id, 0 if missing.kind == BALANCE else None)
        if missing.ids is None:
            self.books.complete.add(missing.kind)


def _read(line: bytes) -> Event[Fact]:
    try:
        return decode(line)
    except UNREADABLE:
        raise LogDamaged("it has an event that this release cannot read, which a later one may have written") from None


def scratch_books(books: Books) -> Books:
    """Empty books on which to replay a table's past, leaving these alone."""
    scratch = Books("following")
    scratch.by_kind[HOUSE] = dict(books.by_kind[HOUSE])
    return scratch
