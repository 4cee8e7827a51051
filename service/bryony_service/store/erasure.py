"""Taking a person's name, reference and notes out of the database. The log never held them."""

import re

from bryony_service.store.database import Connection
from bryony_service.store.texts import in_any_case, people

ERASED = "[erased]"
# Anything shorter, such as the reference 12, is in too many notes by chance.
SHORTEST_MENTION = 4


async def erase_person(connection: Connection, house: str, player: str) -> None:
    for _, name, ref in await people(connection, house, [player]):
        for words in (name, ref):
            if words and len(words.strip()) >= SHORTEST_MENTION:
                await _strike_mentions(connection, house, words.strip())
    await connection.execute(
        "UPDATE people SET name = NULL, ref = NULL WHERE house = $1 AND player = $2", house, player
    )
    await connection.execute("DELETE FROM notes WHERE house = $1 AND player = $2", house, player)


async def _strike_mentions(connection: Connection, house: str, words: str) -> None:
    """A void's reason may name a guest too. Other people's own names stay: those of namesakes, and of tokens."""
    rows = await connection.fetch(
        """SELECT subject, text FROM notes LEFT JOIN people USING (house, player)
           WHERE house = $1 AND text ~ $2 AND subject NOT LIKE 'tok%' AND coalesce(name, '') !~ $2""",
        house,
        in_any_case(words),
    )
    mention = re.compile(rf"(?<!\w){re.escape(words)}(?!\w)", re.IGNORECASE)
    await connection.executemany(
        "UPDATE notes SET text = $3 WHERE house = $1 AND subject = $2",
        [(house, subject, mention.sub(ERASED, text)) for subject, text in rows],
    )
