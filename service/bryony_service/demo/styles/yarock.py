"""Lead kings and queens while they can still win, and take every trick as cheaply as possible."""

from random import Random
from typing import Any

from bryony_domain.games.cards.decks import AVARINE
from bryony_domain.games.yarock import RULES
from bryony_service.demo.styles.trick_play import cheapest_winner

HONOURS = AVARINE.ids[AVARINE.height["queen_of_branches"] : AVARINE.height["the_bard"]]


def choose(view: dict[str, Any], random: Random) -> dict[str, Any]:
    moves: list[dict[str, Any]] = view["moves"]
    if view["state"]["trick"]:
        return cheapest_winner(view, RULES) or moves[0]
    return next((move for move in reversed(moves) if move["card"] in HONOURS), moves[0])
