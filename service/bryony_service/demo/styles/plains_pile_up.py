"""Chain sets of equal cards while another set can follow, and finish with the largest."""

from random import Random
from typing import Any

from bryony_domain.games.cards.decks import KRUTH


def choose(view: dict[str, Any], random: Random) -> dict[str, Any]:
    moves: list[dict[str, Any]] = view["moves"]
    sets = [move for move in moves if move["type"] == "discard"]
    several_moods = len({KRUTH.rank[move["cards"][0]] for move in sets}) > 1
    return next((move for move in sets if several_moods and len(set(move["cards"])) == 1), moves[0])
