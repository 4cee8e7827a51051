"""Reading the watches: those that have an alert to raise, and what a table's wheel or dice have shown."""

from msgspec import Struct

from bryony_domain.edge.folio import Subject
from bryony_domain.edge.watches import TableWatch, Watch
from bryony_service.projections.keeping import Cursor, read_watch
from bryony_service.projections.pacing import paced
from bryony_service.store.database import Connection


async def raised_watches(connection: Connection, house: str, cursor: Cursor) -> dict[Subject, Watch]:
    rows = await connection.fetch(
        "SELECT kind, id, state FROM watches WHERE house = $1 AND generation = $2 AND raised", house, cursor.generation
    )
    return {(kind, id): read_watch(kind, state) async for kind, id, state in paced(rows)}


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
        TableWatch.kind,
        table,
    )
    watch = read_watch(TableWatch.kind, state or "{}")
    assert isinstance(watch, TableWatch)
    return [
        FaceCount(die, face, count, sum(bias.counts) / len(bias.counts))
        for die, bias in watch.dice.items()
        for face, count in zip(bias.faces, bias.counts, strict=True)
    ]
