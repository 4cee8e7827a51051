"""The id, salt and commitment of every round, kept on disk so that a repeat is found in bounded memory.

A round that repeats a commitment is played with a seed that everyone has seen.
"""

import sqlite3

from bryony_domain.audit.findings import Finding, earliest

_BATCH = 2_000


class Openings:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # A temporary file, removed on closing.
        self._database.executescript(
            """
            PRAGMA journal_mode = OFF;
            PRAGMA temp_store = FILE;
            CREATE TABLE openings (position INTEGER PRIMARY KEY, id TEXT, salt TEXT, commitment TEXT);
            """
        )
        self._waiting: list[tuple[int, str | None, str, str]] = []

    def add(self, position: int, id: str | None, salt: str, commitment: str) -> None:
        self._waiting.append((position, id, salt, commitment))
        if len(self._waiting) >= _BATCH:
            self._write()

    def _write(self) -> None:
        self._database.executemany("INSERT INTO openings VALUES (?, ?, ?, ?)", self._waiting)
        self._waiting.clear()

    def first_repeat(self) -> Finding | None:
        self._write()
        return earliest(*map(self._first_repeat_of, ("commitment", "salt", "id")))

    def _first_repeat_of(self, column: str) -> Finding | None:
        repeat = self._database.execute(
            f"""
            SELECT position, first
            FROM openings
            JOIN (SELECT {column}, min(position) AS first FROM openings GROUP BY {column} HAVING count(*) > 1)
            USING ({column})
            WHERE position > first
            ORDER BY position
            LIMIT 1
            """
        ).fetchone()
        if repeat is None:
            return None
        return Finding(repeat[0], "reused_round", f"This round has the {column} of the one that opened at {repeat[1]}.")

    def close(self) -> None:
        self._database.close()
