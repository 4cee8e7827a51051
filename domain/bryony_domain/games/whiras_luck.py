"""Whira's Luck: one card each, one chance to change it, and the lowest entertains the table."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from bryony_domain.core.events import fact
from bryony_domain.games.cards.decks import KRUTH, Cards
from bryony_domain.games.cards.pack import Pack, Shown
from bryony_domain.games.contract import Awaited, Game, Move, Personal, Pot, Seat, Shuffle, Start, Tell, Turn
from bryony_domain.games.options import PotOptions


class KeepCard(Move, frozen=True, tag="keep"):
    """Stand on the card that you were dealt."""

    event = "kept"


class ReplaceCard(Move, frozen=True, tag="replace"):
    """Discard your card face up, and take the top card of the stock."""

    event = "replaced"


@fact("whiras_luck.entertainment_owed")
class EntertainmentOwed(Personal, frozen=True):
    card: str


class State(Struct, frozen=True):
    stake: int
    seats: tuple[Seat, ...]
    pack: Pack
    dealt: bool = False
    turns: int = 0
    discarded: dict[Seat, str] = {}

    @property
    def over(self) -> bool:
        return self.turns == len(self.seats)

    @property
    def loser(self) -> Seat:
        return min(self.seats, key=lambda seat: KRUTH.height[self.pack.hands[seat][0]])


class WhirasLuckPlayer(Struct, frozen=True):
    seat: Seat
    cards: int
    chosen: bool
    discarded: str | None
    shown: Cards
    """Empty until all show."""


class WhirasLuckView(Struct, frozen=True):
    hand: Cards
    dealer: Seat
    stock: int
    players: list[WhirasLuckPlayer]


class WhirasLuck(Game[PotOptions, State]):
    id = "whiras_luck"
    name = "Whira's Luck"
    rules = (
        "Everyone is dealt one Kruth card, and may trade it once for an unseen one. Whoever ends with the lowest card "
        "loses their stake to the others, and owes the table a harmless entertainment of their own choosing."
    )
    # Twelve cards dealt leave twelve replacements, so the stock never runs out.
    players = range(2, 13)
    options = PotOptions
    view_type = WhirasLuckView
    playing_moves = (KeepCard, ReplaceCard)
    most_steps = players[-1]
    deck = KRUTH
    has_secrets = True

    def start(self, options: PotOptions, start: Start) -> State:
        return State(options.stake, start.seats, Pack.of(KRUTH, start.seats))

    def awaits(self, state: State) -> Awaited:
        if not state.dealt:
            return Shuffle(KRUTH.ids)
        if not state.over:
            return Turn((state.seats[state.turns],))
        loser = state.loser
        return Pot(
            put_in=dict.fromkeys(state.seats, state.stake),
            winners=tuple(seat for seat in state.seats if seat != loser),
            dealer=state.seats[-1],
            ruling=f"seat {loser} has the lowest card, and owes the table an entertainment",
        )

    def shuffled(self, state: State, cards: Cards, tell: Tell) -> State:
        return replace(state, pack=Pack.of(KRUTH, state.seats, cards).deal(1, tell), dealt=True)

    def moves(self, state: State, seat: Seat) -> Iterable[Move]:
        return KeepCard(), ReplaceCard()

    def play(self, state: State, seat: Seat, move: Move, tell: Tell) -> State:
        if isinstance(move, ReplaceCard):
            hand = state.pack.hands[seat]
            tell(Shown(seat, hand))
            pack = state.pack.take(seat, hand).draw(seat, 1, tell)
            state = replace(state, pack=pack, discarded=state.discarded | {seat: hand[0]})
        state = replace(state, turns=state.turns + 1)
        if state.over:
            state.pack.show(tell)
            loser = state.loser
            tell(EntertainmentOwed(seat=loser, card=state.pack.hands[loser][0]))
        return state

    def view(self, state: State, seat: Seat | None) -> WhirasLuckView:
        players = [
            WhirasLuckPlayer(at, len(hand), place < state.turns, state.discarded.get(at), hand if state.over else ())
            for place, (at, hand) in enumerate(state.pack.hands.items())
        ]
        return WhirasLuckView(state.pack.hand_of(seat), state.seats[-1], len(state.pack.stock), players)


GAME = WhirasLuck()
