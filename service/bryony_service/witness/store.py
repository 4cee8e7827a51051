"""A witness's folder. Its key lies in the same SQLite file as all it has seen, so that neither outlives the other."""

import contextlib
import os
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct, field

from bryony_domain.audit.lines import leaf_of
from bryony_domain.audit.merkle import Frontier
from bryony_domain.audit.resumable import Saved
from bryony_service.audit.witnessing import PublishedShare
from bryony_service.base.atomic_files import PRIVATE, sync_folder
from bryony_service.base.cosignatures import Cosigner
from bryony_service.postgres.embedded.locks import open_lock, try_lock

DATABASE_FILE = "witness.db"
NOTE_FILE = "checkpoint"
FRONTIER_EVERY = 4_096
"""The tree is kept about this often, so that the root of any earlier size is quick to find."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS identity (one INTEGER PRIMARY KEY CHECK (one = 1), key TEXT NOT NULL, secret BLOB);
CREATE TABLE IF NOT EXISTS state (one INTEGER PRIMARY KEY CHECK (one = 1), value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS log (position INTEGER PRIMARY KEY, round TEXT, line BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS log_by_round ON log (round) WHERE round IS NOT NULL;
CREATE TABLE IF NOT EXISTS frontiers (size INTEGER PRIMARY KEY, packed BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS shares (
    round TEXT NOT NULL UNIQUE, stream TEXT NOT NULL, position INTEGER NOT NULL, digest BLOB NOT NULL,
    share BLOB,     -- Null until the digest is on the disk.
    closed INTEGER  -- Where the log took the share, or voided the round without it.
);
CREATE INDEX IF NOT EXISTS shares_open ON shares (position) WHERE closed IS NULL;
CREATE TABLE IF NOT EXISTS notices (
    id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, position INTEGER NOT NULL, detail TEXT NOT NULL
);
"""


class CannotWitness(Exception):
    """The witness cannot run as it was asked to. The message says what to do."""


class WitnessState(Struct):
    house_key: str | None = None
    note: str | None = None
    """The house's longest checkpoint that has been accepted."""
    size: int = 0
    frontier: bytes = b""
    cosigned: str | None = None
    release: str = ""
    """Of the Bryony that wrote `replay` and the books."""
    replay: Saved = field(default_factory=Saved)
    ahead: bool = False
    """Whether the log's time was ahead of this machine's when it was last read."""
    halted: str | None = None
    """Why it signs nothing more."""

    @property
    def tree(self) -> Frontier:
        return Frontier(self.size, self.frontier)


NoticeKind = Literal["void_after_close", "witness_changed", "ahead_of_clock", "exception"]


class WitnessNotice(Struct, frozen=True):
    """Something that breaks no rule, and that the witness's keeper should know of."""

    id: str
    kind: NoticeKind
    position: int
    detail: str


