"""How the bots of all three trick-taking games answer a lead."""

from typing import Any

from bryony_domain.games.cards.tricks import PlayedCard, TrickRules


def cheapest_winner(view: dict[str, Any], rules: TrickRules) -> dict[str, Any] | None:
    """The move with the lowest card that beats the trick so far."""
    best = rules.best(tuple(PlayedCard(**played) for played in view["state"]["trick"]))
    return next((move for move in view["moves"] if rules.beats(move["card"], best.card)), None)
