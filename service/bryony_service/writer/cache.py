"""A node's copy of a house's books: fetched as they are needed, and kept level with the log."""

from collections.abc import Callable

import msgspec

from bryony_domain.audit.merkle import Frontier, leaf_hash
from bryony_domain.core.books import BALANCE, HOUSE, RECORD_KINDS, ROUND, Books, Missing
from bryony_domain.rules import decode
from bryony_domain.tables.round import LiveRound
from bryony_service.postgres.database import Connection
from bryony_service.store.head import Head, LogDamaged, check_seal, head_of
from bryony_service.writer.feed import Command, Feed

CACHED_PER_KIND = 200_000
"""A held that has grown past this is emptied between batches."""
FOLLOW_AT_MOST = 20_000
"""A node that is more events behind than this starts afresh."""

_ALWAYS_HELD = (HOUSE, LiveRound.kind, ROUND)


class Overtaken(Exception):
    """The batch must be decided again, under the lock.

    Another node has written, a key has been used before, or the batch removes a record.
    """


class Cache:
    def __init__(self, house: str, seal_key: bytes, feed: Feed, changed: Callable[[Books, set[tuple[str, str]]], None]):
        self._house = house
        self._seal_key = seal_key
        self._feed = feed
        self._changed = changed
        self.books = Books("partial")
        self.head: Head | None = None
        """The head that the books stand at, or None if they are not loaded."""
        self.longest = 0
        """The greatest size that this node has seen committed."""

    def drop(self) -> None:
        self.books, self.head = Books("partial"), None

    def advance(self, head: Head) -> None:
        """Accept the books as they stand, at this committed head."""
        self.head, self.longest = head, head.size
        self.books.rule_off()
        self.trim()

    def trim(self) -> None:
        books = self.books
        for kind, held in books.by_kind.items():
            if len(held) > CACHED_PER_KIND and kind not in _ALWAYS_HELD:
                held.clear()
                books.complete.discard(kind)

    async def catch_up(self, connection: Connection, head: Head) -> None:
        if head == self.head:
            return
        self._check(head)
        if self.head is None or head.size - self.head.size > FOLLOW_AT_MOST:
            await self._load(connection)
        else:
            await self._follow(connection, self.head, head)

    def _check(self, head: Head) -> None:
        check_seal(self._seal_key, self._house, head)
        if head.size < self.longest:
            # Rounds whose seeds have been shown may be live again.
            raise LogDamaged(f"its log was cut back from {self.longest} events to {head.size}")

    async def _follow(self, connection: Connection, old: Head, new: Head) -> None:
        rows = await connection.fetch(
            "SELECT line, ends_command FROM events WHERE house = $1 AND position > $2 AND position <= $3 ORDER BY position",
            self._house,
            old.size,
            new.size,
        )
        frontier = Frontier(old.size, old.frontier)
        frontier.extend(leaf_hash(line) for line, _ in rows)
        if (frontier.size, frontier.packed) != (new.size, new.frontier):
            raise LogDamaged(f"the events after position {old.size} do not lead to its head")
        books, snapshots = self.books, []
        command: Command = []
        books.mode = "following"
        for line, ends_command in rows:
            command.append(event := decode(line))
            books.evolve(event)
            if ends_command:
                try:
                    snapshots += self._feed.snapshots(books, command)
                except Missing:
                    self._feed.interrupt()
                command = []
        books.mode = "partial"
        self._changed(books, books.changed())
        self.advance(new)
        self._feed.publish(snapshots)

    async def _load(self, connection: Connection) -> None:
        self.drop()
        rows = await connection.fetch(
            """SELECT size, frontier, seal, at, kind, id, value
               FROM heads LEFT JOIN records ON records.house = heads.house AND kind = ANY($2)
               WHERE heads.house = $1""",
            self._house,
            [HOUSE, LiveRound.kind],
        )
        head = head_of(rows[0] if rows else None)
        self._check(head)
        books = Books("partial")
        books.complete |= {HOUSE, LiveRound.kind}
        for row in rows:
            if row["kind"] is not None:
                books.by_kind[row["kind"]][row["id"]] = msgspec.json.decode(
                    row["value"], type=RECORD_KINDS[row["kind"]]
                )
        await self._replay_rounds(connection, books, head.size)
        books.position, books.at = head.size, head.at
        self.books = books
        self._changed(books, {(HOUSE, HOUSE)})
        self.advance(head)
        self._feed.interrupt()

    async def _replay_rounds(self, connection: Connection, books: Books, size: int) -> None:
        live = books.every(LiveRound)
        rows = await connection.fetch(
            """SELECT line FROM unnest($3::text[], $4::text[], $5::bigint[]) AS live (stream, round, first),
               LATERAL (SELECT position, line FROM events
                        WHERE house = $1 AND stream = live.stream AND position BETWEEN live.first AND $2
                          AND round = live.round
                        ORDER BY position) AS own
               ORDER BY position""",
            self._house,
            size,
            [pointer.id for pointer in live],
            [pointer.round for pointer in live],
            [pointer.first for pointer in live],
        )
        # The stored rows reflect these events already, so the replay has books of its own.
        replay = scratch_books(books)
        for (line,) in rows:
            replay.evolve(decode(line))
            replay.rule_off()
        if len(replay.rounds) != len(live):
            raise LogDamaged("a live round's events are missing")
        books.rounds.update(replay.rounds)

    async def fetch(self, connection: Connection, missing: Missing, may_move: bool) -> None:
        """Fetch what the books lack. The head comes in the same statement, since the rows are right only at that head."""
        if missing.kind == BALANCE:
            rows = await connection.fetch(
                """SELECT size, frontier, seal, at, account AS id, balance AS value
                   FROM heads LEFT JOIN balances ON balances.house = heads.house AND account = ANY($2)
                   WHERE heads.house = $1""",
                self._house,
                missing.ids,
            )
        else:
            wanted, ids = ("", ()) if missing.ids is None else ("AND id = ANY($3)", (missing.ids,))
            rows = await connection.fetch(
                f"""SELECT size, frontier, seal, at, id, value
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
        kind = RECORD_KINDS.get(missing.kind)
        for row in rows:
            if row["id"] is not None and row["id"] not in held:
                held[row["id"]] = row["value"] if kind is None else msgspec.json.decode(row["value"], type=kind)
        for id in missing.ids or ():
            held.setdefault(id, 0 if kind is None else None)
        if missing.ids is None:
            self.books.complete.add(missing.kind)


def scratch_books(books: Books) -> Books:
    """Empty books on which to replay a table's past, leaving these alone."""
    scratch = Books("following")
    scratch.by_kind[HOUSE] = dict(books.by_kind[HOUSE])
    return scratch
