"""Making exports and receipts. A connection is held for one page at a time, since the log behind a head never changes."""

from collections.abc import AsyncGenerator, Sequence

import msgspec

from bryony_domain.audit.proofs import inclusion_path
from bryony_domain.audit.receipts import Proven
from bryony_domain.tables.round import LiveRound
from bryony_service.audit.files import Heading
from bryony_service.node.house import House
from bryony_service.postgres.database import Connection
from bryony_service.store.head import Head, LogDamaged, head_of
from bryony_service.store.log import Horizon, Stored, find_events
from bryony_service.store.tree import prove

EXPORT_PAGE = 500
RECEIPT_PAGE = 16

_encode_lines = msgspec.json.Encoder().encode_lines


async def _horizon(connection: Connection, house: House) -> tuple[Head, Horizon]:
    # Not through the writer: it acts on deadlines, and an export of a stopped house must change nothing.
    rows = await connection.fetch(
        """SELECT size, frontier, heads.seal, at, value
           FROM heads LEFT JOIN records ON records.house = heads.house AND kind = $2
           WHERE heads.house = $1""",
        house.name,
        LiveRound.kind,
    )
    head = head_of(rows[0] if rows else None)
    await house.writer.last_head.accept(connection, head)
    live = (msgspec.json.decode(row["value"], type=LiveRound) for row in rows if row["value"])
    return head, Horizon(head.size, {pointer.id: pointer.round for pointer in live})


async def export(house: House) -> AsyncGenerator[bytes, None]:
    """The log as it stands now, however long the reading takes and whatever is played meanwhile."""
    async with house.database.reading() as connection:
        head, horizon = await _horizon(connection, house)
    yield _encode_lines([Heading(house.signer.checkpoint(head.tree))])
    for after in range(0, head.size, EXPORT_PAGE):
        through = min(after + EXPORT_PAGE, head.size)
        async with house.database.reading() as connection:
            page = await find_events(connection, house.name, after, through, None)
        if len(page) != through - after:
            raise LogDamaged(f"an event after position {after} is missing from the database")
        yield b"\n".join(map(horizon.show, page)) + b"\n"


async def receipt(house: House, round: str, events: Sequence[Stored]) -> AsyncGenerator[bytes, None]:
    """`events` are those of a round that has ended."""
    head = await house.writer.head()
    yield _encode_lines([Heading(house.signer.checkpoint(head.tree), round)])
    for start in range(0, len(events), RECEIPT_PAGE):
        page = events[start : start + RECEIPT_PAGE]
        async with house.database.reading() as connection:
            proofs = await prove(connection, house.name, [inclusion_path(event.position, head.size) for event in page])
        yield _encode_lines(
            Proven(event.position, event.line.decode(), proof) for event, proof in zip(page, proofs, strict=True)
        )
