"""Replace a card that is likelier than an unseen one to be the lowest."""

from random import Random
from typing import Any

from bryony_domain.games.cards.decks import KRUTH


def choose(view: dict[str, Any], random: Random) -> dict[str, Any]:
    (card,) = view["state"]["hand"]
    players = len(view["state"]["players"])
    share_above = 1 - KRUTH.height[card] / (len(KRUTH.ids) - 1)
    return {"type": "replace" if share_above ** (players - 1) > 1 / players else "keep"}
