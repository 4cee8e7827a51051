"""Lady's Hazard: three dice against the house's banker, at even money."""

from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from bryony_domain.games.contract import DIE, Awaited, Bet, Ended, Game, Item, Seat, Start, Tell, Throw, ThrowNow
from bryony_domain.games.options import BetOptions


class HazardOptions(BetOptions, frozen=True, kw_only=True):
    cee_lo: Annotated[bool, Meta(description="A player's high throw wins and a low one loses.")] = False


Meaning = Literal["high", "low", "point", "nothing"]


class HazardThrow(Struct, frozen=True):
    faces: tuple[int, ...]
    means: Meaning
    point: int | None = None


class HazardBet(Struct, frozen=True):
    seat: Seat
    amount: int
    throw: HazardThrow | None = None
    """The player's latest throw."""
    net: int | None = None
    """Null until the bet is decided."""


class State(Struct, frozen=True):
    cee_lo: bool
    bets: tuple[HazardBet, ...]
    banker: HazardThrow | None = None


class HazardView(Struct, frozen=True):
    banker: HazardThrow | None
    """The banker's latest throw."""
    bets: tuple[HazardBet, ...]
    """In the order of play."""


def read(faces: tuple[int, ...]) -> HazardThrow:
    low, middle, high = sorted(faces)
    if low == high or (low, middle, high) == (4, 5, 6):
        return HazardThrow(faces, "high")
    if (low, middle, high) == (1, 2, 3):
        return HazardThrow(faces, "low")
    if middle not in (low, high):
        return HazardThrow(faces, "nothing")
    odd_die = high if middle == low else low
    if odd_die in (1, 6):
        return HazardThrow(faces, "high" if odd_die == 6 else "low")
    return HazardThrow(faces, "point", odd_die)


def outcome(banker: HazardThrow, player: HazardThrow | None, cee_lo: bool) -> int | None:
    """What each coin of a bet wins for its owner, or None while there is more to throw."""
    if banker.means in ("high", "low"):
        return -1 if banker.means == "high" else 1
    if banker.point is None or player is None or player.means == "nothing":
        return None
    if player.point is None:
        return 1 if (player.means == "high") == cee_lo else -1
    return (player.point > banker.point) - (player.point < banker.point)


class LadysHazard(Game[HazardOptions, State]):
    id = "ladys_hazard"
    name = "Lady's Hazard"
    rules = (
        "Bet against the house at even money, with three dice. The banker throws first: high takes every bet and low pays "
        "every bet. If the banker sets a point, each player throws in turn. A higher point or a low throw wins; a lower "
        "point or a high throw loses. With `cee_lo`, a player's high throw wins and a low one loses."
    )
    players = range(1, 9)
    options = HazardOptions
    view_type = HazardView
    betting_moves = (Bet,)
    playing_moves = (ThrowNow,)
    most_steps = None
    recordable = True
    top_odds = 1
    scale = 324

    def start(self, options: HazardOptions, start: Start) -> State:
        amounts = {wager.seat: wager.amount for wager in start.wagers}
        return State(options.cee_lo, tuple(HazardBet(seat, amounts[seat]) for seat in start.seats))

    def awaits(self, state: State) -> Awaited:
        if state.banker is None or state.banker.means == "nothing":
            return Throw(DIE, 3)
        items = {}
        for bet in state.bets:
            if bet.net is None:
                return Throw(DIE, 3, bet.seat)
            odds = 1 if bet.net > 0 else None
            items[bet.seat] = [Item("stake", bet.amount, bet.net, odds=odds, ruling=_ruling(state.banker, bet.throw))]
        return Ended(items)

    def thrown(self, state: State, faces: tuple[int, ...], tell: Tell) -> State:
        throw, banker = read(faces), state.banker
        if banker is None or banker.means == "nothing":
            return State(state.cee_lo, tuple(_judged(bet, throw, None, state.cee_lo) for bet in state.bets), throw)
        thrower = next(bet for bet in state.bets if bet.net is None)
        bets = (_judged(bet, banker, throw, state.cee_lo) if bet is thrower else bet for bet in state.bets)
        return replace(state, bets=tuple(bets))

    def view(self, state: State, seat: Seat | None) -> HazardView:
        return HazardView(state.banker, state.bets)

    def expectation(self, options: HazardOptions, items: Sequence[Item]) -> tuple[int, int]:
        edge, variance, covariance = _MOMENTS[options.cee_lo]
        total, squares = sum([item.stake for item in items]), sum([item.stake**2 for item in items])
        return edge * total, variance * squares + covariance * (total**2 - squares)


def _judged(bet: HazardBet, banker: HazardThrow, throw: HazardThrow | None, cee_lo: bool) -> HazardBet:
    won = outcome(banker, throw, cee_lo)
    return HazardBet(bet.seat, bet.amount, throw, None if won is None else won * bet.amount)


def _ruling(banker: HazardThrow, player: HazardThrow | None) -> str:
    if player is None:
        return f"the banker threw {banker.means}"
    thrown = f"a {player.means} throw" if player.point is None else f"point {player.point}"
    return f"{thrown} against the banker's point {banker.point}"


def _moments(cee_lo: bool) -> tuple[int, int, int]:
    """The house's mean win on one coin, its variance, and the covariance of two players' coins.

    The players' throws are independent, but they all face the same banker's throw.
    """
    ways = Counter(replace(read(faces), faces=()) for faces in product(DIE.faces, repeat=3))
    del ways[HazardThrow((), "nothing")]
    chances = {throw: Fraction(count, ways.total()) for throw, count in ways.items()}
    mean = square = shared = Fraction()
    for banker, chance in chances.items():
        wins = [(-(outcome(banker, player, cee_lo) or 0), likely) for player, likely in chances.items()]
        given = sum(won * likely for won, likely in wins)
        mean += chance * given
        square += chance * sum(won**2 * likely for won, likely in wins)
        shared += chance * given**2
    scale = LadysHazard.scale
    return int(mean * scale), int((square - mean**2) * scale**2), int((shared - mean**2) * scale**2)


_MOMENTS = {cee_lo: _moments(cee_lo) for cee_lo in (False, True)}

GAME = LadysHazard()
