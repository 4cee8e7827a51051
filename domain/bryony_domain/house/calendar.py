"""The labels of gaming days, and what may pass for a cut-off.

Governments move their clocks, and an audit must come out the same in ten years. So the rules never look a zone up: they are
told each day's date and cut-off, and only check that some zone could have given them.
"""

from datetime import date, datetime, timedelta
from typing import Annotated

from msgspec import Meta

from bryony_domain.core.times import later, stamp
from bryony_domain.ledger.refusals import Invalid

IMPOSSIBLE_CUT_OFF = Invalid.declare("impossible_cut_off", "No time zone gives that cut-off.")
IMPOSSIBLE_DAY = Invalid.declare("impossible_day", "No time zone gives that day.")

CUT_OFF_HOUR = 6
MAX_PARTS = 99
# A change of the clocks adds an hour or two. A country that crosses the date line lives a whole day twice.
LONGEST_DAY_HOURS = 48

Hour = Annotated[int, Meta(ge=0, le=23)]
ZoneName = Annotated[str, Meta(min_length=1, max_length=64)]


def utc_day(at: str, cut_off_hour: int) -> tuple[str, str]:
    """The date and the cut-off of the gaming day that holds `at`, in a house that keeps UTC."""
    moment = datetime.fromisoformat(at) - timedelta(hours=cut_off_hour)
    began = moment.replace(hour=cut_off_hour, minute=0, second=0, microsecond=0)
    return began.date().isoformat(), stamp(began + timedelta(days=1))


def part_of(label: str) -> int:
    return int(label[11:] or 1)


def label_after(label: str, today: str) -> str:
    """A date that is closed early goes on as 2026-12-21.02, .03 and so on, so that labels sort as text."""
    if today > label[:10]:
        return today
    if part_of(label) < MAX_PARTS:
        return f"{label[:10]}.{part_of(label) + 1:02}"
    return (date.fromisoformat(label[:10]) + timedelta(days=1)).isoformat()


def require_date(today: str, at: str) -> None:
    if today not in [later(at, days * 86_400)[:10] for days in range(-2, 3)]:
        raise IMPOSSIBLE_DAY(f"No time zone has the gaming day {today[:40]!r} at {at}.")


def require_cut_off(cut_off: str, at: str) -> None:
    try:
        well_written = stamp(datetime.fromisoformat(cut_off)) == cut_off
    except (ValueError, OverflowError):
        well_written = False
    if not well_written or not at < cut_off <= later(at, LONGEST_DAY_HOURS * 3600):
        raise IMPOSSIBLE_CUT_OFF(f"A cut-off is a time in UTC within {LONGEST_DAY_HOURS} hours after {at}.")
