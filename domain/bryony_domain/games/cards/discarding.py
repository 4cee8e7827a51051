"""The moves that games of drawing and discarding share."""

from bryony_domain.games.cards.decks import CardId
from bryony_domain.games.contract import Move


class DrawCard(Move, frozen=True, tag="draw"):
    """Take the top card of the stock."""

    event = "drew"


class DiscardCard(Move, frozen=True, tag="discard"):
    """Put down one card from your hand."""

    event = "discarded"
    card: CardId


class PassTurn(Move, frozen=True, tag="pass"):
    """End your turn."""

    event = "passed"
