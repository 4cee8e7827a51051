"""Reading the monitors: those that have an alert to raise, and what a table's wheel or dice have shown."""

from msgspec import Struct

from bryony_domain.edge.monitors import Monitor, TableMonitor
from bryony_domain.edge.projection import Subject
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection
from bryony_service.projections.cursors import Cursor
from bryony_service.projections.edge import read_monitor


async def raised_monitors(connection: Connection, house: str, cursor: Cursor) -> dict[Subject, Monitor]:
    rows = await connection.fetch(
        "SELECT kind, id, state FROM watches WHERE house = $1 AND generation = $2 AND raised", house, cursor.generation
    )
    return {(kind, id): read_monitor(kind, state) async for kind, id, state in paced(rows)}


class FaceCount(Struct, frozen=True):
    die: str
    """Such as `wheel`, `die` or `talus`."""
    face: int
    count: int
    expected: float


async def face_counts(connection: Connection, house: str, cursor: Cursor, table: str) -> list[FaceCount]:
    state = await connection.fetchval(
        "SELECT state FROM watches WHERE house = $1 AND generation = $2 AND kind = $3 AND id = $4",
        house,
        cursor.generation,
        TableMonitor.kind,
        table,
    )
    monitor = read_monitor(TableMonitor.kind, state or "{}")
    assert isinstance(monitor, TableMonitor)
    return [
        FaceCount(die, face, count, sum(bias.counts) / len(bias.counts))
        for die, bias in monitor.dice.items()
        for face, count in zip(bias.faces, bias.counts, strict=True)
    ]
