"""The catalogue."""

from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from bryony_domain.games.catalogue import GAMES, AnyGame
from bryony_service.api.call import Call
from bryony_service.api.operations import route


class PlayerCounts(Struct):
    min: int
    max: int
    counts: list[int]


class GameEntry(Struct):
    id: str
    name: str
    version: int
    players: PlayerCounts
    options: dict[str, Any]
    """The JSON Schema of each option, with its default."""
    rules: str
    recordable: bool
    banked: bool
    """Whether the house is the banker, so that a table needs a `bank`."""


class Games(Struct):
    games: list[GameEntry]


@route("GET", "/v1/games", by=None, in_house=False)
async def list_games(call: Call) -> Games:
    """The games that a house can offer."""
    return Games([_entry(game) for game in GAMES.values()])


@cache
def _entry(game: AnyGame) -> GameEntry:
    options = msgspec.json.schema(game.options)["$defs"][game.options.__name__]["properties"]
    players = PlayerCounts(min(game.players), max(game.players), list(game.players))
    return GameEntry(game.id, game.name, game.version, players, options, game.rules, game.recordable, game.top_odds > 0)
