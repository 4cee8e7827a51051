"""The five decks. A card is known by its id, which the log keeps for ever: never rename one, nor reorder a deck."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from bryony_domain.ledger.refusals import Invalid

UNKNOWN_CARD = Invalid.declare("unknown_card", "The card is not in the deck.")

TRUMPS = "trumps"

CardId = Annotated[str, Meta(max_length=32, description="A card's `id`, as `GET /v1/decks` lists it.")]
"""A card as a move names it."""

Cards = tuple[str, ...]


class Card(Struct, frozen=True):
    id: str
    name: str
    suit: str
    rank: int


class Deck:
    def __init__(self, id: str, name: str, cards: Iterable[Card]) -> None:
        self.id = id
        self.name = name
        self.cards = tuple(cards)
        self.ids: Cards = tuple(card.id for card in self.cards)
        """Lowest first, which is also the order that a shuffle starts from."""
        self.suit: Mapping[str, str] = {card.id: card.suit for card in self.cards}
        self.rank: Mapping[str, int] = {card.id: card.rank for card in self.cards}
        self.height: Mapping[str, int] = {id: place for place, id in enumerate(self.ids)}
        """A card's place in `ids`. No two cards are equally low."""

    def lowest_first(self, cards: Iterable[str]) -> Cards:
        return tuple(sorted(cards, key=self.height.__getitem__))

    def tidy(self, sent: Cards) -> Cards:
        """The one spelling of several cards that a player named."""
        if not all(card in self.height for card in sent):
            raise UNKNOWN_CARD(f"Name each card by its `id` in the {self.id} deck of `GET /v1/decks`.")
        return self.lowest_first(sent)


def _card(name: str, suit: str, rank: int) -> Card:
    return Card(name.lower().replace(" ", "_").replace("-", "_"), name, suit.lower(), rank)


def _suited(suits: Sequence[str], ranks: Sequence[str]) -> list[Card]:
    """Both are given from the lowest. Rank counts first, and suit only between equal ranks."""
    return [_card(f"{called} of {suit}", suit, rank) for rank, called in enumerate(ranks, 1) for suit in suits]


def _numbers(highest: int) -> list[str]:
    return [str(number) for number in range(1, highest + 1)]


def _trumps(names: Iterable[str], lowest: int) -> list[Card]:
    return [_card(name, TRUMPS, rank) for rank, name in enumerate(names, lowest)]


_AVARINE_TRUMPS = (
    "The Bard",
    "The Festival",
    "The Market",
    "The Temple",
    "Strength",
    "Wisdom",
    "The Lawkeeper",
    "The Emerald",
    "The Magician",
    "The Empress",
    "The Emperor",
    "The Font of Life",
    "The Cradle of Earth",
    "The Giant King",
    "Mother Night",
    "The Great Troll",
    "The Lord of Wyrms",
    "Asca-Irminsul",
    "The Immortal Chains",
    "The Hells",
    "Death",
    "The Wheel of Fate",
)

AVARINE = Deck(
    "avarine",
    "Avarine",
    _suited(("Branches", "Pillars", "Swords", "Cups"), (*_numbers(10), "Knave", "Knight", "Queen", "King"))
    + _trumps(_AVARINE_TRUMPS, lowest=0),
)

DORLISH = Deck(
    "dorlish",
    "Dorlish",
    _suited(("Branches", "Pillars", "Swords", "Books"), (*_numbers(7), "Scribe", "Tutor", "Archmage")),
)

KRUTH = Deck(
    "kruth",
    "Kruth",
    _suited(("Water", "Stone", "Sun", "Wind"), ("Death", "Deceit", "Kings", "Fate", "Truth", "Life")),
)
"""A card's mood is its rank, and its element its suit."""

MINOR_ARCANA = Deck("minor_arcana", "Minor arcana", _suited(("Nobles", "Monks", "Merchants", "Magi"), _numbers(14)))

_TAROKI_TRUMPS = ("The Caduceus", *(f"Trump {rank}" for rank in range(2, 20)), "The Moon", "The World", "The Green Man")

TAROKI = Deck(
    "taroki",
    "Taroki",
    _suited(
        ("Scrolls", "Crowns", "Swords", "Cups"), ("Ace", "Two", "Three", "Four", "Banner", "Shield", "Orb", "Throne")
    )
    + _trumps(_TAROKI_TRUMPS, lowest=1),
)

DECKS = {deck.id: deck for deck in (AVARINE, DORLISH, KRUTH, MINOR_ARCANA, TAROKI)}
