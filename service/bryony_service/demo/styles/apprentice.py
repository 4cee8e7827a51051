"""Sweep if possible, capture what scores, and drop what does not."""

from random import Random
from typing import Any

from bryony_domain.games.apprentice_captures import HIGHEST, VALUE
from bryony_domain.games.cards.decks import DORLISH

SWEEP = 24


def choose(view: dict[str, Any], random: Random) -> dict[str, Any]:
    moves: list[dict[str, Any]] = view["moves"]
    table = view["state"]["table"]

    def gain(move: dict[str, Any]) -> int:
        takes = move.get("takes", [])
        if len(takes) == len(table) > 0:
            return SWEEP + _worth(move["card"])
        left = sum(VALUE[card] for card in table) + (-1 if takes else 1) * VALUE[move["card"]]
        invites_a_sweep = left <= HIGHEST
        return (sum(map(_worth, (move["card"], *takes))) if takes else -_worth(move["card"])) - 2 * invites_a_sweep

    return max(moves, key=gain)


def _worth(card: str) -> int:
    """Roughly what a card does towards the four honours."""
    return 1 + (DORLISH.suit[card] == "books") + 3 * (VALUE[card] == 7) + 6 * (card == "7_of_books")
