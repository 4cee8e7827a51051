"""Fight only for a prize that is better than a blind draw, and then for every trick."""

from random import Random
from typing import Any

from bryony_domain.games.revaelors_folly import RANK, RULES
from bryony_service.demo.styles.trick_play import cheapest_winner

GOOD_PRIZE = 9


def choose(view: dict[str, Any], random: Random) -> dict[str, Any]:
    moves: list[dict[str, Any]] = view["moves"]
    prize, trick = view["state"]["prize"], view["state"]["trick"]
    if prize is not None and RANK[prize] < GOOD_PRIZE:
        return moves[0]
    if trick:
        return cheapest_winner(view, RULES) or moves[0]
    if prize is None:
        return moves[-1]
    # A prize is not worth a better card than itself.
    return next((move for move in reversed(moves) if RANK[move["card"]] <= RANK[prize]), moves[0])
