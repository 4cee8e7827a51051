"""Each witness's newest cosigned checkpoint. It is kept beside the log, which it would otherwise keep lengthening."""

from collections.abc import Sequence
from hashlib import sha256
from itertools import groupby
from typing import NamedTuple

from bryony_domain.tables.round import LiveRound
from bryony_domain.tables.round_events import RoundStarted
from bryony_service.postgres.database import Connection
from bryony_service.store.log import in_stream


class StoredCosignature(NamedTuple):
    witness: str
    size: int
    time: int
    """In seconds since 1970, by the witness's clock."""
    line: str


async def keep_if_newer(connection: Connection, house: str, cosignature: StoredCosignature) -> None:
    await connection.execute(
        """INSERT INTO cosignatures AS kept (house, witness, size, time, line) VALUES ($1, $2, $3, $4, $5)
           ON CONFLICT (house, witness) DO UPDATE SET size = excluded.size, time = excluded.time, line = excluded.line
           WHERE (excluded.size, excluded.time) > (kept.size, kept.time)""",
        house,
        *cosignature,
    )


async def newest(connection: Connection, house: str) -> list[StoredCosignature]:
    """The longest log first."""
    rows = await connection.fetch(
        "SELECT witness, size, time, line FROM cosignatures WHERE house = $1 ORDER BY size DESC, witness", house
    )
    return [StoredCosignature(*row) for row in rows]


async def round_digests(connection: Connection, house: str, rounds: Sequence[LiveRound]) -> dict[str, bytes]:
    """What a share must sign, for each of these rounds. Their betting has closed."""
    rows = await connection.fetch(
        rf"""SELECT live.round, type, leaf FROM unnest($2::text[], $3::text[], $4::bigint[]) AS live (stream, round, first),
            LATERAL (SELECT position, type, sha256('\x00'::bytea || line) AS leaf FROM events
                     WHERE house = $1 AND {in_stream("live.stream")} AND position >= live.first
                       AND round = live.round
                     ORDER BY position) AS own
            ORDER BY live.round, position""",
        house,
        [live.id for live in rounds],
        [live.round for live in rounds],
        [live.first for live in rounds],
    )
    digests = {}
    for round, events in groupby(rows, key=lambda row: row["round"]):
        digest = sha256()
        for _, type, leaf in events:
            digest.update(leaf)
            if type == RoundStarted.event_type:
                digests[round] = digest.digest()
    return digests
