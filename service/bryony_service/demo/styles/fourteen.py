"""Draw up to a good total, discard back to one, and call on it."""

from random import Random
from typing import Any

from bryony_domain.games.cards.decks import KRUTH
from bryony_domain.games.fourteen import TARGET

CALL, DRAW = {"type": "call"}, {"type": "draw"}


def choose(view: dict[str, Any], random: Random) -> dict[str, Any]:
    moves: list[dict[str, Any]] = view["moves"]
    total = view["state"]["total"]
    if CALL in moves and random.choice((12, 13)) <= total <= TARGET:
        return CALL
    if total <= TARGET:
        return DRAW if DRAW in moves else moves[0]

    def distance(move: dict[str, Any]) -> tuple[bool, int]:
        left = total - KRUTH.rank[move["card"]]
        return left > TARGET, abs(TARGET - left)

    return min((move for move in moves if move["type"] == "discard"), key=distance)
