"""Every game that a house can offer."""

from typing import Any

from bryony_domain.games import (
    apprentice,
    fourteen,
    gluckshaus,
    knucklebones,
    ladys_hazard,
    liars_dice,
    merelon,
    plains_pile_up,
    revaelors_folly,
    roulette,
    tablelands_topple,
    taroki,
    whiras_luck,
    yarock,
)
from bryony_domain.games.contract import Game
from bryony_domain.ledger.codes import UNKNOWN_VERSION
from bryony_domain.ledger.refusals import Invalid

UNKNOWN_GAME = Invalid.declare("unknown_game", "`GET /v1/games` does not list it.")

AnyGame = Game[Any, Any]

EDITIONS: tuple[AnyGame, ...] = (
    roulette.GAME,
    ladys_hazard.GAME,
    gluckshaus.GAME,
    knucklebones.GAME,
    liars_dice.GAME,
    merelon.GAME,
    apprentice.GAME,
    yarock.GAME,
    whiras_luck.GAME,
    tablelands_topple.GAME,
    fourteen.FIRST_VERSION,
    fourteen.GAME,
    plains_pile_up.GAME,
    revaelors_folly.GAME,
    taroki.GAME,
)
"""Every version of every game, oldest first. A round is always replayed under the version that it was played by."""

GAMES: dict[str, AnyGame] = {game.id: game for game in EDITIONS}
"""The newest version of each game."""

BY_VERSION = {(game.id, game.version): game for game in EDITIONS}


def find_game(id: str, version: int | None = None) -> AnyGame:
    if id not in GAMES:
        raise UNKNOWN_GAME(f"`game` must be one of: {', '.join(GAMES)}.", field="game")
    if version is None:
        return GAMES[id]
    if (id, version) not in BY_VERSION:
        raise UNKNOWN_VERSION(f"This release does not know version {version} of {id}.")
    return BY_VERSION[id, version]
