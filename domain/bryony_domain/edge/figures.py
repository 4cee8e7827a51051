"""An edge row: what tallies come to, as a manager reads them."""

from collections.abc import Iterable
from fractions import Fraction
from math import lcm, sqrt
from operator import add
from typing import NamedTuple

from msgspec import Struct

from bryony_domain.edge.tally import Tally
from bryony_domain.tables.roundless import ROUNDLESS

_SIGMAS_IN_BAND = 1.959964
"""95% of a normal distribution lies within so many standard deviations."""


NOTHING = Tally(0, 0, 0, 0, 0, 0, 0)


class Sum(NamedTuple):
    """Tallies with the scale that their fractions are over. Each game has its own."""

    scale: int
    exact: Tally = NOTHING
    """Of the rounds that the house's own rules decided. Only these can be told from luck."""
    outside: Tally = NOTHING
    counted: Tally = NOTHING

    @classmethod
    def of_game(cls, game: str, scale: int, tally: Tally) -> "Sum":
        return cls(scale, **{game if game in ROUNDLESS else "exact": tally})

    @property
    def tally(self) -> Tally:
        return Tally(*map(sum, zip(self.exact, self.outside, self.counted, strict=True)))

    @property
    def expected(self) -> float:
        return self.tally.expected / self.scale

    @property
    def deviation(self) -> float | None:
        # A refund that is booked on a later day than its round takes more variance out of that day than it may hold.
        return sqrt(self.exact.variance) / self.scale if self.exact.variance >= 0 else None

    @property
    def luck(self) -> float:
        return (self.exact.house_win * self.scale - self.exact.expected) / self.scale

    @property
    def band(self) -> float | None:
        return None if self.deviation is None else _SIGMAS_IN_BAND * self.deviation


def total(sums: Iterable[Sum]) -> Sum:
    """Add up the tallies of different rounds, exactly."""
    so_far = Sum(1)
    for each in sums:
        common = lcm(so_far.scale, each.scale)
        parts = (
            Tally(*map(add, _rescaled(one, common // so_far.scale), _rescaled(other, common // each.scale)))
            for one, other in zip(so_far[1:], each[1:], strict=True)
        )
        so_far = Sum(common, *parts)
    return so_far


def _rescaled(tally: Tally, by: int) -> Tally:
    return tally if by == 1 else tally._replace(expected=tally.expected * by, variance=tally.variance * by * by)


class EdgeFigures(Struct, frozen=True):
    rounds: int
    turnover: int
    house_win: int
    """With rake, and what a game itself gives to the house."""
    rake: int
    net: int
    """What the players won."""
    expected_win: str
    """An exact fraction, such as `10/37`."""
    variance: str
    """An exact fraction."""
    luck: float
    """The house's win less its expected win. Like `band` and `z`, it leaves out all that is declared."""
    band: float | None
    """Over many fair rounds, `luck` lies within this of zero 95 times in 100."""
    edge: float | None
    """Like `return_to_player`, it leaves out counted tables, whose whole turnover nobody knows."""
    expected_edge: float | None
    return_to_player: float | None
    z: float | None
    declared_win: int
    """The part of `house_win` that is somebody's word: from counted tables and outside games."""


def figures(sum: Sum) -> EdgeFigures:
    scale, (rounds, turnover, house_win, rake, expected, variance, net) = sum.scale, sum.tally
    known = Tally(*map(add, sum.exact, sum.outside))
    deviation = sum.deviation
    return EdgeFigures(
        rounds,
        turnover,
        house_win,
        rake,
        net,
        expected_win=str(Fraction(expected, scale)),
        variance=str(Fraction(variance, scale * scale)),
        luck=sum.luck,
        band=sum.band,
        edge=known.house_win / known.turnover if known.turnover > 0 else None,
        expected_edge=expected / (scale * turnover) if turnover > 0 else None,
        return_to_player=(known.turnover + known.net) / known.turnover if known.turnover > 0 else None,
        z=sum.luck / deviation if deviation else None,
        declared_win=house_win - sum.exact.house_win,
    )
