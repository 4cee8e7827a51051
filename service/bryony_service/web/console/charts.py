"""The geometry of the charts. Templates draw them as SVG that stretches to any width, under labels that do not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise

from bryony_service.reports.night import LuckPoint

SIDE = 1_000
"""A chart is worked out on a square of this side."""
TIMES_MARKED = 4


@dataclass(frozen=True, slots=True)
class LuckChart:
    win: str
    expected: str
    band: str
    """Each as the `points` of a line or a polygon."""
    levels: list[int]
    """Evenly spaced, from the top down. Zero is among them."""
    times: list[str]


def levels_for(low: float, high: float) -> list[int]:
    """Round amounts that take in both, and zero."""
    low, high = min(low, 0), max(high, 0)
    rough = max((high - low) / 5, 1)
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    bottom, top = math.floor(low / step), math.ceil(high / step)
    return [level * step for level in range(max(top, bottom + 1), bottom - 1, -1)]


def luck_chart(points: Sequence[LuckPoint], zone: tzinfo) -> LuckChart:
    """A point is dated by the start of its stretch of rounds, so it is drawn where the shortest stretch would end."""
    starts = [datetime.fromisoformat(point.at) for point in points]
    gaps = (later - earlier for earlier, later in pairwise(starts))
    stretch = min(gaps, default=timedelta(seconds=10))
    span = starts[-1] + stretch - starts[0]
    across = [0.0, *((start + stretch - starts[0]) / span for start in starts)]
    win, expected = [0.0, *(point.house_win for point in points)], [0.0, *(point.expected_win for point in points)]
    bands = [0, *(point.band or 0 for point in points)]
    upper, lower = ([mean + side * band for mean, band in zip(expected, bands, strict=True)] for side in (1, -1))
    levels = levels_for(min(win + lower), max(win + upper))

    def line(amounts: Sequence[float]) -> list[str]:
        down = ((levels[0] - amount) / (levels[0] - levels[-1]) for amount in amounts)
        return [f"{SIDE * x:.1f},{SIDE * y:.1f}" for x, y in zip(across, down, strict=True)]

    marks = (starts[0] + span * mark / (TIMES_MARKED - 1) for mark in range(TIMES_MARKED))
    pattern = "%H:%M" if span > timedelta(minutes=10) else "%H:%M:%S"
    times = [mark.astimezone(zone).strftime(pattern) for mark in marks]
    return LuckChart(
        " ".join(line(win)), " ".join(line(expected)), " ".join(line(upper) + line(lower)[::-1]), levels, times
    )
