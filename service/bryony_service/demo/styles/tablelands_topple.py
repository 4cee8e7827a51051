"""Push the ante up when ahead, and down when behind."""

from random import Random
from typing import Any

from bryony_domain.games.cards.decks import KRUTH


def choose(view: dict[str, Any], random: Random) -> dict[str, Any]:
    moves: list[dict[str, Any]] = view["moves"]
    if moves[0]["type"] != "discard":
        return moves[0]
    state = view["state"]
    ahead = len(state["hand"]) == min(player["cards"] for player in state["players"])
    return (max if ahead else min)(moves, key=lambda move: KRUTH.rank[move["card"]])
