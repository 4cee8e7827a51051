"""Bid what is probably there, bluff now and then, and challenge what probably is not."""

from math import comb
from random import Random
from typing import Any


def choose(view: dict[str, Any], random: Random) -> dict[str, Any]:
    state = view["state"]
    moves: list[dict[str, Any]] = view["moves"]
    cup, unseen = state["cup"], state["dice_in_play"] - len(state["cup"])

    def chance(bid: dict[str, Any]) -> float:
        needed = max(bid["quantity"] - cup.count(bid["face"]), 0)
        ways = sum(comb(unseen, showing) * 5 ** (unseen - showing) for showing in range(needed, unseen + 1))
        return float(ways / 6**unseen)

    if not state["bids"]:
        face = random.randint(1, 6) if random.random() < 0.2 else max(cup, key=cup.count)
        return min((move for move in moves if move["face"] == face), key=lambda bid: abs(chance(bid) - 0.8))
    challenge, *raises = moves
    nerve = random.uniform(0, 0.25)
    return raises[0] if raises and chance(raises[0]) + nerve > 1 - chance(state["bids"][-1]) else challenge
