"""A game of one deal, in which every move is a card played to a trick."""

from collections.abc import Iterable
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from bryony_domain.games.cards.pack import Pack
from bryony_domain.games.cards.tricks import PlayCard, Tricks
from bryony_domain.games.contract import Game, Move, Pot, Seat, Tell
from bryony_domain.games.options import PotOptions


class TrickState(Struct, frozen=True):
    stake: int
    seats: tuple[Seat, ...]
    pack: Pack
    tricks: Tricks
    dealt: bool = False

    def won_by(self, winners: tuple[Seat, ...], ruling: str) -> Pot:
        return Pot(dict.fromkeys(self.seats, self.stake), winners, self.seats[-1], ruling)


StateT = TypeVar("StateT", bound=TrickState)


class TrickGame(Game[PotOptions, StateT]):
    """It plays the tricks. The game itself deals, and says when it has been won."""

    options = PotOptions
    playing_moves = (PlayCard,)
    has_secrets = True

    def moves(self, state: StateT, seat: Seat) -> Iterable[Move]:
        return state.tricks.moves(state.pack)

    def check(self, state: StateT, seat: Seat, move: Move) -> None:
        assert isinstance(move, PlayCard)
        state.tricks.check(state.pack, move)

    def play(self, state: StateT, seat: Seat, move: Move, tell: Tell) -> StateT:
        assert isinstance(move, PlayCard)
        pack, tricks = state.tricks.play(state.pack, move, tell)
        return replace(state, pack=pack, tricks=tricks)
