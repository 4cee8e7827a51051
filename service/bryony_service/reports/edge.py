"""Edge rows: the stored sums of each day and table, added up under one grouping."""

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

from msgspec import UNSET, UnsetType
from msgspec.structs import astuple

from bryony_domain.edge.figures import EdgeFigures, Sum, figures, total
from bryony_domain.edge.tally import Tally
from bryony_service.base.pacing import paced
from bryony_service.postgres.database import Connection
from bryony_service.projections.cursors import Cursor

By = Literal["game", "table", "bet", "player", "dealer", "day", "month"]
Players = Literal["all", "guests", "house"]


class Scope(NamedTuple):
    """The play that a report is of."""

    players: Players = "all"
    game: str | None = None
    table: str | None = None
    first_day: str | None = None
    end_day: str | None = None
    """The first day that is left out."""


class Group(NamedTuple):
    id: str
    game: str
    house: bool
    sum: Sum


# The stored grouping that each is added up from, and what tells its rows apart.
_GROUPS = {
    "game": ("table", "game"),
    "table": ("table", '"table"'),
    "day": ("table", "day"),
    "month": ("table", "left(day, 7)"),
    "date and table": ("table", """left(day, 10) || ' ' || "table\""""),
    "bet": ("bet", "game || ':' || key"),
    "player": ("player", "key"),
    "dealer": ("dealer", "coalesce(nullif(key, ''), 'none')"),
    "stretch": ("stretch", "key"),
}


async def groups(
    connection: Connection,
    house: str,
    cursor: Cursor,
    by: By | Literal["stretch", "date and table"],
    scope: Scope,
    after: str = "",
    limit: int | None = None,
) -> list[Group]:
    """In the order of their ids. One whose every round has been struck out again is left out."""
    grouping, id = _GROUPS[by]
    if by in ("game", "table", "month") and all(day is None or day[7:] == "-01" for day in scope[-2:]):
        grouping = "month"
    rows = await connection.fetch(
        f"""SELECT id, min(game), bool_or(of_house), array_agg(sums) FROM (
                SELECT {id} AS id, min(game) AS game, bool_or(circle = 'house') AS of_house, concat_ws(' ', game, scale,
                    sum(rounds), sum(turnover), sum(house_win), sum(rake), sum(expected), sum(variance), sum(net)) AS sums
                FROM edge
                WHERE house = $1 AND generation = $2 AND grouping = $3 AND $4 IN ('all', circle)
                  AND ($5::text IS NULL OR game = $5) AND ($6::text IS NULL OR "table" = $6)
                  AND day >= coalesce($7, '') AND day < coalesce($8, '~') AND {id} > $9
                GROUP BY 1, game, scale
            ) AS by_scale
            WHERE sums NOT LIKE '% 0 0 0 0 0 0 0' GROUP BY id ORDER BY id LIMIT $10""",
        house,
        cursor.generation,
        grouping,
        *scope,
        after,
        limit,
    )
    return [Group(id, game, of_house, _added(sums)) async for id, game, of_house, sums in paced(rows)]


def _added(by_scale: Iterable[str]) -> Sum:
    """Each text is a game, its scale and then the fields of a `Tally`, with spaces between."""
    rows = (sums.split() for sums in by_scale)
    return total(Sum.of_game(game, int(scale), Tally(*map(int, tally))) for game, scale, *tally in rows)


class EdgeRow(EdgeFigures, frozen=True):
    game: str | UnsetType = UNSET
    table: str | UnsetType = UNSET
    bet: str | UnsetType = UNSET
    player: str | UnsetType = UNSET
    house: bool | UnsetType = UNSET
    """Whether the player plays with the house's coin."""
    dealer: str | UnsetType | None = UNSET
    """The token that recorded the last throw. Null for seeded tables."""
    day: str | UnsetType = UNSET
    name: str | UnsetType | None = UNSET
    """Of the table, the player or the dealer's token."""
    month: str | UnsetType = UNSET


NAMED_BY: dict[By, tuple[str, ...]] = {
    "game": ("game",),
    "table": ("table", "name", "game"),
    "bet": ("game", "bet"),
    "player": ("player", "name", "house"),
    "dealer": ("dealer", "name"),
    "day": ("day",),
    "month": ("month",),
}


def edge_row(by: By, group: Group, name: str | None) -> EdgeRow:
    id: str | None = group.id
    if by == "bet":
        id = group.id.partition(":")[2]
    elif by == "dealer" and group.id == "none":
        id = None
    known: dict[str, Any] = {"game": group.game, "house": group.house, "name": name, by: id}
    return EdgeRow(*astuple(figures(group.sum)), **{field: known[field] for field in NAMED_BY[by]})
