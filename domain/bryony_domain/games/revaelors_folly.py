"""Revaelor's Folly: fourteen tricks to build a hand from the stock, and then a race to seven with it."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bryony_domain.events import Fact, fact
from bryony_domain.games.cards.decks import MINOR_ARCANA, Cards
from bryony_domain.games.cards.pack import Pack, left_of
from bryony_domain.games.cards.tricks import PlayCard, Trick, TrickRules, Tricks, TrickTaken, TrickTaker, takers
from bryony_domain.games.contract import Awaited, Game, Move, Pot, Seat, Shuffle, Start, Tell, Turn
from bryony_domain.games.options import PotOptions
from bryony_domain.refusals import Invalid

HAND = 14
TRICKS_TO_WIN = 7
FALLS_TO = {"nobles": "monks", "monks": "merchants", "merchants": "magi", "magi": "nobles"}

SUIT, RANK = MINOR_ARCANA.suit, MINOR_ARCANA.rank


def trumps(card: str, led: str) -> bool:
    return SUIT[card] == FALLS_TO[SUIT[led]] and RANK[card] >= RANK[led]


class Weaknesses(TrickRules):
    def answers(self, hand: Cards, led: str) -> Cards:
        if not self.of_suit(hand, SUIT[led]):
            return hand
        return tuple([card for card in hand if SUIT[card] == SUIT[led] or trumps(card, led)])

    def refusal(self, hand: Cards, led: str) -> Invalid:
        return Invalid(
            "must_follow_suit",
            f"You must follow the suit led, which is {SUIT[led]}, "
            f"or trump with {FALLS_TO[SUIT[led]]} of rank {RANK[led]} or more.",
        )

    def beats(self, card: str, best: str) -> bool:
        return super().beats(card, best) or trumps(card, best)


RULES = Weaknesses(MINOR_ARCANA)


@fact("revaelors_folly.prize_taken")
class PrizeTaken(Fact, frozen=True):
    seat: Seat
    card: str


class State(Struct, frozen=True):
    stake: int
    seats: tuple[Seat, ...]
    pack: Pack
    tricks: Tricks
    dealt: bool = False
    prize: str | None = None
    """The card turned up for the winner of this trick. There is one for as long as the first part lasts."""


class RevaelorsFollyView(Struct, frozen=True):
    dealer: Seat
    part: Literal[1, 2]
    hand: Cards
    players: list[TrickTaker]
    prize: str | None
    stock: int
    trick: Trick
    last_trick: TrickTaken | None


class RevaelorsFolly(Game[PotOptions, State]):
    id = "revaelors_folly"
    name = "Revaelor's Folly"
    rules = (
        "Tricks for two, in which each suit is trumped by an equal or higher card of the next: Nobles by Monks, Monks by "
        "Merchants, Merchants by Magi, Magi by Nobles. First you play for the cards of the stock. Then, with the hands "
        "that you have built, the first to take seven tricks wins the pot."
    )
    players = (2,)
    options = PotOptions
    view_type = RevaelorsFollyView
    playing_moves = (PlayCard,)
    most_steps = 2 * (HAND + 2 * TRICKS_TO_WIN - 1)
    deck = MINOR_ARCANA
    has_secrets = True

    def start(self, options: PotOptions, start: Start) -> State:
        seats = start.seats
        return State(options.stake, seats, Pack.of(MINOR_ARCANA, seats), Tricks.led_by(seats[0], seats, RULES))

    def awaits(self, state: State) -> Awaited:
        if not state.dealt:
            return Shuffle(MINOR_ARCANA.ids)
        turn = state.tricks.turn
        if state.prize is None and state.tricks.taken[turn] == TRICKS_TO_WIN:
            return Pot(dict.fromkeys(state.seats, state.stake), (turn,), state.seats[-1], "first to seven tricks")
        return Turn((turn,))

    def shuffled(self, state: State, cards: tuple[str, ...], tell: Tell) -> State:
        pack, (prize,) = Pack.of(MINOR_ARCANA, state.seats, cards).deal(HAND, tell).turn_up(1, tell)
        return replace(state, pack=pack, prize=prize, dealt=True)

    def moves(self, state: State, seat: Seat) -> Iterable[Move]:
        return state.tricks.moves(state.pack)

    def check(self, state: State, seat: Seat, move: Move) -> None:
        assert isinstance(move, PlayCard)
        state.tricks.check(state.pack, move)

    def play(self, state: State, seat: Seat, move: Move, tell: Tell) -> State:
        assert isinstance(move, PlayCard)
        pack, tricks = state.tricks.play(state.pack, move, tell)
        if tricks.trick or state.prize is None:
            return replace(state, pack=pack, tricks=tricks)
        winner = tricks.turn
        tell(PrizeTaken(winner, state.prize))
        pack = pack.give(winner, (state.prize,)).draw(left_of(state.seats, winner), 1, tell)
        if not pack.stock:
            return replace(state, pack=pack, tricks=Tricks.led_by(winner, state.seats, RULES, tricks.last), prize=None)
        pack, (prize,) = pack.turn_up(1, tell)
        return replace(state, pack=pack, tricks=tricks, prize=prize)

    def view(self, state: State, seat: Seat | None) -> RevaelorsFollyView:
        pack, tricks = state.pack, state.tricks
        return RevaelorsFollyView(
            dealer=state.seats[-1],
            part=2 if state.dealt and state.prize is None else 1,
            hand=pack.hand_of(seat),
            players=takers(pack, tricks),
            prize=state.prize,
            stock=len(pack.stock),
            trick=tricks.trick,
            last_trick=tricks.last,
        )


GAME = RevaelorsFolly()
