"""What a game tells its table, and what the table tells it.

A game is a pure function of moves and the outcomes of draws. It knows seats, never players; outcomes, never random
numbers; and nothing of accounts or clocks. Its state is immutable, and so is all that the state holds.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Generic, TypeVar

from msgspec import Struct

from bryony_domain.core.events import Fact
from bryony_domain.games.cards.decks import Deck
from bryony_domain.games.codes import ILLEGAL_MOVE
from bryony_domain.games.options import BetOptions, Options, StakeOptions
from bryony_domain.ledger.accounts import Amount
from bryony_domain.ledger.refusals import Rejection

Seat = int


# Moves


class Move(Struct, frozen=True, tag_field="type", omit_defaults=True, forbid_unknown_fields=True):
    """What a player sends. Every field must be bounded, since a move is stored for ever."""

    event: ClassVar[str]
    """Its event is called `GAME.EVENT`."""


class Enter(Move, frozen=True, tag="enter"):
    """Put in the table's stake."""

    event = "entered"


class Bet(Move, frozen=True, tag="bet"):
    """Put in an amount of your own choice, within the table's limits. A second bet adds to the first."""

    event = "bet_placed"
    amount: Amount


class Withdraw(Move, frozen=True, tag="withdraw"):
    """Take back all that you staked in this round."""

    event = "withdrawn"


class ThrowNow(Move, frozen=True, tag="throw"):
    """Throw the dice that are yours to throw."""

    event = "throw_made"


class Back(Move, frozen=True, tag="back"):
    """Come back from being away, and have your time to move again."""

    event = "came_back"


def illegal_move() -> Rejection:
    return ILLEGAL_MOVE("That is not a legal move now. The table's `moves` lists those that are.")


# What a game tells


class Secret(Fact, frozen=True, kw_only=True):
    """A fact that is withheld until the round ends. The table fills in the blind.

    If it has a `seat`, that seat alone knows it; otherwise nobody does. All that a player learns is told as a fact, so a
    view may depend on nothing but the public events and the viewer's own secrets.

    Whether a fact is told, and how many are, must never depend on a secret: anyone can count withheld events.
    """

    blind: str | None = None


class Personal(Fact, frozen=True, kw_only=True):
    """A fact about a seat that outlasts the round, such as a debt. The table fills in who sat there."""

    seat: Seat
    player: str = ""


Tell = Callable[[Fact], object]
"""Records a consequence (a deal, a trick, a score) as an event, for whoever reads the trail."""


# Stakes


