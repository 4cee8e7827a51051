"""Searching the rounds that have ended."""

from typing import Literal

from msgspec import Struct

from bryony_domain.ledger.accounts import MAX_BALANCE
from bryony_domain.rules import decode
from bryony_domain.tables.correction_events import RoundResettled
from bryony_domain.tables.round_events import RoundSettled, RoundVoided
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection
from bryony_service.projections.cursors import Cursor


class PlayerResult(Struct):
    player: str
    stake: int
    net: int


class EndedRound(Struct):
    id: str
    position: int
    """Of its end."""
    at: str
    day: str
    """The gaming day in which it ended, even if it was corrected in a later one."""
    table: str
    phase: Literal["settled", "void"]
    corrected: bool
    turnover: int
    top_win: int
    """The greatest `net` of any one player, or 0."""
    results: list[PlayerResult]
    """As they stand, after any correction."""


_FITS = """house = $1 AND generation = $2 AND ($6::text IS NULL OR "table" = $6)
           AND ($8::bigint = 0 OR EXISTS (SELECT FROM json_each_text(wins::json)
                                          WHERE value::bigint >= $8 AND key = coalesce($7, key)))"""


async def find_rounds(
    connection: Connection,
    house: str,
    cursor: Cursor,
    span: tuple[int, int],
    limit: int,
    *,
    newest: bool,
    table: str | None,
    player: str | None,
    min_win: int,
) -> list[EndedRound]:
    page = f"{'DESC' if newest else 'ASC'} LIMIT $5"

    def along(order: str, condition: str) -> str:
        return f"""SELECT position, latest, day FROM ended_rounds
                   WHERE {_FITS} AND {condition} AND {order} > $3 AND {order} <= $4 ORDER BY {order} {page}"""

    # Each reads along the index of what narrows the search most, so that its cost is that of the page.
    if player:
        search = f"""SELECT found.* FROM entries, LATERAL (SELECT position, latest, day FROM ended_rounds
                                                           WHERE {_FITS} AND position = entries.position LIMIT 1) AS found
                     WHERE house = $1 AND player = $7 AND entries.position > $3 AND entries.position <= $4
                     ORDER BY entries.position {page}"""
    elif table:
        search = along("position + 0", '"table" = $6')
    elif min_win:
        search = f"""SELECT found.* FROM generate_series({min_win.bit_length()}, {MAX_BALANCE.bit_length()}) AS bits,
                     LATERAL ({along("position + 0", "magnitude > 0 AND magnitude = bits::smallint")}) AS found
                     ORDER BY position {page}"""
    else:
        search = along("position", "true")
    rows = await connection.fetch(
        f"""SELECT day, (SELECT line FROM events WHERE house = $1 AND position = page.position),
                   (SELECT line FROM events WHERE house = $1 AND position = latest AND latest > page.position)
            FROM ({search}) AS page ORDER BY position {page}""",
        *(house, cursor.generation, *span, limit, table, player, min_win),
    )
    return [_round(*row) async for row in paced(rows)]


def _round(day: str, line: bytes, correction: bytes | None) -> EndedRound:
    end = decode(line)
    latest = decode(correction).data if correction else end.data
    assert end.round and isinstance(latest, RoundSettled | RoundVoided | RoundResettled)
    void = isinstance(latest, RoundVoided)
    results = [
        PlayerResult(result.player, sum(item.stake for item in result.items if not item.prisoner), result.net)
        for result in latest.results
    ]
    return EndedRound(
        id=end.round,
        position=end.position,
        at=end.at,
        day=day,
        table=end.stream,
        phase="void" if void else "settled",
        corrected=correction is not None,
        turnover=0 if void else sum(result.stake for result in results),
        top_win=max([0, *(result.net for result in results)]),
        results=results,
    )
