"""The text of outside games' refs and rounds, which the log has only as hashes, and the searches that start from it."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

from bryony_domain.tables.wallet import Debited, PaidOut, PayoutHeld, Ref, RolledBack
from bryony_service.postgres.database import Connection
from bryony_service.store.log import in_stream

_LISTED = [kind.event_type for kind in (Debited, PaidOut, PayoutHeld, RolledBack)]

Span = tuple[int, int]
"""The positions after which, and through which, to look."""


class RefText(NamedTuple):
    position: int
    """Of the ref's first event."""
    table: str
    hash: str
    ref: str
    round: str | None


def hashed(key: bytes, text: str) -> str:
    """Keyed, since a provider may put a name in a ref, and a plain hash would confirm a guess at it after erasure."""
    return blake2b(text.encode(), key=key, person=b"outside ref", digest_size=16).hexdigest()


async def texts_at(connection: Connection, house: str, table: str, positions: Sequence[int]) -> dict[int, RefText]:
    rows = await connection.fetch(
        """SELECT position, "table", hash, ref, round FROM outside_refs
           WHERE house = $1 AND "table" = $2 AND position = ANY($3::bigint[])""",
        house,
        table,
        positions,
    )
    return {row["position"]: RefText(*row) for row in rows}


async def refs_of_round(connection: Connection, house: str, table: str, round: str, limit: int) -> list[str]:
    """Their hashes."""
    rows = await connection.fetch(
        'SELECT hash FROM outside_refs WHERE house = $1 AND "table" = $2 AND round = $3 LIMIT $4',
        house,
        table,
        round,
        limit,
    )
    return [hash for (hash,) in rows]


async def transaction_lines(
    connection: Connection,
    house: str,
    table: str,
    span: Span,
    limit: int,
    *,
    among: Sequence[int] | None,
    player: str | None,
    unsettled: bool,
    newest: bool,
) -> list[bytes]:
    arguments: list[object] = [house, table, *span, limit, [Debited.event_type] if unsettled else _LISTED]

    def given(value: object) -> str:
        arguments.append(value)
        return f"${len(arguments)}"

    filters = []
    if among is not None:
        filters.append(f"AND position = ANY({given(among)}::bigint[])")
    if player is not None:
        filters.append(f"AND position IN (SELECT position FROM entries WHERE house = $1 AND player = {given(player)})")
    if unsettled:
        filters.append(_UNSETTLED)
    rows = await connection.fetch(
        f"""SELECT line FROM events
            WHERE house = $1 AND {in_stream("$2")} AND position > $3 AND position <= $4 AND type = ANY($6::text[])
              {" ".join(filters)}
            ORDER BY position {"DESC" if newest else ""} LIMIT $5""",
        *arguments,
    )
    return [line for (line,) in rows]


def _state_of(hash: str) -> str:
    return f"(SELECT value::jsonb FROM records WHERE house = $1 AND kind = '{Ref.kind}' AND id = $2 || ' ' || {hash})"


# A debit that stands, which no standing payout names or shares a player's round with.
_UNSETTLED = f"""AND EXISTS (
    SELECT FROM {_state_of("(convert_from(line, 'UTF8')::json #>> '{data,ref}')")} AS debit (state)
    WHERE NOT state ?| '{{payouts,undone}}' AND NOT EXISTS (
        SELECT FROM outside_refs own JOIN outside_refs other USING (house, "table", round),
            LATERAL {_state_of("other.hash")} AS payout (state)
        WHERE own.house = $1 AND own."table" = $2 AND own.position = events.position
          AND payout.state -> 'player' = debit.state -> 'player' AND payout.state #>> '{{contents,0}}' <> 'debit'
          AND payout.state ? 'done' AND NOT payout.state ? 'undone' AND payout.state #>> '{{contents,3}}' IS NULL)
    OFFSET 0)"""


async def erase_refs(connection: Connection, house: str, player: str) -> None:
    """Their hashes stay, so each still acts only once."""
    await connection.execute(
        """DELETE FROM outside_refs WHERE house = $1 AND ("table", position) IN (
               SELECT stream, position FROM entries JOIN events USING (house, position)
               WHERE house = $1 AND player = $2 AND type = ANY($3::text[]))""",
        house,
        player,
        _LISTED,
    )
