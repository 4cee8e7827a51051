"""Whole books that live in SQLite, and hold in memory only what was used lately."""

import contextlib
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from bryony_domain.audit.stretches import Changes
from bryony_domain.core.books import BALANCE, HOUSE, RECORD_KINDS, ROUND, Books

SCHEMA = "CREATE TABLE IF NOT EXISTS books (kind TEXT, id TEXT, value BLOB, PRIMARY KEY (kind, id)) WITHOUT ROWID"
SPILL_EVERY = 1024


class StoredBooks(Books):
    """Live rounds are not stored: they are replayed from their own events."""

    def __init__(self, database: sqlite3.Connection) -> None:
        super().__init__()
        self._database = database
        self._unsaved: set[tuple[str, str]] = set()
        self._decoders: dict[str, msgspec.json.Decoder[Any]] = {
            kind: msgspec.json.Decoder(type) for kind, type in {**RECORD_KINDS, BALANCE: int}.items()
        }
        database.execute(SCHEMA)
        self.need(HOUSE, (HOUSE,))

    def ids(self, kind: str) -> list[str]:
        # Not remembered as complete: undoing a command forgets a record that it wrote before it had been read.
        held = self.by_kind[kind]
        for id, value in self._database.execute("SELECT id, value FROM books WHERE kind = ?", (kind,)):
            if id not in held:
                held[id] = self._decoders[kind].decode(value)
        return super().ids(kind)

    def need(self, kind: str, ids: Iterable[str]) -> None:
        held = self.by_kind[kind]
        for id in ids:
            if id not in held:
                row = self._database.execute("SELECT value FROM books WHERE kind = ? AND id = ?", (kind, id)).fetchone()
                absent: Any = 0 if kind == BALANCE else None
                held[id] = self._decoders[kind].decode(row[0]) if row else absent

    def rule_off(self) -> None:
        self._unsaved |= self.changed()
        super().rule_off()

    def save(self) -> None:
        """Write all that has been ruled off. The commit is the caller's."""
        changed = [(kind, id, self.by_kind[kind][id]) for kind, id in self._unsaved if kind != ROUND]
        self._database.executemany(
            "REPLACE INTO books VALUES (?, ?, ?)",
            [(kind, id, msgspec.json.encode(value)) for kind, id, value in changed if value is not None],
        )
        self._database.executemany(
            "DELETE FROM books WHERE kind = ? AND id = ?", [(kind, id) for kind, id, value in changed if value is None]
        )
        self._unsaved.clear()
        for kind in self.overfull():
            if kind != ROUND:
                self.by_kind[kind].clear()


class TemporaryBooks(StoredBooks):
    """They save only to make room, so they need not note what each command changes, until `changes` is called."""

    def __init__(self, database: sqlite3.Connection) -> None:
        super().__init__(database)
        self._spilled_at = 0
        self._noted: set[tuple[str, str]] | None = None

    def rule_off(self) -> None:
        if self._noted is not None:
            for kind, id, _ in self._journal:
                self._noted.add((kind, id))
        self._journal.clear()
        if self.position >= self._spilled_at + SPILL_EVERY:
            self.spill()

    def spill(self) -> None:
        """Save all of each kind of which memory holds too much."""
        self._spilled_at = self.position
        self._unsaved = {(kind, id) for kind in self.overfull() for id in self.by_kind[kind]}
        self.save()

    def changes(self) -> Changes:
        """Since the last call."""
        self.rule_off()
        changes: Changes = {}
        for kind, id in self._noted or ():
            if kind != ROUND:
                self.need(kind, (id,))
                changes.setdefault(kind, {})[id] = self.by_kind[kind][id]
        self._noted = set()
        return changes


@contextlib.contextmanager
def temporary_books() -> Iterator[TemporaryBooks]:
    with contextlib.closing(sqlite3.connect("")) as database:  # A temporary file, removed on closing.
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA temp_store = FILE")
        yield TemporaryBooks(database)
