"""Yarock: plain tricks with the whole Avarine deck, by rules that are the house's own."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from bryony_domain.games.cards.decks import AVARINE, TRUMPS, Cards
from bryony_domain.games.cards.pack import Pack
from bryony_domain.games.cards.tricks import (
    PlayCard,
    Trick,
    TrickRules,
    Tricks,
    TrickTaken,
    TrickTaker,
    takers,
    with_most,
)
from bryony_domain.games.contract import Awaited, Game, Move, Pot, Seat, Shuffle, Start, Tell, Turn
from bryony_domain.games.options import PotOptions
from bryony_domain.refusals import Invalid


class MustTrump(TrickRules):
    def answers(self, hand: Cards, led: str) -> Cards:
        return self.of_suit(hand, AVARINE.suit[led]) or self.of_suit(hand, TRUMPS) or hand

    def refusal(self, hand: Cards, led: str) -> Invalid:
        if self.of_suit(hand, AVARINE.suit[led]):
            return super().refusal(hand, led)
        return Invalid("must_trump", "A player who cannot follow suit must play a trump.")


RULES = MustTrump(AVARINE)


class State(Struct, frozen=True):
    stake: int
    seats: tuple[Seat, ...]
    pack: Pack
    tricks: Tricks
    dealt: bool = False


class YarockView(Struct, frozen=True):
    dealer: Seat
    hand: Cards
    players: list[TrickTaker]
    trick: Trick
    last_trick: TrickTaken | None


class Yarock(Game[PotOptions, State]):
    id = "yarock"
    name = "Yarock"
    rules = (
        "Only the name of this game has survived, so these rules are the house's own. The Avarine deck is dealt out. "
        "Follow suit if you can; if you cannot, you must trump if you can. Whoever takes the most tricks wins the pot."
    )
    players = range(3, 5)
    options = PotOptions
    view_type = YarockView
    playing_moves = (PlayCard,)
    most_steps = 78
    deck = AVARINE
    has_secrets = True

    def start(self, options: PotOptions, start: Start) -> State:
        seats = start.seats
        return State(options.stake, seats, Pack.of(AVARINE, seats), Tricks.led_by(seats[0], seats, RULES))

    def awaits(self, state: State) -> Awaited:
        if not state.dealt:
            return Shuffle(AVARINE.ids)
        if state.pack.hands[state.tricks.turn]:
            return Turn((state.tricks.turn,))
        return Pot(
            dict.fromkeys(state.seats, state.stake), with_most(state.tricks.taken), state.seats[-1], "most tricks"
        )

    def shuffled(self, state: State, cards: tuple[str, ...], tell: Tell) -> State:
        each, unseen = divmod(len(cards), len(state.seats))
        pack = Pack.of(AVARINE, state.seats, cards).deal(each, tell)
        if unseen:
            pack, _ = pack.lay_face_down(unseen, tell)
        return replace(state, pack=pack, dealt=True)

    def moves(self, state: State, seat: Seat) -> Iterable[Move]:
        return state.tricks.moves(state.pack)

    def check(self, state: State, seat: Seat, move: Move) -> None:
        assert isinstance(move, PlayCard)
        state.tricks.check(state.pack, move)

    def play(self, state: State, seat: Seat, move: Move, tell: Tell) -> State:
        assert isinstance(move, PlayCard)
        pack, tricks = state.tricks.play(state.pack, move, tell)
        return replace(state, pack=pack, tricks=tricks)

    def view(self, state: State, seat: Seat | None) -> YarockView:
        pack, tricks = state.pack, state.tricks
        return YarockView(state.seats[-1], pack.hand_of(seat), takers(pack, tricks), tricks.trick, tricks.last)


GAME = Yarock()