class Store:
    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder
        path = folder / DATABASE_FILE
        if not path.exists():
            if not create:
                raise CannotWitness(
                    f"{folder} holds no witness. Make a key with `bryony witness-key`, and have the house's owner appoint "
                    "it. A witness that has lost its data needs a new key."
                )
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT, PRIVATE))
            sync_folder(folder)
        # Its users take turns, though not always in one thread.
        self.database = sqlite3.connect(path, isolation_level=None, timeout=30, check_same_thread=False)
        self.database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")
        if create:
            self.database.executescript(_SCHEMA)
            if not self.database.execute("SELECT 1 FROM identity").fetchone():
                secret = secrets.token_bytes(32)
                self.database.execute("INSERT OR IGNORE INTO identity VALUES (1, ?, ?)", (Cosigner(secret).key, secret))
        self.key: str = self.database.execute("SELECT key FROM identity").fetchone()[0]

    def close(self) -> None:
        self.database.close()

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        """Two processes with one key could sign two histories."""
        with open_lock(self.folder / "lock") as lock:
            if not try_lock(lock):
                raise CannotWitness(f"A witness is running in {self.folder} already.")
            yield

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        self.database.execute("BEGIN IMMEDIATE")
        with self.database:
            yield

    # The key

    def cosigner(self) -> Cosigner:
        (secret,) = self.database.execute("SELECT secret FROM identity").fetchone()
        if secret is None:
            raise CannotWitness(f"The key in {self.folder} has been retired. `bryony witness-retire` makes the next.")
        return Cosigner(secret)

    def destroy_secret(self) -> None:
        self.database.executescript("PRAGMA secure_delete = ON; UPDATE identity SET secret = NULL")

    # What it has accepted

    def state(self) -> WitnessState:
        row = self.database.execute("SELECT value FROM state").fetchone()
        return msgspec.json.decode(row[0], type=WitnessState) if row else WitnessState()

    def keep(self, state: WitnessState) -> None:
        self.database.execute("REPLACE INTO state VALUES (1, ?)", (msgspec.json.encode(state),))

    def append(self, lines: Iterable[tuple[int, str | None, bytes]]) -> None:
        self.database.executemany("INSERT INTO log VALUES (?, ?, ?)", lines)

    def show(self, position: int, line: bytes) -> None:
        """Put an event in the place of its leaf hash."""
        self.database.execute("UPDATE log SET line = ? WHERE position = ?", (line, position))

    def line(self, position: int) -> bytes | None:
        return next(self.lines(position - 1, position), None)

    def lines(self, after: int, through: int) -> Iterator[bytes]:
        statement = "SELECT line FROM log WHERE position > ? AND position <= ? ORDER BY position"
        return (line for (line,) in self.database.execute(statement, (after, through)))

    def round_lines(self, round: str, through: int) -> dict[int, bytes]:
        statement = "SELECT position, line FROM log WHERE round = ? AND position <= ? ORDER BY position"
        return dict(self.database.execute(statement, (round, through)))

    def keep_frontier(self, before: int, tree: Frontier) -> None:
        if before // FRONTIER_EVERY != tree.size // FRONTIER_EVERY:
            self.database.execute("INSERT INTO frontiers VALUES (?, ?)", (tree.size, tree.packed))

    def root_at(self, size: int) -> bytes:
        statement = "SELECT size, packed FROM frontiers WHERE size <= ? ORDER BY size DESC LIMIT 1"
        tree = Frontier(*self.database.execute(statement, (size,)).fetchone() or ())
        tree.extend(map(leaf_of, self.lines(tree.size, size)))
        return tree.root()

    # Shares

    def promise_share(self, round: str, table: str, position: int, digest: bytes) -> bool:
        """Bind a round's id to one digest for ever. False if it is bound to another."""
        self.database.execute(
            "INSERT OR IGNORE INTO shares VALUES (?, ?, ?, ?, NULL, NULL)", (round, table, position, digest)
        )
        return bool(
            self.database.execute("SELECT 1 FROM shares WHERE round = ? AND digest = ?", (round, digest)).fetchone()
        )

    def close_share(self, round: str | None, position: int) -> bool:
        """False if it has none for this round."""
        statement = "UPDATE shares SET closed = coalesce(closed, ?) WHERE round = ?"
        return self.database.execute(statement, (position, round)).rowcount > 0

    def sign_shares(self, cosigner: Cosigner, origin: str) -> None:
        """Of the digests that are on the disk."""
        assert not self.database.in_transaction
        unsigned = self.database.execute(
            "SELECT round, digest FROM shares WHERE closed IS NULL AND share IS NULL"
        ).fetchall()
        if unsigned:
            with self.transaction():
                signed = [(cosigner.share(origin, round, digest), round) for round, digest in unsigned]
                self.database.executemany("UPDATE shares SET share = ? WHERE round = ?", signed)

    def open_shares(self) -> list[tuple[str, str, bytes]]:
        """The table, round and share of each round that still waits."""
        return self.database.execute(
            "SELECT stream, round, share FROM shares WHERE closed IS NULL ORDER BY position"
        ).fetchall()

    def share_of(self, round: str) -> bytes | None:
        row = self.database.execute("SELECT share FROM shares WHERE round = ?", (round,)).fetchone()
        return row[0] if row else None

    def shares(self, open_after: int = -1) -> Iterator[PublishedShare]:
        """Every share that it has signed, or only those whose rounds still waited after a position."""
        rows = self.database.execute(
            """SELECT round, position, digest, share FROM shares
               WHERE share IS NOT NULL AND (closed IS NULL OR closed > ?) ORDER BY rowid""",
            (open_after,),
        )
        return (PublishedShare(*row) for row in rows)

    def shares_signed(self) -> int:
        count: int = self.database.execute("SELECT coalesce(max(rowid), 0) FROM shares").fetchone()[0]
        return count

    # Notices

    def note(self, notice: WitnessNotice) -> bool:
        """Whether it is new. If not, it takes the place of the earlier one with its id."""
        known = self.database.execute("SELECT 1 FROM notices WHERE id = ?", (notice.id,)).fetchone()
        self.database.execute("REPLACE INTO notices VALUES (?, ?, ?, ?)", msgspec.structs.astuple(notice))
        return not known

    def notices(self, most: int = -1) -> Iterator[WitnessNotice]:
        """The newest first."""
        return (
            WitnessNotice(*row)
            for row in self.database.execute("SELECT * FROM notices ORDER BY rowid DESC LIMIT ?", (most,))
        )

    def notices_by_kind(self) -> dict[str, int]:
        return dict(self.database.execute("SELECT kind, count(*) FROM notices GROUP BY kind"))
