"""The state of a round: one whole game, from stakes to settlement."""

from typing import Any, Literal

from msgspec import Struct

from bryony_domain.core.books import Record, record
from bryony_domain.games.catalogue import AnyGame
from bryony_domain.games.contract import Awaited, Seat, Start, Throw, Turn, Wager
from bryony_domain.games.options import Options
from bryony_domain.ledger.pot import clockwise
from bryony_domain.tables.table import ChanceKind

Phase = Literal["betting", "playing", "settled", "void"]

Spot = tuple[Seat, str, tuple[int, ...], bool]
"""A seat's place on the table: the kind of bet, its numbers, and whether it is a prisoner."""

AWAY_AFTER = 2


class Round(Struct, frozen=True):
    id: str
    table: str
    game: AnyGame
    options: Options
    chance: ChanceKind
    salt: str
    commitment: str
    position: int
    """Its last event."""
    last_round: str | None
    dealer: Seat | None
    """This round's first dealer once it has started; until then, the previous round's."""
    players: dict[Seat, str]
    """The entrants."""
    wagers: dict[Spot, Wager]
    staked: int
    since: str | None
    """When the clock that now runs was started."""
    phase: Phase = "betting"
    step: int = 0
    betting_moves: dict[str, int] = {}
    seeds: tuple[str, ...] = ()
    mix: bytes = b""
    """Of the seeds and any share, once betting has closed. A round can have thousands of seeds, and thousands of draws."""
    draws: int = 0
    state: Any = None
    """The game's own, once play has started."""
    awaited: Awaited | None = None
    house: frozenset[Seat] = frozenset()
    missed: dict[Seat, int] = {}
    """How many moves in a row the house has had to make for a seat."""
    recorded_by: str | None = None
    """The token that recorded the last throw."""
    prisoners_from: str | None = None
    """The round whose zero made its prisoners."""
    clock_stopped: bool = False
    rules: int = 1
    """The version of the house's rules that it opened under. A rule that shapes a round's events must ask this one."""
    draws_version: int = 1
    witness: str | None = None
    """The key whose share its draws need."""
    awaiting_witness: bool = False
    """Betting has closed, and play has not begun."""
    faces: tuple[int, ...] | None = None
    """Of its last open spin or throw."""

    @property
    def live(self) -> bool:
        return self.phase in ("betting", "playing")

    @property
    def playable(self) -> bool:
        """Whether the game can be played by as many as have entered."""
        return len(self.players) in self.game.entrants(self.options)

    @property
    def prisoners(self) -> tuple[Wager, ...]:
        return tuple(wager for wager in self.wagers.values() if wager.prisoner)

    @property
    def to_move(self) -> tuple[Seat, ...]:
        awaited = self.awaited
        if isinstance(awaited, Turn):
            return awaited.seats
        if isinstance(awaited, Throw) and self.chance == "seeded" and awaited.seat is not None and not awaited.secret:
            return (awaited.seat,)
        return ()

    def first_state(self) -> Any:
        """The game's, as betting closed. No chance has gone into it."""
        assert self.dealer is not None
        seats = tuple(clockwise(self.players, self.dealer))
        return self.game.start(self.options, Start(seats, tuple(self.wagers.values()), self.house))

    def away(self, seat: Seat) -> bool:
        return self.missed.get(seat, 0) >= AWAY_AFTER

    def held_for(self, player: str) -> int:
        if not self.live:
            return 0
        return sum(wager.amount for wager in self.wagers.values() if self.players[wager.seat] == player)

    def stakes_of(self, seat: Seat) -> list[Wager]:
        """What a seat has staked in this round, and so could take back."""
        return [wager for wager in self.wagers.values() if wager.seat == seat and not wager.prisoner]


def spot(wager: Wager) -> Spot:
    return wager.seat, wager.kind, wager.numbers, wager.prisoner


@record("live_round")
class LiveRound(Record, frozen=True):
    """Where the log holds a table's current round. That is all that is stored: the round itself is replayed."""

    round: str
    first: int
