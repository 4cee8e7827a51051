"""Taking a person's name, reference and notes out of the database. The log never held them."""

from bryony_domain.core.times import later
from bryony_domain.ledger.accounts import CAGE
from bryony_domain.ledger.chart import MOVEMENTS
from bryony_service.postgres.database import Connection
from bryony_service.store.mentions import strike_person
from bryony_service.store.outside import erase_refs
from bryony_service.store.register import hold_ref
from bryony_service.store.texts import Person, people, rewrite_person

_MOVE_CASH = [type for type, movement in MOVEMENTS.items() if any(CAGE in route for route in movement.routes)]


async def erase_person(
    connection: Connection, house: str, key: bytes, player: str, at: str, retention_days: int | None
) -> None:
    await hold_ref(connection, house, key, player, at)
    if retention_days is not None:
        await connection.execute(
            """INSERT INTO retained (house, player, name, ref, born, until)
               SELECT house, player, name, ref, born, $3 FROM people
               WHERE house = $1 AND player = $2 AND name IS NOT NULL
                 AND EXISTS (SELECT FROM events WHERE house = $1 AND stream = $2 AND type || '' = ANY($4))""",
            *(house, player, later(at, retention_days * 86_400), _MOVE_CASH),
        )
    for person in await people(connection, house, [player]):
        if person.name:
            await strike_person(connection, house, key, player, person.name, person.ref or "")
    await rewrite_person(connection, house, Person(player, None, None))
    await erase_refs(connection, house, player)
    await connection.execute("DELETE FROM notes WHERE house = $1 AND player = $2", house, player)
