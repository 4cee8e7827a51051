"""An erased guest's name in other people's notes. What is surely theirs is struck; the rest is left to a manager."""

import re
import unicodedata
from collections.abc import Collection
from hashlib import blake2b
from typing import NamedTuple

from bryony_service.base.names import fold, name_key, word_patterns, words_of
from bryony_service.postgres.database import Connection
from bryony_service.store.texts import in_any_case

ERASED = "[erased]"

_LETTER = r"[\w\u0300-\u036f\xad]"
_WORD = re.compile(rf"{_LETTER}+(?:['’ʼ](?![sS]\b){_LETTER}+)*")
_GAP = r"[\s,.‐-―-]+"
# Parts of names that tell nobody apart.
PARTICLES = {"the", "of", "and", "in", "at", "on", "to", "de", "la", "le", "van", "von", "der"}


class Mention(NamedTuple):
    subject: str
    player: str | None
    text: str
    struck: str
    """The text as it would be."""


def _digest(key: bytes, word: str) -> bytes:
    return blake2b(fold(word).encode(), key=key, person=b"bryony/1/mention", digest_size=8).digest()


def _whole(pattern: str) -> str:
    return f"(?<!{_LETTER})(?:{pattern})(?!{_LETTER})"


def is_unmistakable(ref: str) -> bool:
    """One that is only a word or a number may mean anything."""
    return bool(len(ref) > 3 and re.search(r"[^\W\d]", ref) and re.search(r"[\d@]", ref))


def _sure_patterns(name: str, ref: str) -> list[str]:
    """For a full name, and for an unmistakable reference. `Will` alone may mean anything."""
    spelled = [word_patterns(word)[0] for word in words_of(name)]
    found = []
    if len(spelled) > 1:
        found.append(_whole(f"{in_any_case(name)}|{_GAP.join(spelled)}|{spelled[-1]},\\s*{_GAP.join(spelled[:-1])}"))
    elif spelled and len(name) > 2 and all(unicodedata.east_asian_width(letter) == "W" for letter in name):
        found.append(spelled[0])  # A full name, in a script that has no spaces.
    if is_unmistakable(ref):
        found.append(_whole(in_any_case(ref)))
    return found


def _struck(key: bytes, text: str, digests: Collection[bytes]) -> str:
    parts = (
        _WORD.sub(lambda word: ERASED if _digest(key, word[0]) in digests else word[0], part)
        for part in text.split(ERASED)
    )
    return ERASED.join(parts)


async def strike_person(connection: Connection, house: str, key: bytes, player: str, name: str, ref: str) -> None:
    """Of a doubtful note, only keyed hashes of the words in doubt are kept, until a manager has answered."""
    name, ref = name.strip(), ref.strip()
    sure = _sure_patterns(name, ref)
    parts = [word for word in _WORD.findall(name) if len(word) > 1 and fold(word) not in PARTICLES]
    # Anything shorter, such as the reference 12, is in too many notes by chance.
    refs = [ref] if len(ref) > 3 else []
    patterns = word_patterns(name) + [in_any_case(each) for each in (*parts, *refs)]
    # The names of staff and of tokens are other people's own.
    rows = await connection.fetch(
        """SELECT subject, text, name FROM notes LEFT JOIN people USING (house, player)
           WHERE house = $1 AND text ~ ANY($2) AND subject !~ '^(tok|stf)_' AND player IS DISTINCT FROM $3""",
        *(house, patterns, player),
    )
    for subject, text, about in rows:
        left = text
        if sure and name_key(about or "") != name_key(name):
            left = re.sub("|".join(sure), ERASED, text)
        if left != text:
            await _rewrite(connection, house, subject, left)
        of_ref = [word for each in refs if re.search(_whole(in_any_case(each)), left) for word in _WORD.findall(each)]
        present = {fold(word) for word in _WORD.findall(left.replace(ERASED, " "))}
        if doubtful := {_digest(key, word) for word in parts + of_ref if fold(word) in present}:
            await connection.execute(
                "INSERT INTO mentions (house, player, subject, words) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
                *(house, player, subject, list(doubtful)),
            )


async def mentions_of(
    connection: Connection, house: str, key: bytes, player: str, after: str, limit: int, only: str | None = None
) -> list[Mention]:
    rows = await connection.fetch(
        """SELECT subject, notes.player, text, words FROM mentions JOIN notes USING (house, subject)
           WHERE house = $1 AND mentions.player = $2 AND subject > $3 AND subject = coalesce($5, subject)
           ORDER BY subject LIMIT $4""",
        *(house, player, after, limit, only),
    )
    return [Mention(subject, about, text, _struck(key, text, words)) for subject, about, text, words in rows]


async def settle_mention(connection: Connection, house: str, player: str, mention: Mention, strike: bool) -> None:
    if strike:
        await _rewrite(connection, house, mention.subject, mention.struck)
    await connection.execute(
        "DELETE FROM mentions WHERE house = $1 AND player = $2 AND subject = $3", house, player, mention.subject
    )


async def _rewrite(connection: Connection, house: str, subject: str, text: str) -> None:
    await connection.execute("UPDATE notes SET text = $3 WHERE house = $1 AND subject = $2", house, subject, text)
