"""Merelon, or Nine Men's Morris."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, get_args

from msgspec import Struct, field
from msgspec.structs import replace

from bryony_domain.games.contract import Awaited, Game, Move, Pot, Seat, Start, Tell, Turn
from bryony_domain.games.options import PotOptions
from bryony_domain.ledger.refusals import Invalid, Refusal

ALL_MEN_PLACED = Refusal.declare("all_men_placed", "No man is left in hand to place.")
MAN_IN_MILL = Invalid.declare("man_in_mill", "A man in a mill cannot be removed while another can.")
NO_ENEMY_MAN = Invalid.declare("no_enemy_man", "No enemy man stands there.")
MUST_PLACE = Refusal.declare("must_place", "Men are placed while there are any in hand.")
MUST_REMOVE = Refusal.declare("must_remove", "After a mill, a man must be removed.")
NO_MILL = Refusal.declare("no_mill", "A man is removed only after a mill.")
NOT_ADJACENT = Invalid.declare("not_adjacent", "No line joins the two points.")
NOT_YOUR_MAN = Invalid.declare("not_your_man", "That man is not the player's.")
POINT_TAKEN = Invalid.declare("point_taken", "A man stands on that point.")

Point = Literal[
    "a7", "d7", "g7",
    "b6", "d6", "f6",
    "c5", "d5", "e5",
    "a4", "b4", "c4", "e4", "f4", "g4",
    "c3", "d3", "e3",
    "b2", "d2", "f2",
    "a1", "d1", "g1",
]  # fmt: skip

POINTS: tuple[Point, ...] = get_args(Point)
MEN = 9
FLYING = 3
MOST_TURNS = 200

# Read by rank, or by file, the points fall into lines of three.
LINES = tuple(order[first : first + 3] for order in (POINTS, tuple(sorted(POINTS))) for first in range(0, 24, 3))
_STEPS = {frozenset(step) for line in LINES for step in pairwise(line)}
NEIGHBOURS = {point: tuple(other for other in POINTS if {point, other} in _STEPS) for point in POINTS}
_LINES_THROUGH = {point: [frozenset(line) for line in LINES if point in line] for point in POINTS}


class MerelonOptions(PotOptions, frozen=True, kw_only=True):
    pass


class PlaceMan(Move, frozen=True, tag="place"):
    """Put a man from your hand on an empty point."""

    event = "man_placed"
    to: Point


class MoveMan(Move, frozen=True, tag="move"):
    """Move a man one step along a line, or anywhere if you have only three."""

    event = "man_moved"
    source: Point = field(name="from")
    to: Point


class RemoveMan(Move, frozen=True, tag="remove"):
    """Having closed a mill, take an enemy man."""

    event = "man_removed"
    at: Point


class Resign(Move, frozen=True, tag="resign"):
    event = "resigned"


class Side(Struct, frozen=True):
    seat: Seat
    men: frozenset[Point] = frozenset()
    in_hand: int = MEN

    @property
    def strength(self) -> int:
        return len(self.men) + self.in_hand


class State(Struct, frozen=True):
    stake: int
    dealer: Seat
    mover: Side
    enemy: Side
    turns: int = 0
    removing: bool = False
    resigned: bool = False


class MerelonSide(Struct, frozen=True):
    seat: Seat
    men: tuple[Point, ...]
    in_hand: int
    flying: bool


class MerelonView(Struct, frozen=True):
    sides: tuple[MerelonSide, ...]
    """The side that moved first, then the other."""
    removing: bool
    """The player to move has closed a mill."""
    turns_left: int


def in_mill(men: frozenset[Point], point: Point) -> bool:
    across, down = _LINES_THROUGH[point]
    return across <= men or down <= men


class Merelon(Game[MerelonOptions, State]):
    id = "merelon"
    name = "Merelon"
    rules = (
        "Nine Men's Morris. Place nine men each, then move one a step at a time; with three left, move anywhere. Three "
        "men in a line are a mill, and closing one removes an enemy man. You lose when down to two men, when you cannot "
        "move, or by resigning. After 200 turns the game is drawn."
    )
    players = (2,)
    options = MerelonOptions
    view_type = MerelonView
    playing_moves = (PlaceMan, MoveMan, RemoveMan, Resign)
    # A removal is a step of its own. Each side can lose six men and play on, and the next one ends the game.
    most_steps = MOST_TURNS + 2 * (MEN - FLYING) + 1

    def start(self, options: MerelonOptions, start: Start) -> State:
        first, second = start.seats
        return State(options.stake, start.dealer, Side(first), Side(second))

    def awaits(self, state: State) -> Awaited:
        winners: tuple[Seat, ...] = (state.enemy.seat,)
        if state.resigned:
            ruling = "the loser resigned"
        elif state.mover.strength < FLYING:
            ruling = "the loser is down to two men"
        elif not (state.removing or state.mover.in_hand or any(_steps(state))):
            ruling = "the loser cannot move"
        elif state.turns >= MOST_TURNS:
            winners, ruling = (), f"drawn after {MOST_TURNS} turns"
        else:
            return Turn((state.mover.seat,))
        return Pot({state.mover.seat: state.stake, state.enemy.seat: state.stake}, winners, state.dealer, ruling)

    def moves(self, state: State, seat: Seat) -> Iterator[Move]:
        if state.removing:
            yield from map(RemoveMan, _removable(state.enemy.men))
        elif state.mover.in_hand:
            taken = state.mover.men | state.enemy.men
            yield from (PlaceMan(point) for point in POINTS if point not in taken)
        else:
            yield from _steps(state)
        yield Resign()

    def check(self, state: State, seat: Seat, move: Move) -> None:
        mover, enemy = state.mover, state.enemy
        if isinstance(move, Resign):
            return
        if state.removing:
            if not isinstance(move, RemoveMan):
                raise MUST_REMOVE("You have closed a mill: `remove` an enemy man.")
            if move.at not in (removable := _removable(enemy.men)):
                code = MAN_IN_MILL if move.at in enemy.men else NO_ENEMY_MAN
                raise code(f"`at` must be one of: {', '.join(removable)}.")
            return
        if not isinstance(move, PlaceMan | MoveMan):
            raise NO_MILL("A man can be removed only after closing a mill.")
        if isinstance(move, PlaceMan) and not mover.in_hand:
            raise ALL_MEN_PLACED("You have no man left to place: `move` one.")
        if isinstance(move, MoveMan):
            if mover.in_hand:
                raise MUST_PLACE(f"`place` the men in your hand first; you have {mover.in_hand}.")
            if move.source not in mover.men:
                raise NOT_YOUR_MAN(f"`from` must be one of: {', '.join(_in_order(mover.men))}.", field="move.from")
            if mover.strength > FLYING and move.to not in NEIGHBOURS[move.source]:
                raise NOT_ADJACENT(
                    f"The points next to {move.source} are: {', '.join(NEIGHBOURS[move.source])}.", field="move.to"
                )
        if move.to in mover.men or move.to in enemy.men:
            raise POINT_TAKEN(f"`to` must be an empty point, and a man stands on {move.to}.", field="move.to")

    def play(self, state: State, seat: Seat, move: Move, tell: Tell) -> State:
        mover, enemy = state.mover, state.enemy
        if isinstance(move, RemoveMan):
            enemy = Side(enemy.seat, enemy.men - {move.at}, enemy.in_hand)
        elif isinstance(move, PlaceMan | MoveMan):
            if isinstance(move, PlaceMan):
                mover = Side(seat, mover.men | {move.to}, mover.in_hand - 1)
            else:
                mover = Side(seat, mover.men - {move.source} | {move.to}, 0)
            if in_mill(mover.men, move.to):
                return replace(state, mover=mover, removing=True)
        else:
            return replace(state, resigned=True)
        return State(state.stake, state.dealer, enemy, mover, state.turns + 1)

    def view(self, state: State, seat: Seat | None) -> MerelonView:
        sides = sorted((state.mover, state.enemy), key=lambda side: side.seat == state.dealer)
        shown = (
            MerelonSide(side.seat, _in_order(side.men), side.in_hand, not side.in_hand and side.strength == FLYING)
            for side in sides
        )
        return MerelonView(tuple(shown), state.removing, MOST_TURNS - state.turns)


def _in_order(men: frozenset[Point]) -> tuple[Point, ...]:
    return tuple([point for point in POINTS if point in men])


def _steps(state: State) -> Iterator[MoveMan]:
    men = state.mover.men
    taken = men | state.enemy.men
    for source in POINTS:
        if source in men:
            for to in POINTS if len(men) == FLYING else NEIGHBOURS[source]:
                if to not in taken:
                    yield MoveMan(source, to)


def _removable(men: frozenset[Point]) -> tuple[Point, ...]:
    standing = _in_order(men)
    return tuple([point for point in standing if not in_mill(men, point)]) or standing


GAME = Merelon()
