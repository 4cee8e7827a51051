"""The one place where the service reads the time of day, but for the lines that it logs."""

from datetime import UTC, datetime

from bryony_domain.core.times import stamp


def now() -> str:
    return stamp(datetime.now(UTC))


def seconds_until(at: str) -> float:
    return (datetime.fromisoformat(at) - datetime.fromisoformat(now())).total_seconds()
