"""Reading the log for the projections. Most events, such as bets, matter to them only for the coin that they move."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

import msgspec

from bryony_domain.core.events import EVENT_TYPES, Event, Fact
from bryony_domain.ledger.accounts import Transfer
from bryony_domain.rules import decode
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Database

BLOCK_BITS = 11


class Slice(NamedTuple):
    events: list[Event[Fact]]
    """Those of the types that were asked for."""
    gains: dict[int, dict[str, int]]
    """By block of positions, in order: what all events together added to each account that moved."""

    def only(self, types: Collection[str]) -> "Slice":
        wanted = set(types)
        return Slice([event for event in self.events if event.type in wanted], self.gains)


class _Moved(msgspec.Struct, gc=False):
    transfers: tuple[Transfer, ...]


_moved = msgspec.json.Decoder(_Moved).decode_lines


async def read_slice(database: Database, house: str, after: int, through: int, types: Collection[str]) -> Slice:
    # A type that this release does not know is decoded, and so refused.
    async with database.reading() as connection:
        blocks = await connection.fetch(
            rf"""SELECT block, whole, skimmed
                 FROM generate_series(($2::bigint + 1) >> {BLOCK_BITS}, $3::bigint >> {BLOCK_BITS}) AS block, LATERAL (
                     SELECT array_agg(line ORDER BY position) FILTER (WHERE NOT skim) AS whole,
                            string_agg(line, '\x0a') FILTER (WHERE skim) AS skimmed
                     FROM (SELECT position, line, type = ANY($4) AS skim FROM events
                           WHERE house = $1 AND position >= greatest(block << {BLOCK_BITS}, $2 + 1)
                             AND position < least((block + 1) << {BLOCK_BITS}, $3 + 1) OFFSET 0) AS own) AS lines
                 ORDER BY block""",
            *(house, after, through, list(EVENT_TYPES.keys() - types)),
        )
    read = Slice([], {})
    async for block, whole, skimmed in paced(blocks):
        events = [decode(line) async for line in paced(whole or ())]
        read.events.extend(events)
        read.gains[block] = gains_in(skimmed or b"", events)
    return read


def gains_in(lines: bytes, decoded: Iterable[Event[Fact]] = ()) -> dict[str, int]:
    """What the events in these lines, with those that are decoded already, add to each account that they move."""
    gains: defaultdict[str, int] = defaultdict(int)
    events: list[Event[Fact] | _Moved] = [*decoded, *_moved(lines)]
    for event in events:
        for transfer in event.transfers:
            gains[transfer.source] -= transfer.amount
            gains[transfer.to] += transfer.amount
    return gains
