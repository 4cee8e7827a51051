"""Free text about people. It is kept beside the log and not in it, so that it can be erased."""

import re
from collections.abc import Awaitable, Callable, Sequence
from datetime import date
from typing import NamedTuple

from bryony_domain.core.events import Event, Fact
from bryony_service.base.names import word_patterns
from bryony_service.postgres.database import Connection


class Person(NamedTuple):
    player: str
    name: str | None
    ref: str | None
    born: date | None = None


# With the erased who are retained beyond the time `$2`, if that is given. Citus cannot route a join that compares with null.
_PEOPLE = """(SELECT own.player, coalesce(own.name, kept.name) AS name, coalesce(own.ref, kept.ref) AS ref,
                     coalesce(own.born, kept.born) AS born
              FROM people own
              LEFT JOIN retained kept ON (kept.house, kept.player) = (own.house, own.player)
                                     AND until > coalesce($2, '~')
              WHERE own.house = $1) AS person"""


async def write_person(connection: Connection, house: str, person: Person) -> None:
    await connection.execute(
        "INSERT INTO people (house, player, name, ref, born) VALUES ($1, $2, $3, $4, $5)", house, *person
    )


async def rewrite_person(connection: Connection, house: str, person: Person) -> None:
    await connection.execute(
        """UPDATE people SET name = $3, ref = $4, born = $5, seal = CASE WHEN ref = $4 THEN seal END
           WHERE house = $1 AND player = $2""",
        *(house, *person),
    )


async def people_with_refs(connection: Connection, house: str, refs: Sequence[str]) -> list[Person]:
    rows = await connection.fetch(
        "SELECT player, name, ref, born FROM people WHERE house = $1 AND ref = ANY($2) ORDER BY player", house, refs
    )
    return [Person(*row) for row in rows]


async def people(
    connection: Connection, house: str, players: Sequence[str], retained_at: str | None = None
) -> list[Person]:
    rows = await connection.fetch(
        f"SELECT * FROM {_PEOPLE} WHERE player = ANY($3) ORDER BY player", house, retained_at, players
    )
    return [Person(*row) for row in rows]


async def search_people(
    connection: Connection, house: str, part: str, after: str, limit: int, retained_at: str | None = None
) -> list[Person]:
    """Those whose reference holds `part`, in any case, or whose name holds each of its words, whatever their accents."""
    # A SQL_ASCII database knows no accents, and finds a name only as it is spelled.
    rows = await connection.fetch(
        f"""SELECT * FROM {_PEOPLE} WHERE player > $3 AND ($5 = '' OR name ~ ALL($6) OR name ~ $5 OR ref ~ $5)
            ORDER BY player LIMIT $4""",
        *(house, retained_at, after, limit, in_any_case(part), _in_a_name(part)),
    )
    return [Person(*row) for row in rows]


def is_found_by(part: str, person: Person) -> bool:
    """As `search_people` would judge."""
    named = all(re.search(pattern, person.name or "") for pattern in _in_a_name(part))
    return named or re.search(in_any_case(part), person.ref or "") is not None


def _in_a_name(part: str) -> list[str]:
    return word_patterns(part) or [in_any_case(part)]


def in_any_case(text: str) -> str:
    """A regular expression. It is spelled out, because under the C locale PostgreSQL knows the cases of ASCII alone."""
    return "".join(_either_case(letter) for letter in text)


def _either_case(letter: str) -> str:
    cases = {case for case in (letter, letter.lower(), letter.upper()) if len(case) == 1}
    # Neither a class nor an escape: in a SQL_ASCII database, a letter such as ë is two characters.
    return f"(?:{'|'.join(map(re.escape, sorted(cases)))})"


async def write_note(connection: Connection, house: str, subject: str, player: str | None, text: str) -> None:
    await connection.execute(
        "INSERT INTO notes (house, subject, player, text) VALUES ($1, $2, $3, $4)", house, subject, player, text
    )


def slip_of(position: object) -> str:
    """The subject under which a payment's slip is kept."""
    return f"slip:{position}"


def noting(
    house: str, text: str | None, player: str | None = None, slip: str | None = None
) -> Callable[[Connection, Sequence[Event[Fact]]], Awaitable[None]] | None:
    """Keep a note or a reason, and a slip, under the position of the order's first event."""

    async def write(connection: Connection, events: Sequence[Event[Fact]]) -> None:
        if not events:
            return
        position = events[0].position
        for subject, words in ((str(position), text), (slip_of(position), slip)):
            if words:
                await write_note(connection, house, subject, player, words)

    return write if text or slip else None


async def notes(connection: Connection, house: str, subjects: Sequence[str]) -> dict[str, str]:
    rows = await connection.fetch(
        "SELECT subject, text FROM notes WHERE house = $1 AND subject = ANY($2)", house, subjects
    )
    return {row["subject"]: row["text"] for row in rows}