class Wager(Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """Coin held for one seat on one spot."""

    seat: Seat
    kind: str
    amount: int
    numbers: tuple[int, ...] = ()
    prisoner: bool = False
    """Carried over from an earlier round."""


class Start(Struct, frozen=True):
    """Who plays, once betting has closed."""

    seats: tuple[Seat, ...]
    """Clockwise from the dealer's left, so the dealer is last."""
    wagers: tuple[Wager, ...]
    house: frozenset[Seat] = frozenset()
    """The seats of house players."""

    @property
    def dealer(self) -> Seat:
        return self.seats[-1]


# What a game can wait for


class Turn(Struct, frozen=True):
    """Moves from these seats: one seat, unless they choose `together`, which leaves the table's `step` alone."""

    seats: tuple[Seat, ...]
    together: bool = False


class Die(Struct, frozen=True):
    name: str
    faces: tuple[int, ...]

    def __post_init__(self) -> None:
        if DICE.setdefault(self.name, self) != self:
            raise TypeError(f"two kinds of die are called {self.name}")


DICE: dict[str, Die] = {}
"""Every die and wheel, by the name that its throws carry in the log."""

DIE = Die("die", (1, 2, 3, 4, 5, 6))


class Throw(Struct, frozen=True):
    """A spin or a throw. A seat's open throw waits for its move; the house's, and any secret one, happen at once."""

    die: Die
    count: int = 1
    seat: Seat | None = None
    secret: bool = False


class Shuffle(Struct, frozen=True):
    """These cards, shuffled from this order."""

    cards: tuple[str, ...]


class Item(Struct, frozen=True, gc=False, omit_defaults=True, forbid_unknown_fields=True):
    """One line of a player's result."""

    bet: str
    stake: int
    """What was risked: the turnover, unless this is a prisoner."""
    net: int
    numbers: tuple[int, ...] = ()
    odds: int | None = None
    """What a winning bet was paid, to one."""
    rake: int = 0
    """The part of a loss that was raked."""
    fee: int = 0
    """The part of `net` that the game itself gave to the house, such as the pieces of room 4."""
    throws: int = 0
    """The throws that each risked a fee."""
    prisoner: bool = False
    """The stake came from an earlier round."""
    imprisoned: bool = False
    """The stake stays on the table for the next round."""
    ruling: str | None = None
    """The rule that decided it, in a few words."""


class Ended(Struct, frozen=True):
    """The end, with each entrant's items. What the nets and fees do not balance is won or lost by the table's bank."""

    items: Mapping[Seat, Sequence[Item]]


class Pot(Struct, frozen=True):
    """The end of a game played for a pot. The table rakes what the losers pay, and shares the rest."""

    put_in: Mapping[Seat, int]
    """By every entrant; never more than was held."""
    winners: tuple[Seat, ...]
    """Empty for a drawn game, which returns the stakes."""
    dealer: Seat
    """Odd coins go from this seat's left."""
    ruling: str | None = None
    pays: Mapping[Seat, int] | None = None
    """What each loser pays, if that is not all they put in."""


Awaited = Turn | Throw | Shuffle | Ended | Pot

OptionsT = TypeVar("OptionsT", bound=Options)
StateT = TypeVar("StateT")


class Game(ABC, Generic[OptionsT, StateT]):
    id: ClassVar[str]
    name: ClassVar[str]
    rules: ClassVar[str]
    """The rules in a short paragraph, for a lobby."""
    version: ClassVar[int] = 1
    players: ClassVar[Sequence[int]]
    """Every number of entrants that some table of this game can play with."""
    options: type[OptionsT]
    view_type: ClassVar[type[Struct]]
    betting_moves: ClassVar[tuple[type[Move], ...]] = (Enter,)
    """`Enter` goes with `StakeOptions`, and `Bet` with `BetOptions`."""
    playing_moves: ClassVar[tuple[type[Move], ...]] = ()
    """Include `ThrowNow` if players throw openly."""
    most_steps: ClassVar[int | None]
    """No round has more turns and throws than this; None if there is no bound."""
    deck: ClassVar[Deck | None] = None
    """The deck that a card game's ids belong to."""
    has_secrets: ClassVar[bool] = False
    recordable: ClassVar[bool] = False
    """Whether a dealer can record a real wheel or real dice."""
    top_odds: ClassVar[int] = 0
    """The most that a bet wins from the table's bank, to one. It is 0 where the house is not the banker."""
    scale: ClassVar[int] = 1
    """The denominator of `expectation`."""
    unseats_the_broke: ClassVar[bool] = False
    """Whether a settlement frees the seat of a player who has no coin left and nothing in play."""

    # Before play

    def inherit(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """What a table's options come to under this version, whichever version they were set under.

        One that this version lacks is dropped, and a new one has its default. A version that narrows or renames an
        option says here what becomes of the old values.
        """
        return {name: value for name, value in options.items() if name in self.options.__struct_fields__}

    def entrants(self, options: OptionsT) -> Sequence[int]:
        """The numbers of entrants that this table can play with. It has seats for the greatest."""
        return self.players

    def hold(self, options: OptionsT) -> int:
        """The most that a player can lose, where the table sets the stake."""
        return options.stake if isinstance(options, StakeOptions) else 0

    def offers(self, options: OptionsT) -> Sequence[Move]:
        """Every way to stake, at the table's minimum."""
        return (Bet(options.min_bet),) if isinstance(options, BetOptions) else (Enter(),)

    def wager(self, options: OptionsT, seat: Seat, move: Any) -> Wager:
        """The coin that one of `betting_moves` puts in play."""
        return Wager(seat, "stake", move.amount if isinstance(move, Bet) else self.hold(options))

    def exposure(self, wagers: Iterable[Wager]) -> int:
        """The most that the bank could have to pay, whoever withdraws before betting closes."""
        return self.top_odds * sum(wager.amount for wager in wagers)

    def exposure_with(self, wagers: Collection[Wager]) -> Callable[[Wager], int]:
        """The exposure after any one further wager. A view asks it of every offer, so each answer must be quick."""
        return lambda further: self.exposure((*wagers, further))

    def tidy(self, move: Move) -> Move:
        """The one spelling of a move that has several. Refuses what could never be a move."""
        return move

    # Play

    @abstractmethod
    def start(self, options: OptionsT, start: Start) -> StateT: ...

    @abstractmethod
    def awaits(self, state: StateT) -> Awaited: ...

    def moves(self, state: StateT, seat: Seat) -> Iterable[Move]:
        """The legal moves of a seat whose `Turn` it is, default first. A long list should be lazy."""
        return ()

    def check(self, state: StateT, seat: Seat, move: Move) -> None:
        """Refuse a move that is not legal. A game with many moves, or with reasons to give, says so itself."""
        if move not in self.moves(state, seat):
            raise illegal_move()

    def hides(self, state: StateT, move: Move) -> bool:
        """Whether the move itself is a secret, as a face-down discard is."""
        return False

    def play(self, state: StateT, seat: Seat, move: Move, tell: Tell) -> StateT:
        """The state after a legal move."""
        raise NotImplementedError

    def thrown(self, state: StateT, faces: tuple[int, ...], tell: Tell) -> StateT:
        """The state after the awaited `Throw`."""
        raise NotImplementedError

    def shuffled(self, state: StateT, cards: tuple[str, ...], tell: Tell) -> StateT:
        """The state after the awaited `Shuffle`. The first card is the top one."""
        raise NotImplementedError

    @abstractmethod
    def view(self, state: StateT, seat: Seat | None) -> Struct:
        """What a seat, or a spectator, may see. It is built up from that, never cut down from the state."""

    # The house's edge

    def expectation(self, options: OptionsT, items: Sequence[Item]) -> tuple[int, int]:
        """The house's expected win on some of one round's items together, and its variance, leaving rake aside.

        They are numerators, over `scale` and its square.
        """
        return 0, 0
