"""Knucklebones: one throw each of four tali, for a pot that the throws themselves can swell."""

from typing import Literal

from msgspec import Struct

from bryony_domain.games.contract import Awaited, Die, Game, Pot, Seat, Start, Tell, Throw, ThrowNow
from bryony_domain.games.options import PotOptions

TALUS = Die("talus", (1, 3, 4, 6))

ThrowName = Literal["dogs", "number", "vultures", "senio", "lady"]

WORST_TO_BEST: tuple[ThrowName, ...] = ("dogs", "number", "vultures", "senio", "lady")
PENALTIES = {"senio": 1, "dogs": 4}
"""In stakes."""


class KnucklebonesOptions(PotOptions, frozen=True, kw_only=True):
    pass


class Cast(Struct, frozen=True):
    seat: Seat
    faces: tuple[int, ...]
    name: ThrowName


class State(Struct, frozen=True):
    stake: int
    seats: tuple[Seat, ...]
    casts: tuple[Cast, ...] = ()


class KnucklebonesPlayer(Struct, frozen=True):
    seat: Seat
    put_in: int
    """With their penalty and the Lady's doubling, as things stand."""
    faces: tuple[int, ...] | None
    name: ThrowName | None


class KnucklebonesView(Struct, frozen=True):
    players: tuple[KnucklebonesPlayer, ...]
    """In the order of play."""
    best: tuple[Seat, ...]
    """The seats with the best throw so far."""
    doubled: bool
    pot: int


def name_of(faces: tuple[int, ...]) -> ThrowName:
    different = len(set(faces))
    if different == 4:
        return "lady"
    if different == 1:
        return "dogs" if faces[0] == 1 else "vultures"
    return "senio" if faces.count(6) == 1 else "number"


def rank(cast: Cast) -> tuple[int, ...]:
    """Higher is better."""
    place = WORST_TO_BEST.index(cast.name)
    return (place, sum(cast.faces), *sorted(cast.faces, reverse=True)) if cast.name in ("number", "senio") else (place,)


class Knucklebones(Game[KnucklebonesOptions, State]):
    id = "knucklebones"
    name = "Knucklebones"
    rules = (
        "Everyone throws four tali once, and the best throw takes the pot: the Lady (6-4-3-1), then a Senio (one 6), the "
        "Vultures (four alike), the numbers, and last the Dogs (four 1s). A Senio costs its thrower one more stake and the "
        "Dogs four, and the Lady doubles what everyone has put in. So entering holds ten stakes."
    )
    players = range(2, 9)
    options = KnucklebonesOptions
    view_type = KnucklebonesView
    playing_moves = (ThrowNow,)
    most_steps = max(players)
    recordable = True

    def hold(self, options: KnucklebonesOptions) -> int:
        return 2 * (1 + PENALTIES["dogs"]) * options.stake

    def start(self, options: KnucklebonesOptions, start: Start) -> State:
        return State(options.stake, start.seats)

    def awaits(self, state: State) -> Awaited:
        if len(state.casts) < len(state.seats):
            return Throw(TALUS, 4, state.seats[len(state.casts)])
        best = _best(state)
        ruling = f"best throw: {best[0].name}" + ("; the Lady doubles the pot" if _doubled(state) else "")
        return Pot(_put_in(state), tuple(cast.seat for cast in best), state.seats[-1], ruling)

    def thrown(self, state: State, faces: tuple[int, ...], tell: Tell) -> State:
        cast = Cast(state.seats[len(state.casts)], faces, name_of(faces))
        return State(state.stake, state.seats, (*state.casts, cast))

    def view(self, state: State, seat: Seat | None) -> KnucklebonesView:
        put_in = _put_in(state)
        players = [KnucklebonesPlayer(cast.seat, put_in[cast.seat], cast.faces, cast.name) for cast in state.casts]
        players += [KnucklebonesPlayer(due, put_in[due], None, None) for due in state.seats[len(state.casts) :]]
        best = tuple(cast.seat for cast in _best(state))
        return KnucklebonesView(tuple(players), best, _doubled(state), sum(put_in.values()))


def _best(state: State) -> list[Cast]:
    top = max(map(rank, state.casts), default=None)
    return [cast for cast in state.casts if rank(cast) == top]


def _doubled(state: State) -> bool:
    return any(cast.name == "lady" for cast in state.casts)


def _put_in(state: State) -> dict[Seat, int]:
    penalties = {cast.seat: PENALTIES.get(cast.name, 0) for cast in state.casts}
    stake = state.stake * (2 if _doubled(state) else 1)
    return {seat: (1 + penalties.get(seat, 0)) * stake for seat in state.seats}


GAME = Knucklebones()
