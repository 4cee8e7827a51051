"""Glückshaus, the House of Fortune: two dice move pieces between the players' purses and the rooms of a board."""

from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from bryony_domain.core.events import Fact, fact
from bryony_domain.games.contract import DIE, Awaited, Ended, Game, Item, Seat, Start, Tell, Throw, ThrowNow
from bryony_domain.games.options import StakeOptions
from bryony_domain.ledger.pot import share

LUCKY_PIG, WEDDING, KING = 2, 7, 12
ROOMS = (3, 5, 6, 8, 9, 10, 11)
MOST_THROWS = 2_000


class GluckshausOptions(StakeOptions, frozen=True, kw_only=True):
    purse: Annotated[int, Meta(ge=1, le=1_000, description="The pieces that each player brings.")] = 10
    room_four: Annotated[bool, Meta(description="A throw of 4 gives a piece to the house.")] = True


Happening = Literal["put", "took", "wedding", "lucky_pig", "king", "room_four", "nothing"]


@fact("gluckshaus.went_out")
class WentOut(Fact, frozen=True):
    seat: Seat


class GluckshausPurse(Struct, frozen=True):
    seat: Seat
    pieces: int
    """A player with none is out."""
    throws: int = 0
    to_the_house: int = 0


class GluckshausThrow(Struct, frozen=True):
    seat: Seat
    faces: tuple[int, ...]
    happened: Happening
    pieces: int
    """What the thrower's purse gained: −1 for a piece put down."""


class State(Struct, frozen=True):
    options: GluckshausOptions
    purses: tuple[GluckshausPurse, ...]
    turn: int = 0
    """The place in `purses` of the next to throw."""
    rooms: frozenset[int] = frozenset()
    dowry: int = 0
    throws: int = 0
    last: GluckshausThrow | None = None


class GluckshausView(Struct, frozen=True):
    purses: tuple[GluckshausPurse, ...]
    """In the order of play."""
    rooms: tuple[int, ...]
    """Those that hold a piece, but for room 7."""
    dowry: int
    throws_left: int
    last: GluckshausThrow | None


class Gluckshaus(Game[GluckshausOptions, State]):
    id = "gluckshaus"
    name = "Glückshaus"
    rules = (
        "Throw two dice in turn. The total names a room: take its piece, or leave one if it is empty. A 7 adds to the "
        "dowry, a 2 takes all but the dowry, a 12 takes everything, and a 4 pays the house a piece unless `room_four` is "
        "off. Whoever runs out of pieces is out, and the last player in takes the board."
    )
    players = range(2, 9)
    options = GluckshausOptions
    view_type = GluckshausView
    playing_moves = (ThrowNow,)
    most_steps = MOST_THROWS
    recordable = True
    scale = 12

    def hold(self, options: GluckshausOptions) -> int:
        return options.purse * options.stake

    def start(self, options: GluckshausOptions, start: Start) -> State:
        return State(options, tuple(GluckshausPurse(seat, options.purse) for seat in start.seats))

    def awaits(self, state: State) -> Awaited:
        still_in = [purse.seat for purse in state.purses if purse.pieces]
        if len(still_in) > 1 and state.throws < MOST_THROWS:
            return Throw(DIE, 2, state.purses[state.turn].seat)
        stake, brought = state.options.stake, self.hold(state.options)
        board = share((len(state.rooms) + state.dowry) * stake, still_in, dealer=state.purses[-1].seat)
        survived = (
            "the last one in takes the board" if len(still_in) == 1 else "the throws ran out; the board is shared"
        )

        def result(purse: GluckshausPurse) -> Item:
            return Item(
                "stake",
                brought,
                net=purse.pieces * stake + board.get(purse.seat, 0) - brought,
                fee=purse.to_the_house * stake,
                throws=purse.throws if state.options.room_four else 0,
                ruling=survived if purse.pieces else "out of pieces",
            )

        return Ended({purse.seat: [result(purse)] for purse in state.purses})

    def thrown(self, state: State, faces: tuple[int, ...], tell: Tell) -> State:
        happened, gained, rooms, dowry = _visit(state, sum(faces))
        was, turn = state.purses[state.turn], state.turn
        purse = GluckshausPurse(
            was.seat, was.pieces + gained, was.throws + 1, was.to_the_house + (happened == "room_four")
        )
        if not purse.pieces:
            tell(WentOut(purse.seat))
        purses = (*state.purses[:turn], purse, *state.purses[turn + 1 :])
        turn = (turn + 1) % len(purses)
        while not purses[turn].pieces:
            turn = (turn + 1) % len(purses)
        last = GluckshausThrow(purse.seat, faces, happened, gained)
        return replace(state, purses=purses, turn=turn, rooms=rooms, dowry=dowry, throws=state.throws + 1, last=last)

    def view(self, state: State, seat: Seat | None) -> GluckshausView:
        return GluckshausView(
            state.purses, tuple(sorted(state.rooms)), state.dowry, MOST_THROWS - state.throws, state.last
        )

    def expectation(self, options: GluckshausOptions, items: Sequence[Item]) -> tuple[int, int]:
        # Three throws in 36 make a 4: a mean of 1/12 of a piece, and a variance of 11/144.
        throws = sum([item.throws for item in items])
        return throws * options.stake, 11 * throws * options.stake**2


def _visit(state: State, room: int) -> tuple[Happening, int, frozenset[int], int]:
    """What happens in a room, what the thrower gains by it, and the rooms and the dowry afterwards."""
    rooms, dowry = state.rooms, state.dowry
    if room in ROOMS:
        return ("took", 1, rooms - {room}, dowry) if room in rooms else ("put", -1, rooms | {room}, dowry)
    if room == WEDDING:
        return "wedding", -1, rooms, dowry + 1
    if room == LUCKY_PIG:
        return "lucky_pig", len(rooms), frozenset(), dowry
    if room == KING:
        return "king", len(rooms) + dowry, frozenset(), 0
    return ("room_four", -1, rooms, dowry) if state.options.room_four else ("nothing", 0, rooms, dowry)


GAME = Gluckshaus()
