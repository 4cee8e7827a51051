"""The house-edge accounts: exact sums for each day and table, under each grouping."""

import asyncio
import math
from fractions import Fraction
from operator import add
from typing import Literal

from msgspec import Struct

from bryony_domain.edge.tally import tallies
from bryony_domain.games.catalogue import find_game
from bryony_domain.rules import decode
from bryony_domain.tables.round_events import RoundSettled
from bryony_service.store.database import Connection
from bryony_service.store.log import find_events

By = Literal["game", "table", "bet", "player", "dealer", "day"]


async def follow(connection: Connection, house: str, after: int, through: int) -> None:
    sums: dict[tuple[str, str, str, str, str, int], tuple[int, ...]] = {}
    for count, stored in enumerate(await find_events(connection, house, after, through, None, type="round.settled")):
        settled = decode(stored.line).data
        assert isinstance(settled, RoundSettled)
        scale = find_game(settled.game, settled.version).scale
        for grouping, key, tally in tallies(settled):
            row = grouping, settled.day, stored.stream, key, settled.game, scale
            sums[row] = tuple(map(add, sums[row], tally[:6])) if row in sums else tally[:6]
        if count % 4 == 3:
            await asyncio.sleep(0)
    if sums:
        await connection.execute(
            """INSERT INTO edge SELECT $1, * FROM unnest(
                   $2::text[], $3::text[], $4::text[], $5::text[], $6::text[], $7::int[],
                   $8::bigint[], $9::numeric[], $10::numeric[], $11::numeric[], $12::numeric[], $13::numeric[])
               ON CONFLICT (house, grouping, day, "table", key, scale) DO UPDATE SET
                   rounds = edge.rounds + excluded.rounds, turnover = edge.turnover + excluded.turnover,
                   house_win = edge.house_win + excluded.house_win, rake = edge.rake + excluded.rake,
                   expected = edge.expected + excluded.expected, variance = edge.variance + excluded.variance""",
            house,
            *map(list, zip(*((*row, *tally) for row, tally in sums.items()), strict=True)),
        )


class EdgeRow(Struct, kw_only=True, omit_defaults=True):
    game: str | None = None
    table: str | None = None
    bet: str | None = None
    player: str | None = None
    dealer: str | None = None
    day: str | None = None
    rounds: int
    turnover: int
    house_win: int
    rake: int
    expected_win: str
    variance: str
    edge: float | None
    expected_edge: float | None
    z: float | None


_NAMED_BY = {
    "game": {"game": "game"},
    "table": {"table": '"table"', "game": "game"},
    "bet": {"game": "game", "bet": "key"},
    "player": {"player": "key"},
    "dealer": {"dealer": "key"},
    "day": {"day": "day"},
}


async def report(
    connection: Connection, house: str, by: By, game: str | None, table: str | None, start: str | None, end: str | None
) -> tuple[int, list[EdgeRow]]:
    columns = ", ".join(_NAMED_BY[by].values())
    async with connection.transaction(isolation="repeatable_read", readonly=True):
        position = await connection.fetchval(
            "SELECT position FROM cursors WHERE house = $1 AND projection = 'edge'", house
        )
        rows = await connection.fetch(
            f"""SELECT {columns}, scale, sum(rounds), sum(turnover), sum(house_win), sum(rake), sum(expected), sum(variance)
                FROM edge WHERE house = $1 AND grouping = $2 AND ($3::text IS NULL OR game = $3)
                AND ($4::text IS NULL OR "table" = $4) AND ($5::text IS NULL OR day >= $5) AND ($6::text IS NULL OR day < $6)
                GROUP BY {columns}, scale ORDER BY {columns}""",
            house,
            by if by in ("bet", "player", "dealer") else "table",
            game,
            table,
            start,
            end,
        )
    sums: dict[tuple[str, ...], list[Fraction]] = {}
    for row in rows:
        *names, scale, rounds, turnover, win, rake, expected, variance = row
        figures = [
            *map(Fraction, (rounds, turnover, win, rake)),
            Fraction(expected) / scale,
            Fraction(variance) / scale**2,
        ]
        sums[tuple(names)] = list(map(add, sums.get(tuple(names), [0] * 6), figures))
    return position or 0, [
        _row(dict(zip(_NAMED_BY[by], names, strict=True)), *figures) for names, figures in sums.items()
    ]


def _row(names: dict[str, str], *figures: Fraction) -> EdgeRow:
    rounds, turnover, win, rake, expected, variance = figures
    return EdgeRow(
        **names,
        rounds=int(rounds),
        turnover=int(turnover),
        house_win=int(win),
        rake=int(rake),
        expected_win=str(expected),
        variance=str(variance),
        edge=float(win / turnover) if turnover else None,
        expected_edge=float(expected / turnover) if turnover else None,
        z=(win - expected) / math.sqrt(variance) if variance else None,
    )
