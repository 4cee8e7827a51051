"""A deck in play: dealing it into hands, drawing from its stock, and shuffling the discards into a new one."""

from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bryony_domain.core.events import Fact, fact
from bryony_domain.games.cards.decks import Cards, Deck
from bryony_domain.games.contract import Seat, Secret, Shuffle, Tell
from bryony_domain.ledger.refusals import Invalid

CARD_NOT_HELD = Invalid.declare("card_not_held", "The card is not in the player's hand.")


@fact("cards.dealt")
class Dealt(Secret, frozen=True):
    seat: Seat
    cards: Cards


@fact("cards.drawn")
class DrawnFromStock(Secret, frozen=True):
    seat: Seat
    cards: Cards


@fact("cards.laid_face_down")
class LaidFaceDown(Secret, frozen=True):
    cards: Cards


@fact("cards.turned_up")
class TurnedUp(Fact, frozen=True):
    cards: Cards


@fact("cards.shown")
class Shown(Fact, frozen=True):
    seat: Seat
    cards: Cards


class Pack(Struct, frozen=True):
    """The cards that lie face down or in hands. Those on the table are the game's own affair until it discards them."""

    deck: Deck
    hands: dict[Seat, Cards]
    """Each lowest first."""
    stock: Cards = ()
    """Top card first."""
    discards: Cards = ()
    """What a new stock would be made of, oldest first."""
    owed: tuple[Seat, int] | None = None
    """A draw that the stock could not meet. The game must await `reshuffle`, and then call `restock`."""

    @classmethod
    def of(cls, deck: Deck, seats: Iterable[Seat], stock: Cards = ()) -> "Pack":
        """With nothing dealt yet. A deal goes round in the order of `seats`."""
        return cls(deck, dict.fromkeys(seats, ()), stock)

    def deal(self, each: int, tell: Tell) -> "Pack":
        """One card at a time, from the dealer's left."""
        players, dealt = len(self.hands), len(self.hands) * each
        assert dealt <= len(self.stock)
        hands = {}
        for place, (seat, hand) in enumerate(self.hands.items()):
            cards = self.stock[place:dealt:players]
            tell(Dealt(seat, cards))
            hands[seat] = self.deck.lowest_first(hand + cards)
        return replace(self, hands=hands, stock=self.stock[dealt:])

    def turn_up(self, count: int, tell: Tell) -> tuple["Pack", Cards]:
        cards = self.stock[:count]
        tell(TurnedUp(cards))
        return replace(self, stock=self.stock[count:]), cards

    def lay_face_down(self, count: int, tell: Tell) -> tuple["Pack", Cards]:
        cards = self.stock[:count]
        tell(LaidFaceDown(cards))
        return replace(self, stock=self.stock[count:]), cards

    @property
    def can_draw(self) -> bool:
        return bool(self.stock or self.discards)

    def draw(self, seat: Seat, count: int, tell: Tell) -> "Pack":
        """What the stock lacks is `owed` if there are discards, and otherwise goes undrawn."""
        cards = self.stock[:count]
        if cards:
            tell(DrawnFromStock(seat, cards))
        owed = (seat, count - len(cards)) if len(cards) < count and self.discards else None
        return replace(self.give(seat, cards), stock=self.stock[count:], owed=owed)

    def reshuffle(self) -> Shuffle:
        return Shuffle(self.deck.lowest_first(self.discards))

    def restock(self, shuffled: Cards, tell: Tell) -> "Pack":
        """Make the shuffled discards the stock, and finish the draw that waited for them."""
        assert self.owed is not None
        return Pack(self.deck, self.hands, shuffled).draw(*self.owed, tell)

    def give(self, seat: Seat, cards: Cards) -> "Pack":
        return replace(self, hands=self.hands | {seat: self.deck.lowest_first(self.hands[seat] + cards)})

    def take(self, seat: Seat, cards: Iterable[str]) -> "Pack":
        """Take cards out of a hand, to be played."""
        return replace(self, hands=self.hands | {seat: without(self.hands[seat], cards)})

    def discard(self, cards: Cards) -> "Pack":
        """Add cards that are in no hand to the discards."""
        return replace(self, discards=self.discards + cards)

    def show(self, tell: Tell) -> None:
        for seat, hand in self.hands.items():
            tell(Shown(seat, hand))

    def require_held(self, seat: Seat, cards: Iterable[str]) -> None:
        # A refusal is remembered and may be logged, so it names no card, not even one of the player's own.
        if not includes(self.hands[seat], cards):
            raise CARD_NOT_HELD("You can play only what you hold. The view's `state.hand` lists it.")

    def hand_of(self, viewer: Seat | None) -> Cards:
        """All the hidden cards that a viewer may see: none, for a spectator."""
        return () if viewer is None else self.hands[viewer]


def without(cards: Cards, taken: Iterable[str]) -> Cards:
    """Each card taken removes one copy, since a game may use several decks."""
    left = list(cards)
    for card in taken:
        left.remove(card)
    return tuple(left)


def includes(cards: Cards, wanted: Iterable[str]) -> bool:
    try:
        without(cards, wanted)
    except ValueError:
        return False
    return True


def left_of(seats: Sequence[Seat], seat: Seat) -> Seat:
    return seats[(seats.index(seat) + 1) % len(seats)]


def next_deal(seats: tuple[Seat, ...]) -> tuple[Seat, ...]:
    """The order of play once the deal has moved on. The dealer is always last."""
    return seats[1:] + seats[:1]
