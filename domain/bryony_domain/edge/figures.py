"""An edge row: what tallies come to, as a manager reads them."""

from collections.abc import Iterable
from fractions import Fraction
from math import lcm, sqrt
from typing import NamedTuple

from msgspec import Struct

from bryony_domain.edge.tally import Tally

_SIGMAS_IN_BAND = 1.959964
"""95% of a normal distribution lies within so many standard deviations."""


class Sum(NamedTuple):
    """A tally with the scale that its fractions are over. Each game has its own."""

    scale: int
    tally: Tally

    @property
    def expected(self) -> float:
        return self.tally.expected / self.scale

    @property
    def deviation(self) -> float | None:
        # A refund that is booked on a later day than its round takes more variance out of that day than it may hold.
        return sqrt(self.tally.variance) / self.scale if self.tally.variance >= 0 else None

    @property
    def luck(self) -> float:
        return (self.tally.house_win * self.scale - self.tally.expected) / self.scale

    @property
    def band(self) -> float | None:
        return None if self.deviation is None else _SIGMAS_IN_BAND * self.deviation


def total(sums: Iterable[Sum]) -> Sum:
    """Add up the tallies of different rounds, exactly."""
    scale, so_far = 1, Tally(0, 0, 0, 0, 0, 0, 0)
    for each in sums:
        common = lcm(scale, each.scale)
        pairs = zip(_rescaled(so_far, common // scale), _rescaled(each.tally, common // each.scale), strict=True)
        scale, so_far = common, Tally(*[one + other for one, other in pairs])
    return Sum(scale, so_far)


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
    """The house's win less its expected win."""
    band: float | None
    """Over many fair rounds, `luck` lies within this of zero 95 times in 100."""
    edge: float | None
    expected_edge: float | None
    return_to_player: float | None
    z: float | None


def figures(sum: Sum) -> EdgeFigures:
    scale, (rounds, turnover, house_win, rake, expected, variance, net) = sum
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
        edge=house_win / turnover if turnover > 0 else None,
        expected_edge=expected / (scale * turnover) if turnover > 0 else None,
        return_to_player=(turnover + net) / turnover if turnover > 0 else None,
        z=sum.luck / deviation if deviation else None,
    )
