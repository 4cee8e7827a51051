"""What only the operator of an installation does, from the command line."""

from typing import NamedTuple

from bryony_domain.house.roles import OPERATOR
from bryony_service.node.node import Node
from bryony_service.projections.rebuild import rebuild
from bryony_service.store import searches
from bryony_service.store.repair import repair_books
from bryony_service.store.rows import Row
from bryony_service.usecases.call import Call, usecase


class HouseEntry(NamedTuple):
    house: str
    time_zone: str
    cut_off_hour: int
    day: str
    events: int
    key: str


async def list_houses(node: Node) -> list[HouseEntry]:
    async with node.database.reading() as connection:
        found = await searches.houses(connection)
    return [
        HouseEntry(name, house.time_zone, house.cut_off_hour, house.day, size, (await node.house(name)).signer.key)
        for name, size, house in found
    ]


@usecase(by={OPERATOR})
async def replace_owner_token(call: Call) -> str:
    """Issue a new owner's token, and revoke those that were issued in this way before."""
    issued: list[str] = []
    await call.house.replace_owner_token(issued.append)
    return issued[-1]


@usecase(by={OPERATOR})
async def rebuild_house(call: Call) -> tuple[list[Row], int]:
    """The rows that did not agree with the log, and the position that the new reports have reached."""
    database, house = call.node.database, call.house
    return await repair_books(database, house.name, house.keys.seal), await rebuild(database, house.name)
