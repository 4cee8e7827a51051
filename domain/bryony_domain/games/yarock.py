"""Yarock: plain tricks with the whole Avarine deck, by rules that are the house's own."""

from msgspec import Struct
from msgspec.structs import replace

from bryony_domain.games.cards.decks import AVARINE, TRUMPS, Cards
from bryony_domain.games.cards.pack import Pack
from bryony_domain.games.cards.trick_game import TrickGame, TrickState
from bryony_domain.games.cards.tricks import Trick, TrickRules, Tricks, TrickTaken, TrickTaker, takers, with_most
from bryony_domain.games.contract import Awaited, Seat, Shuffle, Start, Tell, Turn
from bryony_domain.games.options import PotOptions
from bryony_domain.ledger.refusals import Invalid, Rejection

MUST_TRUMP = Invalid.declare("must_trump", "The player holds a trump that must be played.")


class MustTrump(TrickRules):
    def answers(self, hand: Cards, led: str) -> Cards:
        return self.of_suit(hand, AVARINE.suit[led]) or self.of_suit(hand, TRUMPS) or hand

    def refusal(self, hand: Cards, led: str) -> Rejection:
        if self.of_suit(hand, AVARINE.suit[led]):
            return super().refusal(hand, led)
        return MUST_TRUMP("A player who cannot follow suit must play a trump.")


RULES = MustTrump(AVARINE)


class YarockView(Struct, frozen=True):
    dealer: Seat
    hand: Cards
    players: list[TrickTaker]
    trick: Trick
    last_trick: TrickTaken | None


class Yarock(TrickGame[TrickState]):
    id = "yarock"
    name = "Yarock"
    rules = (
        "Only the name of this game has survived, so these rules are the house's own. The Avarine deck is dealt out. "
        "Follow suit if you can; if you cannot, you must trump if you can. Whoever takes the most tricks wins the pot."
    )
    players = range(3, 5)
    view_type = YarockView
    most_steps = 78
    deck = AVARINE

    def start(self, options: PotOptions, start: Start) -> TrickState:
        seats = start.seats
        return TrickState(options.stake, seats, Pack.of(AVARINE, seats), Tricks.led_by(seats[0], seats, RULES))

    def awaits(self, state: TrickState) -> Awaited:
        if not state.dealt:
            return Shuffle(AVARINE.ids)
        if state.pack.hands[state.tricks.turn]:
            return Turn((state.tricks.turn,))
        return state.won_by(with_most(state.tricks.taken), "most tricks")

    def shuffled(self, state: TrickState, cards: tuple[str, ...], tell: Tell) -> TrickState:
        each, unseen = divmod(len(cards), len(state.seats))
        pack = Pack.of(AVARINE, state.seats, cards).deal(each, tell)
        if unseen:
            pack, _ = pack.lay_face_down(unseen, tell)
        return replace(state, pack=pack, dealt=True)

    def view(self, state: TrickState, seat: Seat | None) -> YarockView:
        pack, tricks = state.pack, state.tricks
        return YarockView(state.seats[-1], pack.hand_of(seat), takers(pack, tricks), tricks.trick, tricks.last)


GAME = Yarock()
