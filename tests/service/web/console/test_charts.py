from datetime import UTC

import pytest

from bryony_service.reports.night import LuckPoint
from bryony_service.web.console.charts import levels_for, luck_chart


@pytest.mark.parametrize(
    ("low", "high", "levels"),
    [(0, 0, [1, 0]), (3, 9, [10, 8, 6, 4, 2, 0]), (-130, 40, [50, 0, -50, -100, -150]), (-2, -1, [0, -1, -2])],
)
def test_the_levels_are_round_and_take_in_zero(low, high, levels):
    assert levels_for(low, high) == levels


def test_the_night_is_drawn_from_nothing_with_its_band_around_the_expected_win():
    points = [
        LuckPoint("2026-12-21T20:00:00Z", 1, 20, house_win=-20, expected_win=10.0, band=None),
        LuckPoint("2026-12-21T20:30:00Z", 2, 120, house_win=80, expected_win=20.0, band=30.0),
    ]
    chart = luck_chart(points, UTC)
    assert (chart.levels[0], chart.levels[-1]) == (80, -20)
    assert chart.win == "0.0,800.0 500.0,1000.0 1000.0,0.0"
    assert chart.band == "0.0,800.0 500.0,700.0 1000.0,300.0 1000.0,900.0 500.0,700.0 0.0,800.0"
    assert chart.times == ["20:00", "20:20", "20:40", "21:00"]
