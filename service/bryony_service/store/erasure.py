"""Taking a person's name, reference and notes out of the database. The log never held them."""

from collections.abc import Sequence

from bryony_domain.core.times import later
from bryony_domain.ledger.accounts import CAGE
from bryony_domain.ledger.chart import MOVEMENTS
from bryony_service.postgres.database import Connection
from bryony_service.store.log import in_stream
from bryony_service.store.mentions import strike_person
from bryony_service.store.outside import erase_refs
from bryony_service.store.register import hold_ref
from bryony_service.store.texts import Person, people, rewrite_person

FORMER_RECORDS = 20
"""The earliest are kept, so that more changes cannot push the true one out."""

_MOVE_CASH = [type for type, movement in MOVEMENTS.items() if any(CAGE in route for route in movement.routes)]


async def retain_former(connection: Connection, house: str, person: Person, at: str, retention_days: int) -> None:
    """To be called before a record is changed, or a false name put in just before an erasure would be all that is kept.

    Until the guest is erased, their row's `name` lists the former records, one to a line. No reader is shown it.
    """
    was = ", ".join(str(detail) for detail in (person.name, person.ref, person.born) if detail)
    earlier = await _take_former(connection, house, [person.player], at)
    former = list(dict.fromkeys([*earlier.get(person.player, ()), " ".join(was.split())]))
    await connection.execute(
        "INSERT INTO retained (house, player, name, until) VALUES ($1, $2, $3, $4)",
        *(house, person.player, "\n".join(former[:FORMER_RECORDS]), later(at, retention_days * 86_400)),
    )


async def _take_former(connection: Connection, house: str, players: Sequence[str], at: str) -> dict[str, list[str]]:
    rows = await connection.fetch(
        "DELETE FROM retained WHERE house = $1 AND player = ANY($2) RETURNING player, name, until", house, players
    )
    return {player: name.splitlines() for player, name, until in rows if until > at}


async def retain(connection: Connection, house: str, players: Sequence[str], at: str, days: int | None) -> None:
    """To be called before any erasure. Those who have moved cash stay known to auditors for so many days."""
    named = [person for person in await people(connection, house, players) if person.name]
    former = await _take_former(connection, house, [person.player for person in named], at)
    if days is None or not named:
        return
    ids, names, refs, born = zip(*named, strict=True)
    in_full = [
        f"{it} (formerly {'; '.join(former[id])})" if id in former else it for id, it in zip(ids, names, strict=True)
    ]
    moved_cash = await connection.fetchval(
        f"""SELECT array_agg(player) FROM unnest($2::text[]) AS player,
            LATERAL (SELECT FROM events WHERE house = $1 AND {in_stream("player")} AND type || '' = ANY($3)
                     LIMIT 1) AS payment""",
        *(house, ids, _MOVE_CASH),
    )
    # Apart, and from `heads`, so that Citus sends it to the worker whole and needs no two-phase commit.
    await connection.execute(
        """INSERT INTO retained (house, player, name, ref, born, until)
           SELECT house, who.*, $6
           FROM heads, unnest($2::text[], $3::text[], $4::text[], $5::date[]) AS who (player, name, ref, born)
           WHERE house = $1 AND player = ANY($7)""",
        *(house, ids, in_full, refs, born, later(at, days * 86_400), moved_cash or []),
    )


async def erase_person(
    connection: Connection, house: str, key: bytes, player: str, at: str, retention_days: int | None
) -> None:
    await hold_ref(connection, house, key, player, at)
    await retain(connection, house, [player], at, retention_days)
    for person in await people(connection, house, [player]):
        if person.name:
            await strike_person(connection, house, key, player, person.name, person.ref or "")
    await rewrite_person(connection, house, Person(player, None, None))
    await erase_refs(connection, house, player)
    await connection.execute("DELETE FROM notes WHERE house = $1 AND player = $2", house, player)
