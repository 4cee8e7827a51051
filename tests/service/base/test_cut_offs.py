from datetime import datetime
from zoneinfo import available_timezones

import pytest

from bryony_domain.house.calendar import require_cut_off, require_date, utc_day
from bryony_service.base.cut_offs import day_at, find_zone
from tests.salon import refused


def at(minute):
    return f"{minute}:00.000000Z"


@pytest.mark.parametrize(
    ("zone", "hour", "begins", "date", "ends", "hours"),
    [
        ("Europe/London", 6, "2026-12-21T06:00", "2026-12-21", "2026-12-22T06:00", 24),
        ("Europe/London", 6, "2026-03-28T06:00", "2026-03-28", "2026-03-29T05:00", 23),
        ("Europe/London", 6, "2026-10-24T05:00", "2026-10-24", "2026-10-25T06:00", 25),
        # New York has no 02:00 on 8 March 2026, and two of 01:00 on 1 November.
        ("America/New_York", 2, "2026-03-07T07:00", "2026-03-07", "2026-03-08T07:00", 24),
        ("America/New_York", 2, "2026-03-08T07:00", "2026-03-08", "2026-03-09T06:00", 23),
        ("America/New_York", 1, "2026-10-31T05:00", "2026-10-31", "2026-11-01T05:00", 24),
        ("America/New_York", 1, "2026-11-01T05:00", "2026-11-01", "2026-11-02T06:00", 25),
        ("Asia/Kathmandu", 0, "2026-06-30T18:15", "2026-07-01", "2026-07-01T18:15", 24),
        ("Australia/Lord_Howe", 6, "2026-04-03T19:00", "2026-04-04", "2026-04-04T19:30", 24.5),
    ],
)
def test_every_moment_from_one_cut_off_to_the_next_is_in_one_day(zone, hour, begins, date, ends, hours):
    first, cut_off = datetime.fromisoformat(begins), datetime.fromisoformat(ends)
    assert (cut_off - first).total_seconds() == hours * 3600
    for part in range(100):
        moment = first + (cut_off - first) * part / 100
        assert day_at(moment.isoformat(timespec="microseconds") + "Z", zone, hour) == (date, at(ends))
    assert day_at(at(ends), zone, hour)[0] > date


def test_the_rules_accept_the_day_of_every_zone():
    for zone in sorted(available_timezones()):
        for hour, now in ((0, at("2026-03-28T23:30")), (23, at("2026-10-25T00:30"))):
            date, cut_off = day_at(now, zone, hour)
            require_date(date, now)
            require_cut_off(cut_off, now)


def test_the_rules_own_utc_is_the_zone_databases():
    for hour in range(24):
        assert utc_day(at("2026-12-31T06:00"), hour) == day_at(at("2026-12-31T06:00"), "UTC", hour)


def test_a_zone_is_found_in_any_case_and_a_wrong_one_gets_a_suggestion():
    assert find_zone("america/new york") == "America/New_York"
    with refused("unknown_time_zone") as caught:
        find_zone("Paris")
    assert "Europe/Paris" in caught.value.detail
    for name in ("localtime", "../zone.tab", "", "Europe"):
        with refused("unknown_time_zone"):
            find_zone(name)
