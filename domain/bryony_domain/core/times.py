"""Times as the log writes them."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache


def stamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")[:-6] + "Z"


@lru_cache(maxsize=16_384)  # Every bet asks again for its round's deadline.
def later(at: str, seconds: float) -> str:
    return stamp(datetime.fromisoformat(at) + timedelta(seconds=seconds))
