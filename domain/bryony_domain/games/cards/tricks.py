"""Trick-taking: each plays a card in turn, the best card takes them all, and its owner leads the next."""

from collections.abc import Mapping

from msgspec import Struct
from msgspec.structs import replace

from bryony_domain.core.events import Fact, fact
from bryony_domain.games.cards.decks import TRUMPS, CardId, Cards, Deck
from bryony_domain.games.cards.pack import Pack, left_of
from bryony_domain.games.codes import MUST_FOLLOW_SUIT
from bryony_domain.games.contract import Move, Seat, Tell
from bryony_domain.ledger.refusals import Rejection


class PlayCard(Move, frozen=True, tag="play"):
    """Play a card to the trick."""

    event = "card_played"
    card: CardId


class PlayedCard(Struct, frozen=True, forbid_unknown_fields=True):
    seat: Seat
    card: str


Trick = tuple[PlayedCard, ...]
"""The lead first."""


@fact("cards.trick_taken")
class TrickTaken(Fact, frozen=True):
    winner: Seat
    cards: Trick
    points: int | None = None
    """Only in a game whose cards count."""


class TrickRules:
    """Follow suit if you can. The highest trump wins, or else the highest of the suit led. A game overrides the rest."""

    def __init__(self, deck: Deck, points: Mapping[str, int] | None = None) -> None:
        self.deck = deck
        self.points = points

    def answers(self, hand: Cards, led: str) -> Cards:
        """The cards of a hand that may be played on a lead, lowest first."""
        return self.of_suit(hand, self.deck.suit[led]) or hand

    def refusal(self, hand: Cards, led: str) -> Rejection:
        """Why a card that is not among the `answers` may not be played."""
        return MUST_FOLLOW_SUIT(f"You must follow the suit led, which is {self.deck.suit[led]}.")

    def beats(self, card: str, best: str) -> bool:
        suit, rank = self.deck.suit, self.deck.rank
        return rank[card] > rank[best] if suit[card] == suit[best] else suit[card] == TRUMPS

    def best(self, trick: Trick) -> PlayedCard:
        best = trick[0]
        for played in trick[1:]:
            if self.beats(played.card, best.card):
                best = played
        return best

    def of_suit(self, hand: Cards, suit: str) -> Cards:
        suits = self.deck.suit
        return tuple([card for card in hand if suits[card] == suit])


class Tricks(Struct, frozen=True):
    """The tricks of one hand."""

    rules: TrickRules
    seats: tuple[Seat, ...]
    turn: Seat
    taken: dict[Seat, int]
    points: dict[Seat, int]
    trick: Trick = ()
    """Empty again as soon as a trick has been taken."""
    last: TrickTaken | None = None

    @classmethod
    def led_by(
        cls, leader: Seat, seats: tuple[Seat, ...], rules: TrickRules, last: TrickTaken | None = None
    ) -> "Tricks":
        """With none taken yet. `last` stays in sight until the first one is."""
        return cls(rules, seats, leader, dict.fromkeys(seats, 0), dict.fromkeys(seats, 0), last=last)

    def playable(self, pack: Pack) -> Cards:
        hand = pack.hands[self.turn]
        return self.rules.answers(hand, self.trick[0].card) if self.trick else hand

    def moves(self, pack: Pack) -> list[Move]:
        """The lowest card is the default."""
        return [PlayCard(card) for card in self.playable(pack)]

    def check(self, pack: Pack, move: PlayCard) -> None:
        if move.card not in self.playable(pack):
            pack.require_held(self.turn, (move.card,))
            raise self.rules.refusal(pack.hands[self.turn], self.trick[0].card)

    def play(self, pack: Pack, move: PlayCard, tell: Tell) -> tuple[Pack, "Tricks"]:
        pack = pack.take(self.turn, (move.card,))
        trick = (*self.trick, PlayedCard(self.turn, move.card))
        if len(trick) < len(self.seats):
            return pack, replace(self, trick=trick, turn=left_of(self.seats, self.turn))
        return pack, self._take(trick, tell)

    def _take(self, trick: Trick, tell: Tell) -> "Tricks":
        winner, worth = self.rules.best(trick).seat, self.rules.points
        last = TrickTaken(winner, trick, sum([worth[played.card] for played in trick]) if worth else None)
        tell(last)
        return replace(
            self,
            turn=winner,
            taken=self.taken | {winner: self.taken[winner] + 1},
            points=self.points | {winner: self.points[winner] + (last.points or 0)},
            trick=(),
            last=last,
        )


class TrickTaker(Struct, frozen=True):
    """A player, as everyone sees them."""

    seat: Seat
    cards: int
    tricks: int


def takers(pack: Pack, tricks: Tricks) -> list[TrickTaker]:
    return [TrickTaker(seat, len(pack.hands[seat]), tricks.taken[seat]) for seat in sorted(tricks.seats)]


def with_most(counts: Mapping[Seat, int]) -> tuple[Seat, ...]:
    most = max(counts.values())
    return tuple(seat for seat, count in counts.items() if count == most)
