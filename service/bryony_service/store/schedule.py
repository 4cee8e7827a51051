"""The names and reasons that go into a schedule, a page at a time, and the guests' names that must not."""

import re
from typing import NamedTuple

from bryony_domain import rules
from bryony_service.base.names import fold, ref_key
from bryony_service.postgres.database import Connection, Database
from bryony_service.store.mentions import PARTICLES, is_unmistakable

PAGE = 1_000
GUEST = "[guest]"

_WORD = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f\xad]|['’ʼ](?![sS]\b)(?=\w))+")
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]")
_LONGEST_UNSPACED = 20
_REF = re.compile(r"\w(?:[\w.@+/-]*\w)?")


class ScheduledNote(NamedTuple):
    subject: str
    text: str
    at: str | None
    """When the event happened, if the subject is a position."""


class GuestNames:
    """Every word of every guest's name, and their references. Striking too much costs little: the note itself stays."""

    def __init__(self) -> None:
        self._words: set[str] = set()
        self._refs: set[str] = set()

    @classmethod
    async def of(cls, database: Database, house: str) -> "GuestNames":
        names = cls()
        after: str | None = ""
        while after is not None:
            async with database.reading() as connection:
                after = await names.learn_page(connection, house, after)
        return names

    async def learn_page(self, connection: Connection, house: str, after: str) -> str | None:
        """Gives the last player read, or None at the end."""
        rows = await connection.fetch(
            """SELECT own.player, concat_ws(' ', own.name, kept.name) AS name, coalesce(own.ref, kept.ref) AS ref
               FROM people own LEFT JOIN retained kept ON (kept.house, kept.player) = (own.house, own.player)
               WHERE own.house = $1 AND own.player > $2 ORDER BY own.player LIMIT $3""",
            *(house, after, PAGE),
        )
        words = {fold(word) for row in rows for word in _WORD.findall(row["name"])}
        self._words |= {word for word in words if len(word) > 1 or _UNSPACED.match(word)} - PARTICLES
        self._refs |= {ref_key(row["ref"]) for row in rows if row["ref"] and is_unmistakable(row["ref"])}
        return rows[-1]["player"] if rows else None

    def struck(self, text: str) -> str:
        parts = _REF.sub(lambda ref: GUEST if ref_key(ref[0]) in self._refs else ref[0], text).split(GUEST)
        return GUEST.join(
            _WORD.sub(lambda it: GUEST if self._names_one(fold(it[0])) else it[0], part) for part in parts
        )

    def _names_one(self, word: str) -> bool:
        if not _UNSPACED.search(word):
            return word in self._words
        lengths = range(1, _LONGEST_UNSPACED + 1)
        return any(word[start : start + length] in self._words for start in range(len(word)) for length in lengths)


async def doubtful_notes(connection: Connection, house: str) -> set[str]:
    """The subjects of those that may still hold part of an erased guest's name."""
    return {subject for (subject,) in await connection.fetch("SELECT subject FROM mentions WHERE house = $1", house)}


async def names(connection: Connection, house: str, after: str) -> list[ScheduledNote]:
    """Of staff, tills, witnesses, and the tokens that are not a guest's."""
    rows = await connection.fetch(
        """SELECT subject, text FROM notes
           WHERE house = $1 AND subject > $2 AND subject ~ '^(stf|til|tok|wit)_' AND player IS NULL
           ORDER BY subject LIMIT $3""",
        *(house, after, PAGE),
    )
    return [ScheduledNote(subject, text, None) for subject, text in rows]


async def reasons(connection: Connection, house: str, after: str) -> list[ScheduledNote]:
    """Without those that may still hold part of an erased guest's name."""
    rows = await connection.fetch(
        """SELECT subject, text FROM notes
           WHERE house = $1 AND subject > $2 AND subject ~ '^[0-9]+$'
             AND NOT EXISTS (SELECT FROM mentions WHERE mentions.house = $1 AND mentions.subject = notes.subject)
           ORDER BY subject LIMIT $3""",
        *(house, after, PAGE),
    )
    lines = await connection.fetch(
        "SELECT line FROM events WHERE house = $1 AND position = ANY($2)", house, [int(subject) for subject, _ in rows]
    )
    times = {str(event.position): event.at for event in (rules.decode(row["line"]) for row in lines)}
    return [ScheduledNote(subject, text, times.get(subject)) for subject, text in rows]
