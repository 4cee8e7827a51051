"""Taking a person's name, reference and notes out of the database. The log never held them."""

import re
from collections.abc import Iterable, Sequence

from bryony_service.postgres.database import Connection
from bryony_service.store.texts import in_any_case, people

ERASED = "[erased]"
# Anything shorter, such as the reference 12, is in too many notes by chance.
SHORTEST_MENTION = 4

_WORD = re.compile(r"[^\W\d_]{2,}")
# Parts of names that tell nobody apart, and without which a reason could not be read.
_PARTICLES = {"the", "of", "and", "in", "at", "on", "to", "de", "la", "le", "van", "von", "der"}


async def erase_person(connection: Connection, house: str, player: str) -> None:
    for _, name, ref in await people(connection, house, [player]):
        for words in (name, ref):
            if words and len(words.strip()) >= SHORTEST_MENTION:
                await _strike_everywhere(connection, house, words.strip())
        if parts := [word for word in _WORD.findall(name or "") if word.lower() not in _PARTICLES]:
            await _strike_at_their_tables(connection, house, player, parts)
    await connection.execute(
        "UPDATE people SET name = NULL, ref = NULL WHERE house = $1 AND player = $2", house, player
    )
    await connection.execute("DELETE FROM notes WHERE house = $1 AND player = $2", house, player)


async def _strike_everywhere(connection: Connection, house: str, words: str) -> None:
    """Any note may name a guest. Other people's own names stay: those of namesakes, and of tokens."""
    rows = await connection.fetch(
        """SELECT subject, text, name FROM notes LEFT JOIN people USING (house, player)
           WHERE house = $1 AND text ~ $2 AND subject NOT LIKE 'tok%'""",
        house,
        in_any_case(words),
    )
    mention = _mention([words])
    await _strike(connection, house, mention, [row[:2] for row in rows if not mention.search(row["name"] or "")])


async def _strike_at_their_tables(connection: Connection, house: str, player: str, parts: Sequence[str]) -> None:
    """The reason for a void or a correction is about those at the table, and seldom gives a name in full."""
    rows = await connection.fetch(
        """SELECT subject, text FROM notes
           JOIN events ON events.house = $1 AND position = CASE WHEN subject ~ '^[0-9]+$' THEN subject::bigint END
           WHERE notes.house = $1 AND text ~ $3 AND stream IN (
               SELECT stream FROM entries JOIN events USING (house, position)
               WHERE house = $1 AND player = $2 AND type = 'table.seat_taken')""",
        house,
        player,
        "|".join(map(in_any_case, parts)),
    )
    await _strike(connection, house, _mention(parts), [row[:2] for row in rows])


def _mention(spellings: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, spellings))})(?!\w)", re.IGNORECASE)


async def _strike(connection: Connection, house: str, mention: re.Pattern[str], notes: Sequence[Sequence[str]]) -> None:
    await connection.executemany(
        "UPDATE notes SET text = $3 WHERE house = $1 AND subject = $2",
        [(house, subject, mention.sub(ERASED, text)) for subject, text in notes],
    )
