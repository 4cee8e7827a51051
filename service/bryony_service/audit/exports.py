"""Making exports, receipts and schedules. A connection is held for one page at a time: what is behind a head stays."""

from collections.abc import AsyncGenerator, Sequence
from hashlib import sha256

import msgspec

from bryony_domain.audit.corrections import RoundCorrection
from bryony_domain.audit.proofs import consistency_path, inclusion_path
from bryony_domain.audit.receipts import Proven
from bryony_domain.tables.round import LiveRound
from bryony_service.audit.files import Heading
from bryony_service.audit.schedule import Entry, signed_text
from bryony_service.base.cosignatures import Cosigned
from bryony_service.base.pacing import paced
from bryony_service.node.house import House
from bryony_service.postgres.database import Connection
from bryony_service.store import cosignatures
from bryony_service.store import schedule as scheduled
from bryony_service.store.cosignatures import StoredCosignature
from bryony_service.store.head import Head, LogDamaged, head_of
from bryony_service.store.log import Horizon, Stored, command_end, find_events
from bryony_service.store.tree import earlier_head, prove

EXPORT_PAGE = 500
RECEIPT_PAGE = 16
PART_EVENTS = 5_000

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
    stored = await newest_cosignatures(house)
    async with house.database.reading() as connection:
        head, horizon = await _horizon(connection, house)
    cosigned = await carried(house, stored, head, head.size)
    yield _encode_lines([Heading(house.signer.checkpoint(head.tree), cosigned=cosigned)])
    async for page in _pages(house, horizon, 0, head.size):
        yield page


async def next_part(house: House, after: int, with_cosignatures: bool) -> AsyncGenerator[bytes, None]:
    """An export that starts after a position, and stops at the end of a command once it has `PART_EVENTS`."""
    stored = await newest_cosignatures(house) if with_cosignatures else []
    head, horizon = await house.writer.read(lambda books: (house.writer.loaded_head(), Horizon.of(books)), fresh=False)
    tree = head.tree
    if head.size > after + PART_EVENTS:
        async with house.database.reading() as connection:
            size = await command_end(connection, house.name, after + PART_EVENTS, head.size)
            tree = await earlier_head(connection, house.name, tree, size)
    yield _encode_lines(
        [Heading(house.signer.checkpoint(tree), cosigned=await carried(house, stored, head, tree.size))]
    )
    async for page in _pages(house, horizon, after, tree.size):
        yield page


async def _pages(house: House, horizon: Horizon, start: int, end: int) -> AsyncGenerator[bytes, None]:
    for after in range(start, end, EXPORT_PAGE):
        through = min(after + EXPORT_PAGE, end)
        async with house.database.reading() as connection:
            page = await find_events(connection, house.name, after, through, None)
        if len(page) != through - after:
            raise LogDamaged(f"an event after position {after} is missing from the database")
        yield b"\n".join(map(horizon.show, page)) + b"\n"


async def receipt(
    house: House, round: str, events: Sequence[Stored], corrections: Sequence[RoundCorrection]
) -> AsyncGenerator[bytes, None]:
    """`events` are those of a round that has ended."""
    stored = await newest_cosignatures(house)
    head = await house.writer.head()
    cosigned = await carried(house, stored, head, head.size)
    remarks = {each.position: (each.by, each.reason) for each in corrections if each.by or each.reason}
    yield _encode_lines([Heading(house.signer.checkpoint(head.tree), round, cosigned, remarks)])
    for start in range(0, len(events), RECEIPT_PAGE):
        page = events[start : start + RECEIPT_PAGE]
        async with house.database.reading() as connection:
            proofs = await prove(connection, house.name, [inclusion_path(event.position, head.size) for event in page])
        yield _encode_lines(
            Proven(event.position, event.line.decode(), proof) for event, proof in zip(page, proofs, strict=True)
        )


async def schedule(house: House) -> AsyncGenerator[bytes, None]:
    digest = sha256()
    async for entries in _schedule_pages(house):
        digest.update(page := _encode_lines(entries))
        yield page
    yield _encode_lines([Entry(signed=house.signer.sign(signed_text(house.signer.name, digest.digest())))])


async def _schedule_pages(house: House) -> AsyncGenerator[list[Entry], None]:
    guests = await scheduled.GuestNames.of(house.database, house.name)
    for read in (scheduled.names, scheduled.reasons):
        last = ""
        while True:
            async with house.database.reading() as connection:
                page = await read(connection, house.name, last)
            if not page:
                break
            yield [
                Entry(position=int(subject), at=at, reason=guests.struck(text)) if at else Entry(subject, text)
                async for subject, text, at in paced(page)
                if at or read is scheduled.names
            ]
            last = page[-1].subject


async def newest_cosignatures(house: House) -> list[StoredCosignature]:
    """Read these before the head, so that none is of a longer log."""
    async with house.database.reading() as connection:
        return await cosignatures.newest(connection, house.name)


async def carried(house: House, stored: Sequence[StoredCosignature], head: Head, size: int) -> tuple[Cosigned, ...]:
    """Each witness's note, with the proof that ties it to the log of `size` events."""
    stored = [row for row in stored if 0 < row.size <= head.size]
    if not stored:
        return ()
    async with house.database.reading() as connection:
        trees = {at: await earlier_head(connection, house.name, head.tree, at) for at in {row.size for row in stored}}
        paths = [consistency_path(min(row.size, size), max(row.size, size)) for row in stored]
        proofs = await prove(connection, house.name, paths)
    # Ed25519 signs the same text the same way every time, so only the witness's own line is stored.
    notes = (house.signer.checkpoint(trees[row.size]) + row.line for row in stored)
    return tuple(map(Cosigned, notes, proofs))
