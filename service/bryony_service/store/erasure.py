"""Taking a person's name, reference and notes out of the database. The log never held them."""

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
    former = list(dict.fromkeys([*await _take_former(connection, house, person.player, at), " ".join(was.split())]))
    await connection.execute(
        "INSERT INTO retained (house, player, name, until) VALUES ($1, $2, $3, $4)",
        *(house, person.player, "\n".join(former[:FORMER_RECORDS]), later(at, retention_days * 86_400)),
    )


async def _take_former(connection: Connection, house: str, player: str, at: str) -> list[str]:
    row = await connection.fetchrow(
        "DELETE FROM retained WHERE house = $1 AND player = $2 RETURNING name, until", house, player
    )
    return row["name"].splitlines() if row and row["until"] > at else []


async def _retain(connection: Connection, house: str, person: Person, at: str, retention_days: int | None) -> None:
    former = await _take_former(connection, house, person.player, at)
    if retention_days is not None:
        name = f"{person.name} (formerly {'; '.join(former)})" if former else person.name
        await connection.execute(
            f"""INSERT INTO retained (house, player, name, ref, born, until)
               SELECT house, $2, $3, $4, $5, $6 FROM heads WHERE house = $1
               AND EXISTS (SELECT FROM events WHERE house = $1 AND {in_stream("$2")} AND type || '' = ANY($7))""",
            *(house, *person._replace(name=name), later(at, retention_days * 86_400), _MOVE_CASH),
        )


async def erase_person(
    connection: Connection, house: str, key: bytes, player: str, at: str, retention_days: int | None
) -> None:
    await hold_ref(connection, house, key, player, at)
    for person in await people(connection, house, [player]):
        if person.name:
            await _retain(connection, house, person, at, retention_days)
            await strike_person(connection, house, key, player, person.name, person.ref or "")
    await rewrite_person(connection, house, Person(player, None, None))
    await erase_refs(connection, house, player)
    await connection.execute("DELETE FROM notes WHERE house = $1 AND player = $2", house, player)
