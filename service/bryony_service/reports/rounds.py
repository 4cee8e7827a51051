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


_ROUND = """SELECT position, latest, day FROM ended_rounds
            WHERE house = $1 AND generation = $2 AND position > $3 AND position <= $4 AND ($6::text IS NULL OR "table" = $6)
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
    page = f"ORDER BY position {'DESC' if newest else 'ASC'} LIMIT $5"
    # Each reads along the index of what narrows the search most, so that its cost is that of the page.
    if player:
        search = f"""SELECT found.* FROM (SELECT position AS entry FROM entries WHERE house = $1 AND player = $7
                                          AND position > $3 AND position <= $4) AS own,
                     LATERAL ({_ROUND} AND position = entry LIMIT 1) AS found {page.replace("position", "entry")}"""
    elif min_win:
        search = f"""SELECT found.* FROM generate_series({min_win.bit_length()}, {MAX_BALANCE.bit_length()}) AS bits,
                     LATERAL ({_ROUND} AND magnitude > 0 AND magnitude = bits::smallint {page}) AS found {page}"""
    else:
        search = f"""{_ROUND} {'AND "table" = $6' if table else ""} {page}"""
    rows = await connection.fetch(
        f"""SELECT day, (SELECT line FROM events WHERE house = $1 AND position = page.position),
                   (SELECT line FROM events WHERE house = $1 AND position = latest AND latest > page.position)
            FROM ({search}) AS page {page}""",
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
