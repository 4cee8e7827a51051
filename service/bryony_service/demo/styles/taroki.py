"""Bid on strong trumps, lead from the top, and give away as few points as possible."""

from random import Random
from typing import Any

from bryony_domain.games.cards.decks import TAROKI
from bryony_domain.games.taroki import POINTS, RULES
from bryony_service.demo.styles.trick_play import cheapest_winner

HIGH_TRUMP = TAROKI.height["trump_12"]


def choose(view: dict[str, Any], random: Random) -> dict[str, Any]:
    moves: list[dict[str, Any]] = view["moves"]
    state = view["state"]
    if state["stage"] == "bidding":
        return next((bid for bid in _worth_bidding(state["hand"]) if bid in moves), moves[0])
    if state["stage"] == "swapping":
        return moves[0]
    if not state["trick"]:
        return moves[-1]
    return cheapest_winner(view, RULES) or min(moves, key=lambda move: POINTS[move["card"]])


def _worth_bidding(hand: list[str]) -> list[dict[str, str]]:
    high_trumps = sum(TAROKI.height[card] >= HIGH_TRUMP for card in hand)
    return [{"type": "bid", "call": call} for call, needs in (("game", 4), ("consolation", 2)) if high_trumps >= needs]
