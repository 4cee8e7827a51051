"""Where gaming days begin and end on a house's own clock. The rules know no time zones, and are told the result."""

from datetime import datetime, time, timedelta
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from bryony_domain.core.times import stamp
from bryony_domain.house.day import DayClosed
from bryony_domain.house.founding import CutOffChanged, HouseOpened, HouseRecord
from bryony_service.base.codes import UNKNOWN_TIME_ZONE

_DAY = timedelta(days=1)


@cache
def _zones() -> dict[str, str]:
    # `localtime` is whatever each machine says it is, and the nodes of a house must agree.
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}


def find_zone(name: str) -> str:
    """The zone's name as the IANA database spells it."""
    if name == "UTC":
        return name  # Listing the zones reads hundreds of files, and every start of the service asks for this one.
    zones, asked = _zones(), name[:64].strip().lower().replace(" ", "_")
    if asked in zones:
        return zones[asked]
    alike = [zone for zone in sorted(zones) if zone.endswith(f"/{asked}")] or get_close_matches(asked, zones, 1)
    example = zones[alike[0]] if alike else "Europe/London"
    raise UNKNOWN_TIME_ZONE(
        f"There is no `time_zone` {name[:64]!r}. Give an IANA name, such as {example}.", field="time_zone"
    )


def day_at(at: str, time_zone: str, cut_off_hour: int) -> tuple[str, str]:
    """The date on which the gaming day that holds `at` began, and its cut-off in UTC.

    An hour that the clocks repeat counts the first time. One that they skip counts at the moment that they jump.
    """
    zone = ZoneInfo(time_zone)
    ends = datetime.fromisoformat(at).astimezone(zone).date()
    while (cut_off := stamp(datetime.combine(ends, time(cut_off_hour), zone))) <= at:
        ends += _DAY
    return (ends - _DAY).isoformat(), cut_off


def opening(name: str, time_zone: str, cut_off_hour: int, at: str) -> HouseOpened:
    return HouseOpened.newest(name, time_zone, cut_off_hour, *day_at(at, time_zone, cut_off_hour))


def closing(house: HouseRecord, at: str, day: str | None = None) -> DayClosed:
    return DayClosed(*day_at(at, house.time_zone, house.cut_off_hour), day)


def changing(house: HouseRecord, at: str, time_zone: str | None, cut_off_hour: int | None) -> CutOffChanged:
    time_zone = time_zone or house.time_zone
    cut_off_hour = house.cut_off_hour if cut_off_hour is None else cut_off_hour
    return CutOffChanged(time_zone, cut_off_hour, day_at(at, time_zone, cut_off_hour)[1])
