"""Revaelor's Folly: fourteen tricks to build a hand from the stock, and then a race to seven with it."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bryony_domain.core.events import Fact, fact
from bryony_domain.games.cards.decks import MINOR_ARCANA, Cards
from bryony_domain.games.cards.pack import Pack, left_of
from bryony_domain.games.cards.trick_game import TrickGame, TrickState
from bryony_domain.games.cards.tricks import Trick, TrickRules, Tricks, TrickTaken, TrickTaker, takers
from bryony_domain.games.codes import MUST_FOLLOW_SUIT
from bryony_domain.games.contract import Awaited, Move, Seat, Shuffle, Start, Tell, Turn
from bryony_domain.games.options import PotOptions
from bryony_domain.ledger.refusals import Rejection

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

    def refusal(self, hand: Cards, led: str) -> Rejection:
        return MUST_FOLLOW_SUIT(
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


class State(TrickState, frozen=True):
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


class RevaelorsFolly(TrickGame[State]):
    id = "revaelors_folly"
    name = "Revaelor's Folly"
    rules = (
        "Tricks for two, in which each suit is trumped by an equal or higher card of the next: Nobles by Monks, Monks by "
        "Merchants, Merchants by Magi, Magi by Nobles. First you play for the cards of the stock. Then, with the hands "
        "that you have built, the first to take seven tricks wins the pot."
    )
    players = (2,)
    view_type = RevaelorsFollyView
    most_steps = 2 * (HAND + 2 * TRICKS_TO_WIN - 1)
    deck = MINOR_ARCANA

    def start(self, options: PotOptions, start: Start) -> State:
        seats = start.seats
        return State(options.stake, seats, Pack.of(MINOR_ARCANA, seats), Tricks.led_by(seats[0], seats, RULES))

    def awaits(self, state: State) -> Awaited:
        if not state.dealt:
            return Shuffle(MINOR_ARCANA.ids)
        turn = state.tricks.turn
        if state.prize is None and state.tricks.taken[turn] == TRICKS_TO_WIN:
            return state.won_by((turn,), "first to seven tricks")
        return Turn((turn,))

    def shuffled(self, state: State, cards: tuple[str, ...], tell: Tell) -> State:
        pack, (prize,) = Pack.of(MINOR_ARCANA, state.seats, cards).deal(HAND, tell).turn_up(1, tell)
        return replace(state, pack=pack, prize=prize, dealt=True)

    def play(self, state: State, seat: Seat, move: Move, tell: Tell) -> State:
        state = super().play(state, seat, move, tell)
        if state.tricks.trick or state.prize is None:
            return state
        winner = state.tricks.turn
        tell(PrizeTaken(winner, state.prize))
        pack = state.pack.give(winner, (state.prize,)).draw(left_of(state.seats, winner), 1, tell)
        if not pack.stock:
            second_part = Tricks.led_by(winner, state.seats, RULES, state.tricks.last)
            return replace(state, pack=pack, tricks=second_part, prize=None)
        pack, (prize,) = pack.turn_up(1, tell)
        return replace(state, pack=pack, prize=prize)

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
