"""Every game that a house can offer."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from bryony_domain.games.contract import Game
from bryony_domain.refusals import Invalid

AnyGame = Game[Any, Any]

_MODULES = (
    "roulette",
    "ladys_hazard",
    "gluckshaus",
    "knucklebones",
    "liars_dice",
    "merelon",
    "apprentice",
    "yarock",
    "whiras_luck",
    "tablelands_topple",
    "fourteen",
    "plains_pile_up",
    "revaelors_folly",
    "taroki",
)

EDITIONS: tuple[AnyGame, ...] = tuple(
    import_module(f"{__package__}.{name}").GAME for name in _MODULES if find_spec(f"{__package__}.{name}")
)
"""Every version of every game, oldest first. A round is always replayed under the version that it was played by."""

GAMES: dict[str, AnyGame] = {game.id: game for game in EDITIONS}
"""The newest version of each game."""

_BY_VERSION = {(game.id, game.version): game for game in EDITIONS}


def find_game(id: str, version: int | None = None) -> AnyGame:
    if id not in GAMES:
        raise Invalid("unknown_game", f"`game` must be one of: {', '.join(GAMES)}.")
    if version is None:
        return GAMES[id]
    if (id, version) not in _BY_VERSION:
        raise Invalid("unknown_version", f"This release does not know version {version} of {id}.")
    return _BY_VERSION[id, version]
